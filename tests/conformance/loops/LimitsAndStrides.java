// Trap: a loop is treated as counted although its variable wraps past the limit: <=, !=, big strides, narrow and long limits.
// The trip count and the variable's value after the loop are compared; a fuel counter ends the loops that never would.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:LoopMaxUnroll=4 -XX:LoopStripMiningIter=3 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,LimitsAndStrides::k*
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class LimitsAndStrides {
    static final int MIN = Integer.MIN_VALUE;
    static final int MAX = Integer.MAX_VALUE;
    static long kLess(int from, int to) { int n = 0, i; for (i = from; i < to; i += 3) if (++n > 300) break; at = i; return n; }
    static long kAtMost(int from, int to) { int n = 0, i; for (i = from; i <= to; i++) if (++n > 300) break; at = i; return n; }
    static long kAtMostBy7(int from, int to) { int n = 0, i; for (i = from; i <= to; i += 7) if (++n > 300) break; at = i; return n; }
    static long kNotEqual(int from, int to) { int n = 0, i; for (i = from; i != to; i++) if (++n > 300) break; at = i; return n; }
    static long kNotEqualBy2(int from, int to) { int n = 0, i; for (i = from; i != to; i += 2) if (++n > 300) break; at = i; return n; }
    static long kGreater(int from, int to) { int n = 0, i; for (i = from; i > to; i -= 5) if (++n > 300) break; at = i; return n; }
    static long kAtLeast(int from, int to) { int n = 0, i; for (i = from; i >= to; i--) if (++n > 300) break; at = i; return n; }
    static long kDownNotEqual(int from, int to) { int n = 0, i; for (i = from; i != to; i--) if (++n > 300) break; at = i; return n; }
    static long kBigStride(int from, int to) { long s = 0; int n = 0; for (int i = from; i < to && n < 50; i += 0x30000000, n++) s = s * 3 + i; return s; }
    static long kMinStride(int from, int to) { long s = 0; int n = 0; for (int i = from; i > to && n < 50; i += MIN, n++) s = s * 3 + i; return s; }
    static int kLongLimit(int from, long to) { int n = 0; for (int i = from; i < to; i++) { at = i; if (++n > 300) break; } return n; }
    static int kShortVariable(int from, int to) { int n = 0; for (short i = (short) from; i < to; i += 3) { at = i; if (++n > 300) break; } return n; }
    static int kCharVariable(int from, int to) { int n = 0; for (char i = (char) from; i >= to; i--) { at = i; if (++n > 300) break; } return n; }
    static int kUnsigned(int from, int to) { int n = 0; for (int i = from; Integer.compareUnsigned(i, to) < 0; i++) { at = i; if (++n > 300) break; } return n; }
    static long kEmptyBody(int from, int to) { int i = from, j = 7; long k = 1; for (; i < to; i += 4) { j += 0x10000001; k -= 1L << 33; } at = i; return j + k; }

    public static void main(String[] args) throws Throwable {
        drill("kLess", 1500, x -> kLess((int) x[0], (int) x[1]), i -> new Object[] {-(i & 6), 80},
            new Object[] {MAX - 40, MAX}, new Object[] {MAX - 41, MAX - 1}, new Object[] {MAX - 9, MIN + 9}, new Object[] {10, 5},
            new Object[] {MIN, MAX});
        drill("kAtMost", 1500, x -> kAtMost((int) x[0], (int) x[1]), i -> new Object[] {-(i & 6), 80},
            new Object[] {MAX - 40, MAX}, new Object[] {MAX - 41, MAX - 1}, new Object[] {MAX - 9, MIN + 9}, new Object[] {10, 5},
            new Object[] {MIN, MAX});
        drill("kAtMostBy7", 1500, x -> kAtMostBy7((int) x[0], (int) x[1]), i -> new Object[] {-(i & 6), 80},
            new Object[] {MAX - 40, MAX}, new Object[] {MAX - 41, MAX - 1}, new Object[] {MAX - 9, MIN + 9}, new Object[] {10, 5},
            new Object[] {MIN, MAX});
        drill("kNotEqual", 1500, x -> kNotEqual((int) x[0], (int) x[1]), i -> new Object[] {-(i & 6), 80},
            new Object[] {MAX - 40, MAX}, new Object[] {MAX - 41, MAX - 1}, new Object[] {MAX - 9, MIN + 9}, new Object[] {10, 5},
            new Object[] {MIN, MAX});
        drill("kNotEqualBy2", 1500, x -> kNotEqualBy2((int) x[0], (int) x[1]), i -> new Object[] {-(i & 6), 80},
            new Object[] {MAX - 40, MAX}, new Object[] {MAX - 41, MAX - 1}, new Object[] {MAX - 9, MIN + 9}, new Object[] {10, 5},
            new Object[] {MIN, MAX});
        drill("kGreater", 1500, x -> kGreater((int) x[0], (int) x[1]), i -> new Object[] {80, -(i & 6)},
            new Object[] {MIN + 42, MIN}, new Object[] {MIN + 40, MIN + 1}, new Object[] {MIN + 3, MAX - 3}, new Object[] {5, 5});
        drill("kAtLeast", 1500, x -> kAtLeast((int) x[0], (int) x[1]), i -> new Object[] {80, -(i & 6)},
            new Object[] {MIN + 42, MIN}, new Object[] {MIN + 40, MIN + 1}, new Object[] {MIN + 3, MAX - 3}, new Object[] {5, 5});
        drill("kDownNotEqual", 1500, x -> kDownNotEqual((int) x[0], (int) x[1]), i -> new Object[] {80, -(i & 6)},
            new Object[] {MIN + 42, MIN}, new Object[] {MIN + 40, MIN + 1}, new Object[] {MIN + 3, MAX - 3}, new Object[] {5, 5});
        drill("kBigStride", 20000, x -> kBigStride((int) x[0], (int) x[1]), i -> new Object[] {MIN + i, 0x40000000},
            new Object[] {0, MAX}, new Object[] {0x50000000, 0x50000001});
        drill("kMinStride", 20000, x -> kMinStride((int) x[0], (int) x[1]), i -> new Object[] {i + 1, 0},
            new Object[] {5, MIN}, new Object[] {-1, -2});
        drill("kLongLimit", 1500, x -> kLongLimit((int) x[0], (long) x[1]), i -> new Object[] {0, 60L},
            new Object[] {MAX - 5, 1L << 31}, new Object[] {0, (1L << 32) + 5}, new Object[] {0, -(1L << 32) + 5});
        drill("kShortVariable", 1500, x -> kShortVariable((int) x[0], (int) x[1]), i -> new Object[] {0, 150},
            new Object[] {32700, 32767}, new Object[] {32700, 40000});
        drill("kCharVariable", 1500, x -> kCharVariable((int) x[0], (int) x[1]), i -> new Object[] {60, 1},
            new Object[] {60, 0}, new Object[] {3, -1});
        drill("kUnsigned", 1500, x -> kUnsigned((int) x[0], (int) x[1]), i -> new Object[] {0, 60},
            new Object[] {MAX - 9, MIN + 9}, new Object[] {-5, 60}, new Object[] {-20, -1});
        drill("kEmptyBody", 1500, x -> kEmptyBody((int) x[0], (int) x[1]), i -> new Object[] {0, 200 + (i & 3)},
            new Object[] {9, 9}, new Object[] {MAX - 102, MAX - 3}, new Object[] {MIN, MIN + 1}, new Object[] {-4000, 4001});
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
    static void done(String label) { System.out.println(label + " checksum " + Long.toHexString(checksum)); checksum = 0; }
    static long checksum;
    static void mix(long v) { checksum = Long.rotateLeft(checksum, 23) * 0x9E3779B97F4A7C15L + v + 1; }
}
