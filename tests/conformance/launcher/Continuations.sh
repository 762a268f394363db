# jdk.internal.vm.Continuation by itself, as libraries of generators use it: nesting, pinning and stack traces.
cat > Gen.java <<'J'
import java.util.*;
import jdk.internal.vm.*;
public class Gen {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");
    static List<String> own(StackTraceElement[] trace) { return Arrays.stream(trace).filter(e -> e.getModuleName() == null).map(e -> e.getMethodName().replaceAll("\\$.*", "")).toList(); }
    static void attempt(String label, Runnable body) { Continuation c = new Continuation(OUTER, body); try { c.run(); p(label, c.isDone()); } catch (RuntimeException e) { p(label, e, c.isDone()); } }
    static long value;
    static void tree(int depth, long[] label) { if (depth == 0) { value = label[0]; Continuation.yield(OUTER); } else { tree(depth - 1, new long[] {2 * label[0]}); tree(depth - 1, new long[] {2 * label[0] + 1}); } }
    static void inner() { Continuation.yield(INNER); p("  inside", own(new Error().getStackTrace())); Continuation.yield(OUTER); p("  back"); }
    static void outer() { Continuation c = new Continuation(INNER, Gen::inner); while (!c.isDone()) c.run(); }
    static class Initializer { static { p("  in an initializer", Continuation.isPinned(OUTER)); } static void touch() { } }
    public static void main(String[] args) throws Exception {
        Continuation leaves = new Continuation(OUTER, () -> tree(15, new long[] {1}));
        long hash = 0;
        for (leaves.run(); !leaves.isDone(); leaves.run()) { hash = 31 * hash + value; if (value % 10_000 == 0) System.gc(); }
        p("generator", hash);
        Continuation nested = new Continuation(OUTER, Gen::outer);
        nested.run();
        System.gc();
        p("nested", nested.isDone(), own(nested.getStackTrace()));
        Thread.ofPlatform().start(nested::run).join();
        p("finished on another thread", nested.isDone());
        Thread.startVirtualThread(() -> attempt("in a virtual thread", () -> { Thread.yield(); Continuation.yield(OUTER); })).join();
        attempt("exception", () -> { throw new IllegalStateException("out"); });
        Continuation locked = new Continuation(OUTER, () -> { synchronized (Gen.class) { Continuation.yield(OUTER); p("monitor", Thread.holdsLock(Gen.class)); } });
        locked.run();
        locked.run();
        attempt("critical section", () -> { Continuation.pin(); try { Continuation.yield(OUTER); } finally { Continuation.unpin(); } });
        attempt("not pinned", Continuation::unpin);
        attempt("other scope", () -> Continuation.yield(INNER));
        attempt("native", Initializer::touch);
    }
}
J
open=--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
"$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 $open Gen.java || exit 99
"$JAVA" $open Gen
