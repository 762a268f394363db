# A thread dump on SIGQUIT, -Xrs, and what flags do when the heap is exhausted.
t() { echo "== $1"; shift; "$@"; echo "status $?"; }
tool() { "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" || exit 99; }
cat > All.java <<'J'
import java.util.concurrent.Phaser;
class Stuck {
    static Thread cross(String name, Object first, Object second, Phaser both) {
        return Thread.ofPlatform().daemon().name(name).start(() -> { synchronized (first) { both.arriveAndAwaitAdvance(); synchronized (second) { } } });
    }
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println("hook")));
        Phaser both = new Phaser(2);
        Object lock = new StringBuilder();
        Thread a = cross("a", lock, Stuck.class, both), b = cross("b", Stuck.class, lock, both);
        while (a.getState() != Thread.State.BLOCKED || b.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        Thread.sleep(100);
        IO.println("ready");
        Thread.sleep(60_000);
    }
}
class Greedy {
    public static void main(String[] args) {
        for (int i = 0; i < 2; i++) try { IO.println(new byte[1 << 30].length); } catch (OutOfMemoryError e) { IO.println("caught"); }
    }
}
J
tool javac All.java
start() { : > out; "$JAVA" "$@" Stuck >> out & pid=$!; await ready; }
await() { for _ in {1..600}; do grep -q "$1" out && return; sleep 0.1; done; echo "no $1"; }
start
kill -QUIT $pid; await 'Found 1 deadlock'
kill -TERM $pid; wait $pid; echo "status $?, then $(tail -1 out)"
grep -m1 -A4 '^"a" #' out | sed -E 's/#[0-9]+ \[[0-9]+\]|cpu=.*nid=[0-9]+|0x[0-9a-f]+/_/g'
grep -c '^Full thread dump\|^Found one Java-level deadlock:\|which is held by "[ab]"' out
grep -m1 -A2 '^"main" #' out | tail -2
start -Xrs
kill -TERM $pid; wait $pid; echo "-Xrs: status $?, then $(tail -1 out)"
t "exit" "$JAVA" -Xmx32m -XX:+ExitOnOutOfMemoryError Greedy
"$JAVA" -Xmx32m '-XX:OnOutOfMemoryError=echo ran >> log' Greedy | grep -v '^#'; cat log
