// Trap: a throw in an inlined callee must pick the right handler, run every finally once, and see the locals as they were.
// Implicit checks fire in the order the language fixes, and a stack trace still lists the inlined frames.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:PerMethodTrapLimit=0 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,InlinedExceptions::k*
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class InlinedExceptions {
    @SuppressWarnings("serial")
    static class Low extends RuntimeException { Low() { super(null, null, false, false); } }
    @SuppressWarnings("serial")
    static class Lower extends Low { }
    static final Low CACHED = new Lower();
    static final int[] A = ramp(4);
    static final Object LOCK = new Object();
    static int raise(int how) {
        switch (how) { case 1: throw new Low(); case 2: throw CACHED; case 3: return A[how + 1]; case 4: return 1 / (how - 4); case 5: throw null; case 6: throw new Error(); default: return how; }
    }
    static int level1(int how) { try { return raise(how); } catch (Lower e) { note(1); return e == CACHED ? -1 : -2; } finally { note(2); } }
    static int level2(int how) { synchronized (LOCK) { try { return level1(how); } catch (ArithmeticException e) { note(3); throw new Low(); } finally { note(4); } } }
    static int kNested(int how) { try { return level2(how); } catch (Low e) { note(5); return Thread.holdsLock(LOCK) ? -3 : -4; } catch (NullPointerException e) { return note(6); } }
    static long kLocalsInHandler(int[] a, int i, int d, Object o) {
        int stage = 1; long acc = 10;
        try { acc += a[i]; stage = 2; acc *= 100 / d; stage = 3; acc -= ((String) o).length(); stage = 4; acc += new int[d].length; stage = 5; } catch (RuntimeException e) { acc = -acc; }
        return acc * 10 + stage;
    }
    static void kCheckOrder(int[] a, int i, int d) { a[note(1) * i] = note(2) / d + note(3); }
    static void kCompoundOrder(int[] a, int i, int d) { a[note(1) * i] += note(2) / d; }
    @SuppressWarnings("finally")
    static int kFinallyWins(int how) { for (int i = 0; i < 3; i++) try { try { return raise(how) + i; } finally { if (how == 4 && i < 2) continue; note(i + 1); } } catch (Low e) { how = 4; } return -9; }
    record Res(int id, int how) implements AutoCloseable { public void close() { note(id); raise(how); } }
    @SuppressWarnings("try")
    static int kResources(int body, int close) { try (Res a = new Res(1, 0); Res b = new Res(2, close)) { return raise(body); } catch (Error e) { return 100 + e.getSuppressed().length; } }
    static int traced(int x) { if (x < 0) throw new IllegalArgumentException("bad " + x); return x; }
    static int between(int x) { return traced(x - 1) + 1; }
    static String kTrace(int x) {
        try { return between(x) > 0 ? "ok" : "zero"; } catch (IllegalArgumentException e) {
            StackTraceElement[] t = e.getStackTrace();
            return e.getMessage() + " " + t[0].getMethodName() + " " + t[1].getMethodName() + "+" + (t[1].getLineNumber() - t[0].getLineNumber()) + " " + t[2].getMethodName();
        }
    }

    public static void main(String[] args) throws Throwable {
        drill("kNested", 20000, x -> kNested((int) x[0]), i -> new Object[] {0},
            new Object[] {1}, new Object[] {2}, new Object[] {3}, new Object[] {4}, new Object[] {5}, new Object[] {6});
        drill("kLocalsInHandler", 20000, x -> kLocalsInHandler((int[]) x[0], (int) x[1], (int) x[2], x[3]), i -> new Object[] {A, i & 3, 2, "s"},
            new Object[] {null, 0, 1, "s"}, new Object[] {A, 4, 1, "s"}, new Object[] {A, 1, 0, "s"}, new Object[] {A, 1, 1, 5},
            new Object[] {A, 1, 1, null}, new Object[] {A, 1, -1, "s"});
        drill("kCheckOrder", 20000, x -> { kCheckOrder((int[]) x[0], (int) x[1], (int) x[2]); return 0; }, i -> new Object[] {new int[2], 1, 1},
            new Object[] {null, 9, 0}, new Object[] {null, 9, 1}, new Object[] {A, 9, 0}, new Object[] {A, 9, 1});
        drill("kCompoundOrder", 20000, x -> { kCompoundOrder((int[]) x[0], (int) x[1], (int) x[2]); return 0; }, i -> new Object[] {new int[2], 1, 1},
            new Object[] {null, 0, 0}, new Object[] {A, -1, 0}, new Object[] {A, 0, 0});
        drill("kFinallyWins", 20000, x -> kFinallyWins((int) x[0]), i -> new Object[] {0},
            new Object[] {1}, new Object[] {4}, new Object[] {6});
        drill("kResources", 20000, x -> kResources((int) x[0], (int) x[1]), i -> new Object[] {0, 0},
            new Object[] {6, 0}, new Object[] {6, 1}, new Object[] {0, 6}, new Object[] {0, 2});
        drill("kTrace", 20000, x -> kTrace((int) x[0]), i -> new Object[] {i + 1},
            new Object[] {-4});
    }

    // Reporting.
    /** Warms a kernel on tame arguments before each probe, then with the probes mixed in, and repeats the probes. */
    static void drill(String label, int calls, Function<Object[], Object> kernel, IntFunction<Object[]> tame, Object[]... probes) {
        for (int p = 0; p < probes.length; p++) {
            for (Object a : warm(kernel, tame, 0, calls)) mix(digest(a));
            System.out.println(label + " #" + p + ": " + probe(kernel, probes[p]));
        }
        for (int i = 0; i < calls; i += 50) { warm(kernel, tame, i, i + 50); mix(probe(kernel, probes[i / 50 % probes.length]).hashCode()); }
        for (int p = 0; p < probes.length; p++) System.out.println(label + " #" + p + " again: " + probe(kernel, probes[p]));
        done(label);
    }
    static Object[] warm(Function<Object[], Object> kernel, IntFunction<Object[]> tame, int from, int to) {
        Object[] args = null;
        for (int i = from; i < to; i++) { trace = at = 0; mix(digest(kernel.apply(args = tame.apply(i))) + trace + at); }
        return args;
    }
    /** One call on copies of the array arguments (aliases stay aliases): its outcome, the arrays afterwards, its side effects. */
    static String probe(Function<Object[], Object> kernel, Object[] given) {
        Object[] args = given.clone();
        for (int i = 0; i < args.length; i++) {
            if (given[i] == null || !given[i].getClass().isArray()) continue;
            int n = Array.getLength(given[i]);
            System.arraycopy(given[i], 0, args[i] = Array.newInstance(given[i].getClass().getComponentType(), n), 0, n);
            for (int j = 0; j < i; j++) if (given[j] == given[i]) args[i] = args[j];
        }
        StringBuilder out = new StringBuilder();
        trace = at = 0;
        try { out.append(str(kernel.apply(args))); } catch (Throwable t) {
            out.append("threw ").append(t.getClass().getName());
            // Exceptions raised by the VM itself may lose their message once they are hot; these two come from library code.
            if (t.getClass() == IndexOutOfBoundsException.class || t instanceof StringIndexOutOfBoundsException) out.append(": ").append(t.getMessage());
        }
        for (Object a : args) if (a != null && a.getClass().isArray()) out.append(' ').append(str(a));
        if (at != 0) out.append(" at=").append(at);
        if (trace != 0) out.append(" trace=").append(trace);
        return out.toString();
    }
    static int at;
    static long trace;
    static int note(int step) { trace = trace * 10 + step; return step; }
    static String str(Object o) {
        if (o == null) return "null";
        if (o instanceof Character c) return "#" + (int) c;
        if (o instanceof Class<?> c) return c.getName();
        if (o instanceof Number || o instanceof CharSequence || o instanceof Boolean) return o.toString();
        if (!o.getClass().isArray()) return o.getClass().getName();
        int n = Array.getLength(o);
        if (n > 24 && !(o instanceof Object[])) return "[" + n + " elements, hash " + digest(o) + "]";
        StringJoiner s = new StringJoiner(",", "[", "]");
        for (int i = 0; i < n; i++) s.add(str(Array.get(o, i)));
        return s.toString();
    }
    static int digest(Object o) {
        if (o instanceof Number || o instanceof String || o instanceof Boolean || o instanceof Character) return o.hashCode();
        if (o instanceof int[] a) return Arrays.hashCode(a);
        if (o instanceof long[] a) return Arrays.hashCode(a);
        if (o instanceof byte[] a) return Arrays.hashCode(a);
        if (o instanceof short[] a) return Arrays.hashCode(a);
        if (o instanceof char[] a) return Arrays.hashCode(a);
        if (o instanceof float[] a) return Arrays.hashCode(a);
        if (o instanceof double[] a) return Arrays.hashCode(a);
        if (o instanceof boolean[] a) return Arrays.hashCode(a);
        if (o instanceof Object[] a) { int d = 1; for (Object e : a) d = d * 31 + digest(e); return d; }
        return o == null ? 0 : o.getClass().getName().hashCode();
    }
    static int[] ramp(int n) { int[] a = new int[n]; for (int i = 0; i < n; i++) a[i] = i + 1; return a; }
    static void done(String label) { System.out.println(label + " checksum " + Long.toHexString(checksum)); checksum = 0; }
    static long checksum;
    static void mix(long v) { checksum = Long.rotateLeft(checksum, 23) * 0x9E3779B97F4A7C15L + v + 1; }
}
