# jcmd sets a flag, sums up memory and writes a private, compressed dump that has a virtual thread's stack; -verbose:class lists classes.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
tool() { "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}"; }
await() { for _ in {1..300}; do grep -qs "^$1" log && return; kill -0 $pid || exit; sleep 0.1; done; exit 1; }
cat > Holder.java <<'E'
public class Holder {
    static void keep() {
        StringBuilder text = new StringBuilder("only on a ").append("virtual stack");
        while (true) { java.util.concurrent.locks.LockSupport.park(); text.append(1); }
    }
    public static void main(String[] args) throws InterruptedException {
        Thread keeper = Thread.startVirtualThread(Holder::keep);
        while (keeper.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println("up");
        keeper.join();
    }
}
E
javac Holder.java
"$JAVA" -XX:NativeMemoryTracking=summary -verbose:class -cp . Holder > log & pid=$!
trap 'kill $pid' EXIT
await up
grep -o ' Holder source: file:' log
tool jcmd $pid VM.set_flag HeapDumpOnOutOfMemoryError true > /dev/null
tool jinfo -flag HeapDumpOnOutOfMemoryError $pid
tool jcmd $pid VM.native_memory summary | grep -o 'Java Heap (reserved'
tool jcmd $pid GC.heap_dump -gz=1 "$PWD/heap.gz" | grep -o 'Heap dump file created'
stat -c %a heap.gz
zcat heap.gz | grep -ao 'only on a virtual stack' | uniq
tool jmap -dump:live,file=heap.hprof $pid | grep -o 'Heap dump file created'
