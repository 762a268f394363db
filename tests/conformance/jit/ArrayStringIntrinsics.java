// Trap: bulk array and string operations replaced by stubs must keep their checks, overlap rules, partial effects and tails.
// Every length up to 70 is tried with the difference at every position, in both string encodings.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:MaxVectorSize=16 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ArrayStringIntrinsics::k*
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.*;

public class ArrayStringIntrinsics {
    static final int MIN = Integer.MIN_VALUE;
    static final int MAX = Integer.MAX_VALUE;
    static final long LMIN = Long.MIN_VALUE;
    static final int[] A = ramp(10), B = ramp(10);
    static final Object[] MIXED = {"a", "b", 3, "d"};
    static void kCopy(Object s, int sp, Object d, int dp, int n) { System.arraycopy(s, sp, d, dp, n); }
    static void kCopyThree(int[] a, int[] b, int p) { System.arraycopy(a, 2, b, p, 3); }
    static Object kCopyOf(Object[] a, int from, int to) { return Arrays.copyOfRange(a, from, to, String[].class); }
    static Object kNewInstance(Class<?> c, int n) { Object a = Array.newInstance(c, n); return Array.getLength(a) == 1 ? a : a.getClass(); }
    static void kFill(int[] a, int from, int to) { Arrays.fill(a, from, to, -7); }
    static String kBuilder(String s, int v, char c) { return new StringBuilder(s).append(v).append(c).append((String) null).toString(); }
    static int kCharAt(String s, int i) { return s.charAt(i) + s.indexOf('b', i - 2) + s.indexOf("", i + 9); }

    static void bulk(int n, int at) {
        { byte[] a = new byte[n]; Arrays.fill(a, (byte) 5); byte[] b = Arrays.copyOf(a, n + 1), c = a.clone(); if (at < n) c[at] = (byte) -128;
          mix(Arrays.equals(a, c) ? 1 : 0); mix(Arrays.mismatch(b, c)); mix(Arrays.compare(a, c)); mix(Arrays.hashCode(c) + b[n]); }
        { char[] a = new char[n]; Arrays.fill(a, (char) 5); char[] b = Arrays.copyOf(a, n + 1), c = a.clone(); if (at < n) c[at] = (char) 0x8000;
          mix(Arrays.equals(a, c) ? 1 : 0); mix(Arrays.mismatch(b, c)); mix(Arrays.compare(a, c)); mix(Arrays.hashCode(c) + b[n]); }
        { int[] a = new int[n]; Arrays.fill(a, 5); int[] b = Arrays.copyOf(a, n + 1), c = a.clone(); if (at < n) c[at] = MIN;
          mix(Arrays.equals(a, c) ? 1 : 0); mix(Arrays.mismatch(b, c)); mix(Arrays.compare(a, c)); mix(Arrays.hashCode(c) + b[n]); }
        { long[] a = new long[n]; Arrays.fill(a, (long) 5); long[] b = Arrays.copyOf(a, n + 1), c = a.clone(); if (at < n) c[at] = LMIN;
          mix(Arrays.equals(a, c) ? 1 : 0); mix(Arrays.mismatch(b, c)); mix(Arrays.compare(a, c)); mix(Arrays.hashCode(c) + b[n]); }
    }
    static void strings(int n, int at, char fill, char odd) {
        char[] chars = new char[n];
        Arrays.fill(chars, fill);
        String plain = new String(chars);
        if (at < n) chars[at] = odd;
        String s = new String(chars);
        mix(s.equals(plain) ? 1 : 0); mix(s.compareTo(plain)); mix(plain.compareTo(s)); mix(s.indexOf(odd)); mix(plain.indexOf(odd)); mix(s.hashCode());
        mix(s.indexOf(s.substring(Math.max(0, at - 17), Math.min(n, at + 1))));
        byte[] utf8 = s.getBytes(StandardCharsets.UTF_8);
        mix(utf8.length + Arrays.hashCode(s.getBytes(StandardCharsets.ISO_8859_1))); mix(new String(utf8, StandardCharsets.UTF_8).equals(s) ? 1 : 0);
    }

    public static void main(String[] args) {
        drill("kCopy", 20000, x -> { kCopy(x[0], (int) x[1], x[2], (int) x[3], (int) x[4]); return 0; }, i -> new Object[] {A, i & 3, B, 1, 5},
            new Object[] {A, 0, A, 1, 9}, new Object[] {A, 1, A, 0, 9}, new Object[] {A, 10, B, 10, 0}, new Object[] {A, 11, B, 0, 0},
            new Object[] {A, 1, B, 1, MAX}, new Object[] {A, 0, new long[4], 0, 0}, new Object[] {MIXED, 0, new String[4], 0, 4},
            new Object[] {null, 0, B, 0, -1});
        drill("kCopyThree", 20000, x -> { kCopyThree((int[]) x[0], (int[]) x[1], (int) x[2]); return 0; }, i -> new Object[] {A, B, i & 3},
            new Object[] {A, A, 3}, new Object[] {A, A, 1}, new Object[] {A, B, 8});
        drill("kCopyOf", 20000, x -> kCopyOf((Object[]) x[0], (int) x[1], (int) x[2]), i -> new Object[] {MIXED, 0, 2},
            new Object[] {MIXED, 3, 6}, new Object[] {MIXED, 1, 3}, new Object[] {MIXED, 5, 6}, new Object[] {MIXED, 2, 1});
        drill("kNewInstance", 20000, x -> kNewInstance((Class<?>) x[0], (int) x[1]), i -> new Object[] {String.class, i & 3},
            new Object[] {long.class, 1}, new Object[] {int[].class, 2}, new Object[] {void.class, 0}, new Object[] {String.class, -1},
            new Object[] {null, 1});
        drill("kFill", 20000, x -> { kFill((int[]) x[0], (int) x[1], (int) x[2]); return 0; }, i -> new Object[] {B, i & 3, 9},
            new Object[] {A, 4, 4}, new Object[] {A, 5, 11}, new Object[] {A, 6, 2});
        drill("kBuilder", 20000, x -> kBuilder((String) x[0], (int) x[1], (char) x[2]), i -> new Object[] {"n", i, 'c'},
            new Object[] {"", MIN, 'c'}, new Object[] {null, 1, 'c'});
        drill("kCharAt", 20000, x -> kCharAt((String) x[0], (int) x[1]), i -> new Object[] {"abcd", i & 3},
            new Object[] {"a\u0162cd", 1}, new Object[] {"abcd", 4}, new Object[] {"", -1});
        for (int round = 0; round < 3; round++) {
            for (int n = 0; n <= 70; n++) for (int at = 0; at <= n; at++) bulk(n, at);
            done("bulk round " + round);
            for (String pair : new String[] {"a\u00e9", "a\u0161", "\u0161a", "\u6100\u0061"}) {
                for (int n = 0; n <= 70; n++) for (int at = 0; at <= n; at++) strings(n, at, pair.charAt(0), pair.charAt(1));
                done("strings " + (int) pair.charAt(0) + "/" + (int) pair.charAt(1));
            }
        }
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
