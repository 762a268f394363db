// Trap: an object leaves its method only inside an exception, or is read by a handler after a callee threw half-way through.
// A removed allocation must still throw for a negative size, and a half-built object keeps the fields it had at the throw.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:PerMethodTrapLimit=0 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,EscapeThroughExceptions::farThrow
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class EscapeThroughExceptions {
    static final int MIN = Integer.MIN_VALUE;
    static class State { int a, b; long c; }
    @SuppressWarnings("serial")
    static class Carrier extends RuntimeException { final Object load; int hops; Carrier(Object load) { super(null, null, false, false); this.load = load; } }
    static Object leaked;
    static void nearThrow(State s, int x) { s.a = 1; if (x < 0) throw new Carrier(s); s.b = 2; }
    static void farThrow(State s, int x) { s.a = 3; if (x < 0) throw new Carrier(s); s.b = 4; }
    static void fails(int x) { if (x < 0) throw new Carrier(null); }
    static int kCarriedInline(int x) { State s = new State(); try { nearThrow(s, x); } catch (Carrier c) { ((State) c.load).b = 7; return s.a * 100 + s.b * 10 + (c.load == s ? 1 : 0); } return s.a + s.b; }
    static int kCarriedFromCall(int x) { State s = new State(); try { farThrow(s, x); s.c = 5; } catch (Carrier c) { ((State) c.load).c = 9; } return (int) (s.a * 100 + s.b * 10 + s.c); }
    static int kOnlyInHandler(int x, int d) { State s = new State(); try { s.a = 1; fails(x); s.a = 2; s.b = 10 / d; s.a = 3; farThrow(new State(), x - 5); s.a = 4; } catch (RuntimeException e) { leaked = s; s.c = 1; } return s.a * 100 + s.b * 10 + (leaked == s ? 1 : 0); }
    static int kControlFlow(int x) { try { try { throw new Carrier(new int[] {x, 1}); } catch (Carrier c) { c.hops++; if (x < 0) leaked = c; throw c; } finally { note(1); } } catch (Carrier c) { return ((int[]) c.load)[0] * 100 + ++c.hops * 10 + (leaked == c ? 1 : 0); } }
    static class Partial { int a, b; Partial(int x) { a = 5; if (x == -1) leaked = this; if (x < 0) throw new Carrier(null); b = 6; } }
    static int kHalfBuilt(int x) { leaked = null; try { return new Partial(x).b; } catch (Carrier c) { return leaked instanceof Partial p ? p.a * 10 + p.b : -1; } }
    static int kUnusedArray(int n, int m) { note(1); int[] unused = new int[n]; note(2); long[][] grid = new long[0][m]; note(3); return unused.length + grid.length; }
    static int kChecksOnLocalArray(int index, Object o) { Object[] a = new String[2]; a[0] = "s"; try { a[index] = o; } catch (ArrayStoreException e) { return a[0] == null ? -1 : -2; } return a[1] == null ? 0 : 1; }
    static int kFinallySeesBoth(int x) { State s = new State(); int[] log = new int[2]; try { try { log[0] = 1; nearThrow(s, x); log[1] = 2; return s.b; } finally { trace = log[0] * 1000 + log[1] * 100 + s.a * 10 + s.b; s.b = 8; } } catch (Carrier c) { return -((State) c.load).b; } }

    public static void main(String[] args) throws Throwable {
        drill("kCarriedInline", 20000, x -> kCarriedInline((int) x[0]), i -> new Object[] {i},
            new Object[] {-1});
        drill("kCarriedFromCall", 20000, x -> kCarriedFromCall((int) x[0]), i -> new Object[] {i % 100 - 1},
            new Object[] {-1});
        drill("kOnlyInHandler", 20000, x -> kOnlyInHandler((int) x[0], (int) x[1]), i -> new Object[] {i + 5, 2},
            new Object[] {-1, 2}, new Object[] {9, 0}, new Object[] {2, 5});
        drill("kControlFlow", 20000, x -> kControlFlow((int) x[0]), i -> new Object[] {i},
            new Object[] {-1});
        drill("kHalfBuilt", 20000, x -> kHalfBuilt((int) x[0]), i -> new Object[] {i},
            new Object[] {-1}, new Object[] {-2});
        drill("kUnusedArray", 20000, x -> kUnusedArray((int) x[0], (int) x[1]), i -> new Object[] {i & 7, 2},
            new Object[] {-1, 2}, new Object[] {3, -1}, new Object[] {MIN, -1});
        drill("kChecksOnLocalArray", 20000, x -> kChecksOnLocalArray((int) x[0], x[1]), i -> new Object[] {1, "t"},
            new Object[] {0, 5}, new Object[] {2, "t"});
        drill("kFinallySeesBoth", 20000, x -> kFinallySeesBoth((int) x[0]), i -> new Object[] {i},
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
