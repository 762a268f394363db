// java: -Xmx256m -Djdk.virtualThreadScheduler.parallelism=2
// What happens around the frames of an unmounted virtual thread: collections, invalidated code, unloading, overflow, great numbers.
import module java.base;

public class FrozenFrames {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    static class Base { int value() { return 1; } }
    static class Late extends Base { @Override int value() { return 1000; } static Base make() { return new Late(); } }
    static Base current = new Base();
    static final Semaphore PARKED = new Semaphore(0), RESUME = new Semaphore(0);
    static final Runnable[] PAUSES = {() -> { }, Thread::onSpinWait, () -> new Object(), () -> { PARKED.release(); RESUME.acquireUninterruptibly(); }};
    /** Optimized code takes {@code Base.value} for the only one. */
    static int around(int depth, Runnable pause) { int before = current.value(); if (depth == 0) pause.run(); else before += around(depth - 1, pause); return before + current.value(); }
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();
    static int wrong;
    static void bindForever(int depth) {
        try { ScopedValue.where(DEPTH, depth + 1).run(() -> bindForever(depth + 1)); } catch (StackOverflowError e) { if (DEPTH.get() != depth) wrong++; if (depth > 0) throw e; }
    }
    static int yieldAtTheLimit(int n) { try { return yieldAtTheLimit(n + 1); } catch (StackOverflowError e) { if (n % 200 != 0) throw e; Thread.yield(); return 1; } }
    static Object garbage;
    public static class Guest { public static int run(Runnable pause) { pause.run(); return 7; } }
    static WeakReference<ClassLoader> guestLoader;
    /** Only its own frame refers to the class. */
    static int runGuest() throws Throwable {
        ClassLoader loader = new URLClassLoader(new URL[] {FrozenFrames.class.getProtectionDomain().getCodeSource().getLocation()}, null);
        guestLoader = new WeakReference<>(loader);
        return (int) MethodHandles.publicLookup().findStatic(loader.loadClass("FrozenFrames$Guest"), "run", MethodType.methodType(int.class, Runnable.class)).invokeExact(PAUSES[3]);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) around(3, PAUSES[i % 3]);
        Thread.sleep(200);
        FutureTask<Integer> frozen = new FutureTask<>(() -> around(3, PAUSES[3]));
        Thread thread = Thread.startVirtualThread(frozen);
        PARKED.acquire();
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.gc();
        current = Late.make();
        for (int i = 0; i < 40_000; i++) garbage = new byte[1000];
        System.gc();
        for (int i = 0; i < 30_000; i++) around(3, PAUSES[i % 3]);
        RESUME.release();
        p("invalidated while frozen", frozen.get());

        thread = Thread.startVirtualThread(() -> { try { p("guest", runGuest()); } catch (Throwable e) { p("guest", e); } });
        PARKED.acquire();
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.gc();
        p("a frozen frame keeps its class", guestLoader.get() != null);
        RESUME.release();
        thread.join();

        Thread.startVirtualThread(() -> { ScopedValue.where(DEPTH, 0).run(() -> bindForever(0)); p("bindings after overflows", wrong, DEPTH.isBound()); }).join();
        Thread.startVirtualThread(() -> p("a full stack", yieldAtTheLimit(0))).join();

        int count = Integer.getInteger("sleepers", 100_000);
        CountDownLatch asleep = new CountDownLatch(count);
        LongAdder sum = new LongAdder();
        List<Thread> sleepers = IntStream.range(0, count).mapToObj(id -> Thread.startVirtualThread(() -> {
            int[] own = {id};
            asleep.countDown();
            try { Thread.sleep(600_000); } catch (InterruptedException e) { sum.add(own[0] - id + 1); }
        })).toList();
        asleep.await();
        System.gc();
        sleepers.forEach(Thread::interrupt);
        for (Thread sleeper : sleepers) sleeper.join();
        p("sleepers", sum.sum() == count);
    }
}
