// Trap: a loop over a long is split into an outer long and an inner int loop, and its long range checks become int ones.
// Ranges wider than 2^32, ends near the long extremes and overflowing scales must fail at the same iteration as before.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:-UseLoopPredicate -XX:LoopStripMiningIter=10 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,LongLoopsCheckIndex::k*
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class LongLoopsCheckIndex {
    static final int MAX = Integer.MAX_VALUE;
    static final long LMIN = Long.MIN_VALUE;
    static final long LMAX = Long.MAX_VALUE;
    static final int[] A = ramp(64);
    static long kCount(long from, long to) { long s = 0; for (long i = from; i < to; i++) s = s * 3 + i; return s; }
    static long kWideSteps(long from, long to) { long s = 0; for (long i = from; i < to; i += 1L << 29) s = s * 3 + i; return s; }
    static long kWraps(long from, long to) { long s = 0; int n = 0; for (long i = from; i <= to && n < 200; i += 5, n++) s ^= i + n; at = n; return s; }
    static long kCheck(long from, long to, long off, long length) { long s = 0; for (long i = from; i < to; i++) { trace = i; s += Objects.checkIndex(i + off, length); } return s; }
    static long kScaled(long from, long to, long off, long length) { long s = 0; for (long i = from; i > to; i -= 2) { trace = i; s += Objects.checkIndex(off - i * 11, length); } return s; }
    static long kHugeScale(long to, long length) { long s = 0; for (long i = 0; i < to; i++) { trace = i; s ^= Objects.checkIndex(i * (1L << 57), length); } return s; }
    static long kIntLoopLongIndex(int from, int to, long off, long length) { long s = 0; for (int i = from; i < to; i++) { at = i; s += Objects.checkIndex(i * 8 + off, length); } return s; }
    static long kTruncatedIndex(int[] a, long from, long to) { long s = 0; for (long i = from; i < to; i++) { trace = i; s += a[(int) i]; } return s; }
    static long kFromSize(int n, int size, int length) { long s = 0; for (int i = 0; i < n; i++) { at = i; s += Objects.checkFromIndexSize(i, size, length) + Objects.checkIndex(i * 2, length); } return s; }

    public static void main(String[] args) throws Throwable {
        drill("kCount", 1500, x -> kCount((long) x[0], (long) x[1]), i -> new Object[] {(long) i, (long) (i + 60)},
            new Object[] {(long) (MAX - 20), MAX + 20L}, new Object[] {LMAX - 30, LMAX}, new Object[] {LMIN, LMIN + 30},
            new Object[] {LMAX, LMIN});
        drill("kWideSteps", 1500, x -> kWideSteps((long) x[0], (long) x[1]), i -> new Object[] {0L, 50L << 29},
            new Object[] {-(1L << 41), 1L << 41}, new Object[] {LMIN, LMIN + (1L << 36) + 1});
        drill("kWraps", 1500, x -> kWraps((long) x[0], (long) x[1]), i -> new Object[] {0L, 250L},
            new Object[] {LMAX - 31, LMAX}, new Object[] {LMAX - 31, LMAX - 2}, new Object[] {LMIN, LMAX});
        drill("kCheck", 1500, x -> kCheck((long) x[0], (long) x[1], (long) x[2], (long) x[3]), i -> new Object[] {0L, 60L, (long) (i & 3), 64L},
            new Object[] {0L, 60L, (1L << 32) - 30, 1L << 32}, new Object[] {0L, 60L, LMAX - 30, LMAX},
            new Object[] {LMIN, LMIN + 60, LMIN, 50L}, new Object[] {0L, 60L, 1L << 32, 64L}, new Object[] {0L, 60L, 0L, LMIN},
            new Object[] {5L, 5L, 0L, -1L});
        drill("kScaled", 1500, x -> kScaled((long) x[0], (long) x[1], (long) x[2], (long) x[3]), i -> new Object[] {100L, 0L, 1100L, 2000L},
            new Object[] {100L, -100L, 1100L, 2000L}, new Object[] {100L, 0L, LMIN + 500, LMAX},
            new Object[] {1L << 40, (1L << 40) - 99, 11L << 40, 800L});
        drill("kHugeScale", 1500, x -> kHugeScale((long) x[0], (long) x[1]), i -> new Object[] {60L, LMAX},
            new Object[] {129L, LMAX}, new Object[] {60L, 1L << 62});
        drill("kIntLoopLongIndex", 1500, x -> kIntLoopLongIndex((int) x[0], (int) x[1], (long) x[2], (long) x[3]), i -> new Object[] {0, 60, 4L, 1L << 40},
            new Object[] {(1 << 28) - 9, (1 << 28) + 9, 0L, 1L << 40}, new Object[] {(1 << 28) - 9, (1 << 28) + 9, 1L << 31, 1L << 40});
        drill("kTruncatedIndex", 1500, x -> kTruncatedIndex((int[]) x[0], (long) x[1], (long) x[2]), i -> new Object[] {A, 0L, 64L},
            new Object[] {A, 1L << 32, (1L << 32) + 64}, new Object[] {A, 0L, (1L << 32) + 3},
            new Object[] {A, LMIN, LMIN + 70});
        drill("kFromSize", 1500, x -> kFromSize((int) x[0], (int) x[1], (int) x[2]), i -> new Object[] {50, 4, 200},
            new Object[] {50, MAX - 9, MAX}, new Object[] {50, 4, 61}, new Object[] {50, -1, 200});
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
