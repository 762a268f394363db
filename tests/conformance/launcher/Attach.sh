# Attaching to a running VM with the tools of its own home: thread dumps, other commands, agents and the JMX connector.
tool() { "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" || exit 99; }
bin=$("$JAVA" -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')/bin
cat > Target.java <<'E'
import java.lang.instrument.Instrumentation;
import java.util.concurrent.locks.ReentrantLock;
public class Target {
    record Cargo(int weight) { }
    static final Cargo[] hold = new Cargo[1234];
    public static void agentmain(String options, Instrumentation given) {
        if (options.equals("fail")) throw new IllegalStateException();
        IO.println("agentmain " + options + " on " + Thread.currentThread().getName() + ", " + given.isModifiableClass(Target.class));
    }
    public static void main(String[] args) throws Exception {
        java.util.Arrays.setAll(hold, Cargo::new);
        var lock = new ReentrantLock();
        lock.lock();
        Thread rower = Thread.ofVirtual().name("rower").start(lock::lock);
        while (rower.getState() != Thread.State.WAITING) Thread.sleep(1);
        synchronized (hold) { IO.println("ready"); Thread.sleep(600_000); }
        lock.unlock();
    }
}
E
cat > Tool.java <<'E'
import com.sun.tools.attach.VirtualMachine;
import javax.management.ObjectName;
import javax.management.remote.*;
void main(String[] args) throws Exception {
    VirtualMachine vm;
    try { vm = VirtualMachine.attach(args[0]); } catch (Exception e) { IO.println(e.getClass().getSimpleName()); return; }
    IO.println(vm.getSystemProperties().get("ship") + ", " + vm.getAgentProperties().get("sun.java.command"));
    for (String agent : List.of("agent.jar=a=1", "agent.jar=fail", "absent.jar=x")) {
        try { vm.loadAgent(agent); IO.println("loaded"); } catch (Exception e) { IO.println(e.getClass().getSimpleName()); }
    }
    if (args.length == 1) return;
    try (var connector = JMXConnectorFactory.connect(new JMXServiceURL(vm.startLocalManagementAgent()))) {
        var beans = connector.getMBeanServerConnection();
        IO.println("JMX reaches it: " + args[0].equals(beans.getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid").toString()));
        var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        var dump = (String) beans.invoke(commands, "threadPrint", new Object[] {new String[] {"-l"}}, new String[] {String[].class.getName()});
        IO.println("the bean dumps threads: " + (dump.contains("at Target.main") && dump.contains("Locked ownable")));
    }
}
E
tool javac -d classes Target.java Tool.java
echo 'Agent-Class: Target' > manifest
tool jar -cfm agent.jar manifest -C classes Target.class
trap 'kill -KILL $pid 2> /dev/null' EXIT
start() {
    echo "== $*"; : > out
    "$JAVA" "$@" -Dship=Ormen -Djava.rmi.server.hostname=127.0.0.1 -cp classes Target one >> out 2> err & pid=$!
    for _ in {1..600}; do grep -q ready out && return; sleep 0.1; done
}
stop() {
    kill -TERM $pid; wait $pid
    grep '^agentmain' out
    echo "dumps $(grep -c '^Full thread dump' out), warnings $(grep -c 'has been loaded dynamically' err)"
}
main_thread() { sed -n '/^"main"/,/^"/p' | grep -E 'State|Target|ocked|Reentrant' | sed -E 's/0x[0-9a-f]+/_/'; }
start -Xmx64m
"$bin/jcmd" $pid Thread.print | main_thread
"$bin/jstack" -l $pid | main_thread
stat -c '%a %F' /tmp/.java_pid$pid
"$bin/jcmd" $pid GC.class_histogram | awk '$4 == "Target$Cargo" { print $2, $4 }'
"$bin/jcmd" $pid VM.flags | grep -o -e '-XX:MaxHeapSize=[0-9]*'
"$bin/jcmd" $pid No.such 2>&1 | grep -o 'Unknown diagnostic command'
"$bin/jcmd" $pid Thread.dump_to_file -overwrite threads > /dev/null
grep -A6 '"main"' threads | grep -E 'Target' | sed -E 's/@[0-9a-f]+//'
grep -A12 '"rower"' threads | grep -oE 'virtual WAITING|parking to wait for <[a-zA-Z.]*|ReentrantLock.lock\b'
rm /tmp/.java_pid$pid
"$JAVA" -cp classes Tool $pid jmx
stop
[ -e /tmp/.java_pid$pid ] || echo "the socket is gone"
start -XX:+EnableDynamicAgentLoading -Xrs; "$JAVA" -cp classes Tool $pid; stop; rm -f /tmp/.java_pid$pid
start -XX:-EnableDynamicAgentLoading; "$JAVA" -cp classes Tool $pid; stop
start -XX:+DisableAttachMechanism; "$JAVA" -Dsun.tools.attach.attachTimeout=500 -cp classes Tool $pid; kill -TERM $pid
