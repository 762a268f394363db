// java: -Xmx128m -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// Virtual threads on two carriers: blocking, also inside synchronized (JEP 491), must free the carrier. Scoped values.
import module java.base;

public class VirtualThreads {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    interface Body { Object run() throws Throwable; }
    static void t(String label, Body b) { try { p(label, b.run()); } catch (Throwable e) { p(label, e.getClass()); } }
    static final ScopedValue<String> USER = ScopedValue.newInstance();
    static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();
    interface Worker { long run(int id) throws Exception; }
    @SuppressWarnings("try")
    static long sum(int threads, Worker w) {
        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Long>> all = IntStream.range(0, threads).mapToObj(id -> pool.submit(() -> w.run(id))).toList();
            pool.close();
            return all.stream().mapToLong(Future::resultNow).sum();
        }
    }
    static long deep(int depth, double d, Runnable bottom) { int[] mine = {depth}; if (depth == 0) bottom.run(); else return deep(depth - 1, d + 0.5, bottom) + mine[0] + (long) d; return 0; }
    static int forever(int n) { return forever(n + 1) + 1; }
    static class Pinned { static int value; static { LockSupport.parkNanos(1_000_000); value = 5; } }
    static int arrived;

    public static void main(String[] args) throws Exception {
        Thread.ofVirtual().name("v", 1).start(() -> { Thread me = Thread.currentThread(); p("identity", me.isVirtual(), me.isDaemon(), me.getName(), me.getThreadGroup().getName(), me.getState()); }).join();
        CountDownLatch all = new CountDownLatch(10_000);
        p("ten thousand at once", sum(10_000, id -> { LOCAL.set(id); all.countDown(); all.await(); return LOCAL.get(); }));
        CountDownLatch holders = new CountDownLatch(50);
        p("parked holding a monitor", sum(50, id -> { Object own = new Object(); synchronized (own) { holders.countDown(); holders.await(); return Thread.holdsLock(own) ? 1 : 0; } }));
        Object lock = new Object();
        p("Object.wait", sum(300, id -> { synchronized (lock) { if (++arrived == 300) lock.notifyAll(); while (arrived < 300) lock.wait(); return id; } }));
        p("a monitor belongs to the thread, not its carrier", sum(50, id -> { synchronized (lock) { int seen = arrived; Thread.yield(); Thread.sleep(1); return (arrived = seen + 1); } }));
        CyclicBarrier collect = new CyclicBarrier(20, System::gc);
        p("parked stacks are roots", sum(20, id -> deep(300, id, () -> { try { collect.await(); collect.await(); } catch (Exception e) { throw new AssertionError(e); } })));
        p("pinned in an initializer", sum(4, id -> Pinned.value));
        p("stack overflow", sum(2, id -> { try { return forever(0); } catch (StackOverflowError e) { Thread.yield(); return 1; } }));
        Thread sleeper = Thread.startVirtualThread(() -> t("interrupted", () -> { Thread.sleep(600_000); return 0; }));
        while (sleeper.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
        p("trace while unmounted", Arrays.stream(sleeper.getStackTrace()).filter(e -> e.getModuleName() == null).toList());
        sleeper.interrupt();
        sleeper.join();
        Thread.ofVirtual().uncaughtExceptionHandler((t, e) -> e.printStackTrace(System.out)).start(() -> deep(1, 0, () -> { Thread.yield(); throw new IllegalStateException("after a yield"); })).join();
        p("scoped values", sum(100, id -> ScopedValue.where(USER, "u" + id).call(() -> { Thread.sleep(1); return USER.get().equals("u" + id) ? 1 : 0; })));
        ScopedValue.where(USER, "outer").run(() -> {
            t("rebound", () -> ScopedValue.where(USER, "inner").call(USER::get));
            t("overflow in a binding", () -> ScopedValue.where(USER, "inner").call(() -> forever(0)));
            p("restored, not inherited", USER.get(), sum(1, id -> USER.isBound() ? 1 : 0));
        });
        t("unbound", USER::get);
    }
}
