# sun.misc.Signal: handlers for signals from outside and inside, chaining, ignoring, and the signals that the VM keeps.
tool() { "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" || exit 99; }
cat > Signals.java <<'E'
import sun.misc.*;
void send(String name) throws Exception { new ProcessBuilder("sh", "-c", "kill -" + name + " " + ProcessHandle.current().pid()).start().waitFor(); }
void main() throws Exception {
    var arrived = new LinkedBlockingQueue<String>();
    SignalHandler note = signal -> arrived.add(signal + " " + signal.getNumber() + " on " + Thread.currentThread().getName());
    for (String name : List.of("USR1", "WINCH", "ALRM")) {
        IO.println("was default: " + (Signal.handle(new Signal(name), note) == SignalHandler.SIG_DFL));
        send(name);
        IO.println(arrived.take());
        Signal.raise(new Signal(name));
        IO.println(arrived.take());
    }
    IO.println("was ours: " + (Signal.handle(new Signal("USR1"), SignalHandler.SIG_IGN) == note));
    send("USR1");
    for (String name : List.of("QUIT", "SEGV", "KILL", "NONE")) {
        try { Signal.handle(new Signal(name), note); } catch (IllegalArgumentException e) { IO.println(e.getMessage()); }
    }
    Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println("hook, with " + arrived + " left")));
    SignalHandler[] previous = {null};
    previous[0] = Signal.handle(new Signal("TERM"), signal -> { IO.println("draining"); previous[0].handle(signal); });
    send("TERM");
    Thread.sleep(60_000);
}
E
tool javac -XDignore.symbol.file Signals.java
"$JAVA" Signals; echo "status $?"
