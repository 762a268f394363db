// Trap: constant method handles and call-site targets are inlined; retargeting must reach frames that are already running.
// Adapters keep their conversions, guards, handlers and type errors once the whole chain has been folded away.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:+AlwaysIncrementalInline -XX:+StressIncrementalInlining -XX:StressSeed=3
import java.lang.invoke.*;
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;
import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

public class MethodHandleInlining {
    static final int MAX = Integer.MAX_VALUE;
    static MethodHandle find(String name) {
        for (var m : MethodHandleInlining.class.getDeclaredMethods()) if (m.getName().equals(name)) try { return lookup().unreflect(m); } catch (IllegalAccessException e) { throw new AssertionError(e); }
        throw new AssertionError(name);
    }
    static int inc(int x) { return x + 1; }
    static int neg(int x) { return -x; }
    static int inverse(int x) { note(1); return 1000 / x; }
    static boolean small(int x) { note(2); return x < 100000; }
    static int rescue(ArithmeticException e, int x) { return note(3); }
    static int cleanup(Throwable t, int r, int x) { note(t == null ? 4 : 5); return r + x; }
    static double blend(long a, double b, byte c) { return a * 2 + b / c; }
    static final MethodHandle INC = find("inc"), NEG = find("neg"), INVERSE = find("inverse");
    static final MethodHandle GUARDED = guardWithTest(find("small"), catchException(INVERSE, ArithmeticException.class, find("rescue")), NEG);
    static final MethodHandle FINALLY = tryFinally(filterReturnValue(INC, INVERSE), find("cleanup"));
    static final MethodHandle CASTS = explicitCastArguments(permuteArguments(find("blend"), methodType(double.class, byte.class, double.class, long.class), 2, 1, 0), methodType(int.class, int.class, float.class, double.class));
    static final MethodHandle BOXED = INC.asType(methodType(Object.class, Object.class)), SPREAD = find("blend").asSpreader(Object[].class, 3);
    static final MutableCallSite SITE = new MutableCallSite(INC);
    static final MethodHandle CURRENT = SITE.dynamicInvoker();
    static final SwitchPoint VALID = new SwitchPoint();
    static final MethodHandle SWITCHED = VALID.guardWithTest(INC, NEG);
    @SuppressWarnings("unchecked") static <T extends Throwable> RuntimeException sneak(Throwable t) throws T { throw (T) t; }
    static int kGuarded(int x) { try { return (int) GUARDED.invokeExact(x); } catch (Throwable t) { throw sneak(t); } }
    static int kFinally(int x) { try { return (int) FINALLY.invokeExact(x); } catch (Throwable t) { throw sneak(t); } }
    static int kCasts(int a, float b, double c) { try { return (int) CASTS.invokeExact(a, b, c); } catch (Throwable t) { throw sneak(t); } }
    static Object kBoxed(Object o) { try { return (Object) BOXED.invokeExact(o); } catch (Throwable t) { throw sneak(t); } }
    static double kSpread(Object[] a) { try { return (double) SPREAD.invokeExact(a); } catch (Throwable t) { throw sneak(t); } }
    static int kVarying(MethodHandle m, int x) { try { return (int) m.invokeExact(x); } catch (Throwable t) { throw sneak(t); } }
    static int viaChoice(int which, int x) { return kVarying(which == 0 ? INC : which == 1 ? NEG : which == 2 ? BOXED : null, x); }
    static int kChoice(int which, int x) { return viaChoice(which, x); }
    static long retargetInside(MethodHandle next) throws Throwable {
        long s = 0;
        for (int i = 0; i < 8; i++) { s = s * 7 + (int) CURRENT.invokeExact(i + 1); if (i == 3) Hook.fire(next); }
        return s;
    }
    static class Hook { static void fire(MethodHandle next) { if (next != null) SITE.setTarget(next); } }

    public static void main(String[] args) throws Throwable {
        drill("kGuarded", 20000, x -> kGuarded((int) x[0]), i -> new Object[] {i + 1},
            new Object[] {0}, new Object[] {MAX});
        drill("kFinally", 20000, x -> kFinally((int) x[0]), i -> new Object[] {i},
            new Object[] {-1});
        drill("kCasts", 20000, x -> kCasts((int) x[0], (float) x[1], (double) x[2]), i -> new Object[] {3, (float) i, (double) i},
            new Object[] {256, (float) 1, (double) 1}, new Object[] {255, (float) 8, -1e10},
            new Object[] {1, Float.NaN, (double) 0});
        drill("kBoxed", 20000, x -> kBoxed(x[0]), i -> new Object[] {i},
            new Object[] {(byte) -3}, new Object[] {'a'}, new Object[] {5L}, new Object[] {null});
        drill("kSpread", 20000, x -> kSpread((Object[]) x[0]), i -> new Object[] {new Object[] {(long) i, 0.5, (byte) 2}},
            new Object[] {new Object[] {1, 2f, (byte) 0}}, new Object[] {new Object[] {1L, 2.0}});
        drill("kChoice", 20000, x -> kChoice((int) x[0], (int) x[1]), i -> new Object[] {0, i},
            new Object[] {1, 5}, new Object[] {2, 5}, new Object[] {3, 5});
        for (MethodHandle next : new MethodHandle[] {NEG, INVERSE, INC, GUARDED}) {
            for (int i = 0; i < 20000; i++) mix(retargetInside(null));
            done("retarget " + retargetInside(next) + " then " + retargetInside(null));
        }
        for (int i = 0; i < 200000; i++) { if (i == 150000) SwitchPoint.invalidateAll(new SwitchPoint[] {VALID}); mix((int) SWITCHED.invokeExact(i)); }
        done("switch point");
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
