# With PreserveFramePointer, native code finds a linked frame for each call, after deoptimization, an exception and a thaw too. Needs gcc.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
cat > Chain.java <<'E'
public class Chain {
    static native int links();
    static int turn;

    static int descend(int depth, Runnable atBottom) {
        if (depth > 0) return descend(depth - 1, atBottom);
        try { atBottom.run(); } catch (IllegalStateException e) { turn++; }
        // The first time that this holds, optimized code is left.
        return turn > 0 ? links() : 0;
    }

    static int climb(int depth, Runnable atBottom) { return depth == 0 ? descend(30, atBottom) : climb(depth - 1, atBottom); }

    static void report(String name, int least, Runnable atBottom) { System.out.println(name + ": " + (climb(30, atBottom) >= least)); }

    public static void main(String[] args) throws InterruptedException {
        System.load(System.getProperty("user.dir") + "/libchain.so");
        // The first calls of a native method go through the VM, where the chain ends.
        for (int i = 0; i < 3; i++) links();
        for (int i = 0; i < 20_000; i++) climb(30, () -> { });
        report("deoptimized", 60, () -> turn++);
        report("thrown", 60, () -> { throw new IllegalStateException(); });
        for (int i = 0; i < 20_000; i++) climb(30, () -> { });
        report("optimized", 60, () -> { });
        // Not all frames need to be back on the stack yet.
        Thread.startVirtualThread(() -> report("thawed", 1, Thread::yield)).join();
    }
}
E
cat > chain.c <<'E'
#include <jni.h>
JNIEXPORT jint JNICALL Java_Chain_links(JNIEnv *env, jclass class) {
    int count = 0;
    for (void **frame = __builtin_frame_address(0); *frame > (void *)frame && *frame < (void *)(frame + 4096); frame = *frame) count++;
    return count;
}
E
javac Chain.java
gcc -shared -fPIC -fno-omit-frame-pointer -I"$JDK/include" -I"$JDK/include/linux" -o libchain.so chain.c || exit 99
"$JAVA" -XX:+PreserveFramePointer -Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Chain::*' --enable-native-access=ALL-UNNAMED -cp . Chain
