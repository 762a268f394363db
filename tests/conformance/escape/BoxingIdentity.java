// Trap: box elimination must not disturb identity: small values always give the cached box, and one box stays one box after a deopt.
// Only identities the language guarantees are compared; unboxing null throws, and float boxes keep NaN and -0.0 apart.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:+DeoptimizeALot -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,BoxingIdentity::k*
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class BoxingIdentity {
    static Object kept;
    static Object kCachedAfterDeopt(int v, boolean cold) {
        Integer i = v; Long l = (long) v; Short s = (short) v; Byte b = (byte) v; Character c = (char) (v & 127); Boolean z = v < 0;
        if (cold) return (i == Integer.valueOf(v)) + " " + (l == Long.valueOf(v)) + " " + (s == Short.valueOf((short) v)) + " " + (b == Byte.valueOf((byte) v)) + " " + (c == Character.valueOf((char) (v & 127))) + " " + (z == Boolean.valueOf(v < 0));
        return i + l + s + b + c;
    }
    static boolean kSmallAreSame(int a, int b) { Integer p = (int) (byte) a, q = (int) (byte) b; return p == q; }
    static Object kOneBoxTwoNames(int v, boolean cold) { Integer p = v; Object q = p; Object[] holder = {p}; if (cold) { kept = q; return (kept == p) + " " + (holder[0] == p) + " " + p; } return p + 1; }
    @SuppressWarnings("deprecation")
    static Object kConstructed(int v, boolean cold) { Integer fresh = new Integer(v), cached = v; return cold ? (fresh == cached) + " " + fresh.equals(cached) : fresh == cached ? -1 : fresh + cached; }
    static Object kReboxed(Integer given, boolean cold) { Integer again = given.intValue(); return cold ? (again == given) + " " + (again == Integer.valueOf(7)) : again + 0; }
    @SuppressWarnings("deprecation") static final Integer FRESH_SEVEN = new Integer(7);
    static Object kLoopBox(int n, int stop) { Long sum = 0L; for (int i = 0; i < n; i++) { sum += i; if (i == stop) return (sum == Long.valueOf(sum.longValue())) + " " + sum; } return sum; }
    static int kMergedWithNull(int k) { Integer p = k % 3 == 0 ? null : Integer.valueOf(k); return k < 0 ? p : p == null ? 0 : p + 1; }
    static Object kFloating(double a, double b) { Double p = a, q = b; Float f = (float) a; return (p.equals(q) ? 1 : 0) + (p.doubleValue() == q ? 2 : 0) + p.compareTo(q) * 4 + (f.equals((float) b) ? 100 : 0) + (p.equals(f) ? 1000 : 0); }
    static long kWrongBox(int k) { Object o = k < 0 ? (Object) (short) k : (Object) k; return (Integer) o; }

    public static void main(String[] args) throws Throwable {
        drill("kCachedAfterDeopt", 20000, x -> kCachedAfterDeopt((int) x[0], (boolean) x[1]), i -> new Object[] {i - 500, false},
            new Object[] {127, true}, new Object[] {-128, true}, new Object[] {0, true});
        drill("kSmallAreSame", 20000, x -> kSmallAreSame((int) x[0], (int) x[1]), i -> new Object[] {i, i * 3},
            new Object[] {128, -128}, new Object[] {5, 6});
        drill("kOneBoxTwoNames", 20000, x -> kOneBoxTwoNames((int) x[0], (boolean) x[1]), i -> new Object[] {i, false},
            new Object[] {100000, true}, new Object[] {5, true});
        drill("kConstructed", 20000, x -> kConstructed((int) x[0], (boolean) x[1]), i -> new Object[] {i & 63, false},
            new Object[] {5, true});
        drill("kReboxed", 20000, x -> kReboxed((Integer) x[0], (boolean) x[1]), i -> new Object[] {i, false},
            new Object[] {FRESH_SEVEN, true}, new Object[] {null, false});
        drill("kLoopBox", 20000, x -> kLoopBox((int) x[0], (int) x[1]), i -> new Object[] {20, -1},
            new Object[] {20, 9}, new Object[] {20, 0});
        drill("kMergedWithNull", 20000, x -> kMergedWithNull((int) x[0]), i -> new Object[] {i},
            new Object[] {-1}, new Object[] {-3});
        drill("kFloating", 20000, x -> kFloating((double) x[0], (double) x[1]), i -> new Object[] {(double) i, (double) 5},
            new Object[] {Double.NaN, Double.NaN}, new Object[] {0.0, -0.0});
        drill("kWrongBox", 20000, x -> kWrongBox((int) x[0]), i -> new Object[] {i},
            new Object[] {-1});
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
