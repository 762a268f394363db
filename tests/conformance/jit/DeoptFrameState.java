// Trap: a cold branch deep in inlined frames must rebuild locals, half-evaluated expressions, monitors and unconstructed objects.
// Longs and doubles sit on the expression stack, and no side effect may be repeated or lost when execution resumes.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:+DeoptimizeALot -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,DeoptFrameState::k*
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class DeoptFrameState {
    static final int MAX = Integer.MAX_VALUE;
    static final long LMIN = Long.MIN_VALUE;
    static final Object M1 = new Object(), M2 = new Object();
    static final long[] LONG_CELLS = {1, 2, 3};
    static int held() { return (Thread.holdsLock(M1) ? 1 : 0) + (Thread.holdsLock(M2) ? 2 : 0) + (Thread.holdsLock(DeoptFrameState.class) ? 4 : 0); }
    static int cold(int x) { note(1); if (x == -1) return note(7); if (x == -2) return note(8) + held(); if (x == -3) throw new Error(); return x & 3; }
    static double mid(long a, int x, double d) { float f = (float) d / 3; return d * 0.5 + (a >>> 40) * (f + cold(x)) - f; }
    static long outer(double d, int x, long a) { return a * 3 + (long) (d + mid(a ^ LMIN, x, d * 2)) + (a >> 1); }
    static double kStack(long a, double d, int x) { return a + (d * (a - 1 + (0.25f + outer(d, x, a) % 1000))); }
    static synchronized int inner(int x) { synchronized (M1) { return cold(x) * 10 + held(); } }
    static int kMonitors(int x) { int r; try { synchronized (M1) { synchronized (M2) { r = inner(x) * 10; } r += held(); } } catch (Error e) { r = -1; } return r * 10 + held(); }
    static long kCompound(long[] a, int i, int x) { a[i++] += a[i] <<= cold(x); return a[i]++ + i; }
    record Triple(long a, int b, double c) { }
    static double kUninitialized(long a, int x) { Triple t = new Triple(a * 5, new Triple(a, cold(x), 1.5).b, a / 4.0); return t.a + t.b + t.c; }
    static String kSubword(int v, int x) { byte b = (byte) v; char c = (char) v; short s = (short) v; boolean z = v < 0; float f = v; int r = cold(x); return r < 4 ? "" : b + " " + (int) c + " " + s + " " + z + " " + f; }
    static long kOnlyLiveOnColdPath(long a, int x) { long keep = a * 31; double also = a / 7.0; a++; if (x < 0) return keep + (long) also; if (x > 1 << 20) return keep - a; return a; }
    static int kExact(int a, int b) { int i = a++; try { i = Math.addExact(a, b++); i = Math.multiplyExact(i, b++); } catch (ArithmeticException e) { return i ^ b; } return i + b; }
    static double wide(int a, long b, float c, double d, int e, long f, float g, double h, int i, long j, float k, double l, float m, double n, float o, double p) {
        return cold(a) + b + c * 2 + d * 3 + e * 5 + f * 7 + g * 11 + h * 13 + i * 17 + j * 19 + k * 23 + l * 29 + m * 31 + n * 37 + o * 41 + p * 43;
    }
    static double kManyArguments(int x, long v) { return v + wide(x, v, v + 1, v + 2, (int) v + 3, v + 4, v + 5, v + 6, (int) v + 7, v + 8, v + 9, v + 10, -0f, v + 11, v + 12, 1e-3); }
    // Each of these throws once only, so the exception is cold and carries the operands of the failing instruction.
    static void firstThrow(int bad, IntUnaryOperator f) {
        for (int i = 0; i < 20000; i++) mix(f.applyAsInt(i & 1));
        try { f.applyAsInt(bad); } catch (RuntimeException e) { done(e.toString()); }
    }

    public static void main(String[] args) {
        drill("kStack", 20000, x -> kStack((long) x[0], (double) x[1], (int) x[2]), i -> new Object[] {(long) i, i * 0.5, i},
            new Object[] {0x123456789ABCDEFL, 1e10, -1}, new Object[] {LMIN, -0.0, -2},
            new Object[] {1L, (double) 1, -3});
        drill("kMonitors", 20000, x -> kMonitors((int) x[0]), i -> new Object[] {i},
            new Object[] {-1}, new Object[] {-2}, new Object[] {-3});
        drill("kCompound", 20000, x -> kCompound((long[]) x[0], (int) x[1], (int) x[2]), i -> new Object[] {LONG_CELLS, i & 1, i},
            new Object[] {new long[] {1L << 40, -5, 9}, 0, -1}, new Object[] {new long[] {1, 2, 3}, 1, -2},
            new Object[] {new long[] {1, 2, 3}, 2, 0});
        drill("kUninitialized", 20000, x -> kUninitialized((long) x[0], (int) x[1]), i -> new Object[] {(long) i, i},
            new Object[] {1L << 50, -1}, new Object[] {-9L, -2});
        drill("kSubword", 20000, x -> kSubword((int) x[0], (int) x[1]), i -> new Object[] {i, i},
            new Object[] {0xFFFF8081, -1}, new Object[] {0x7FFFFFFF, -2});
        drill("kOnlyLiveOnColdPath", 20000, x -> kOnlyLiveOnColdPath((long) x[0], (int) x[1]), i -> new Object[] {(long) i, i},
            new Object[] {1L << 33, -1}, new Object[] {77L, MAX});
        drill("kExact", 20000, x -> kExact((int) x[0], (int) x[1]), i -> new Object[] {i, 3},
            new Object[] {MAX - 1, 1}, new Object[] {1 << 20, 1 << 20});
        drill("kManyArguments", 20000, x -> kManyArguments((int) x[0], (long) x[1]), i -> new Object[] {i, (long) i},
            new Object[] {-1, 1000L}, new Object[] {-2, -1L << 35});
        firstThrow(5, x -> (int) LONG_CELLS[x * 2]);
        firstThrow(-1, x -> (int) (LONG_CELLS[x + 1] & LONG_CELLS[x]));
        firstThrow(2, x -> 100 / (x - 2));
        firstThrow(-9, x -> new byte[x + 2].length);
        firstThrow(3, x -> { Object[] a = new String[1]; a[0] = x < 2 ? "s" : M1; return a.length; });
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
    static void done(String label) { System.out.println(label + " checksum " + Long.toHexString(checksum)); checksum = 0; }
    static long checksum;
    static void mix(long v) { checksum = Long.rotateLeft(checksum, 23) * 0x9E3779B97F4A7C15L + v + 1; }
}
