// Trap: optimized code knows the caller's class from what it has inlined, reads the cache of scoped values itself, and clears a
// reference with a store. Reflection and method handles in between do not count as callers, and each thread has its own cache.
// run: -Xbatch
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

public class CallersAndCaches {
    static final int ROUNDS = 12_000;
    static final ScopedValue<Integer> NUMBER = ScopedValue.newInstance();
    static final Method REFLECTED;
    static final MethodHandle HANDLE;

    static {
        try {
            REFLECTED = MethodHandles.class.getMethod("lookup");
            HANDLE = MethodHandles.lookup().findStatic(MethodHandles.class, "lookup", MethodType.methodType(MethodHandles.Lookup.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Inner {
        static Object directly() { return MethodHandles.lookup(); }

        static Object reflectively() throws ReflectiveOperationException { return REFLECTED.invoke(null); }

        static Object byHandle() throws Throwable { return (MethodHandles.Lookup) HANDLE.invokeExact(); }
    }

    static String nameOf(Object lookup) {
        return ((MethodHandles.Lookup) lookup).lookupClass().getName().replaceAll("\\$\\$Lambda.*", " lambda");
    }

    static Object[] callers(Supplier<Object> reference) throws Throwable {
        return new Object[] {MethodHandles.lookup(), Inner.directly(), Inner.reflectively(), Inner.byHandle(), reference.get()};
    }

    static long nested(int number) {
        long outer = NUMBER.get();
        long inner = ScopedValue.where(NUMBER, number).call(() -> {
            if (number % 500 == 0) Thread.yield();
            return NUMBER.get();
        });
        return outer * 3 + inner * 5 + NUMBER.get();
    }

    static void scoped(int number, long[] sums) {
        ScopedValue.where(NUMBER, number).run(() -> {
            for (int round = 0; round < ROUNDS; round++) sums[number] += nested(round);
        });
    }

    static int cleared(Reference<Object> reference, Object referent) {
        int before = reference.refersTo(referent) ? 1 : 0;
        reference.clear();
        return before + (reference.refersTo(null) ? 2 : 0) + (reference.get() == null ? 4 : 0);
    }

    public static void main(String[] args) throws Throwable {
        Set<String> seen = new TreeSet<>();
        for (int round = 0; round < ROUNDS; round++) {
            Object[] callers = callers(MethodHandles::lookup);
            for (int i = 0; i < callers.length && round % 100 == 99; i++) seen.add(i + " " + nameOf(callers[i]));
        }
        System.out.println(seen);

        long[] sums = new long[3];
        Thread[] threads = {Thread.startVirtualThread(() -> scoped(0, sums)), Thread.startVirtualThread(() -> scoped(1, sums))};
        scoped(2, sums);
        for (Thread thread : threads) thread.join();
        System.out.println(sums[0] + " " + sums[1] + " " + sums[2] + " " + NUMBER.isBound());

        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            sum += cleared(round % 2 == 0 ? new WeakReference<>(sums) : new PhantomReference<>(sums, null), sums);
        }
        System.out.println(sum);
    }
}
