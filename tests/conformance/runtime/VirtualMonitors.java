// java: -Xmx128m -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// Virtual threads that leave their carriers for monitors: states, traces, timeouts, interrupts, and mixed contention.
import module java.base;

public class VirtualMonitors {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    interface Body { void run() throws Exception; }
    static final Object LOCK = new Object();
    static final Thread.Builder[] KINDS = {Thread.ofVirtual(), Thread.ofVirtual(), Thread.ofVirtual(), Thread.ofPlatform()};
    static Thread start(Thread.Builder kind, Body body) { return kind.start(() -> { try { body.run(); } catch (Exception e) { p("  threw", e, e.getStackTrace()[0].getMethodName(), Thread.currentThread().isInterrupted()); } }); }
    static Thread start(Body body) { return start(KINDS[0], body); }
    static void await(Thread t, Thread.State state) throws Exception { while (t.getState() != state) Thread.sleep(1); }
    static List<String> names(Thread t) { return Arrays.stream(t.getStackTrace()).map(StackTraceElement::getMethodName).map(name -> name.startsWith("lambda") ? "lambda" : name).toList(); }
    static void all(int count, IntFunction<Body> body) throws Exception { for (Thread t : IntStream.range(0, count).mapToObj(i -> start(KINDS[i % 4], body.apply(i))).toList()) t.join(); }
    static volatile boolean spinning, stop;
    static long total;
    static int turn;
    static void spin() { spinning = true; while (!stop) { } }
    static synchronized void add(long n) { long seen = total; if (n % 64 == 0) Thread.yield(); total = seen + n; }
    /** Has many values of every kind live while it blocks. */
    static double mix(int id, int i, Object lock) {
        long a = id * 31L + i, b = a * a, c = b ^ i, d = c + id; double x = i * 0.5, y = x + id, z = x * y; int[] box = {i}; String text = (i & 1) == 0 ? "even" : "odd";
        synchronized (lock) { if (i % 50 == 0) Thread.yield(); }
        return a + b + c + d + x + y + z + box[0] + text.length();
    }
    static void nested(Object[] locks, int depth, Body bottom) throws Exception { if (depth == locks.length) bottom.run(); else synchronized (locks[depth]) { nested(locks, depth + 1, bottom); } }
    static class Pinned { static { synchronized (LOCK) { try { LOCK.wait(5); } catch (InterruptedException e) { throw new AssertionError(e); } } } static void touch() { } }

    public static void main(String[] args) throws Exception {
        Thread blocked;
        synchronized (LOCK) {
            blocked = start(() -> { synchronized (LOCK) { p("  entered", Thread.interrupted()); } });
            await(blocked, Thread.State.BLOCKED);
            blocked.interrupt();
            System.gc();
            p("blocked", blocked.getState(), names(blocked));
        }
        blocked.join();
        Thread waiter = start(() -> { synchronized (LOCK) { synchronized (LOCK) { LOCK.wait(); } p("  notified", Thread.holdsLock(LOCK)); } });
        await(waiter, Thread.State.WAITING);
        p("waiting", names(waiter));
        synchronized (LOCK) { LOCK.notify(); await(waiter, Thread.State.BLOCKED); p("notified, but must re-enter", waiter.getState()); }
        waiter.join();
        waiter = start(() -> { synchronized (LOCK) { try { LOCK.wait(600_000); } finally { p("  holds", Thread.holdsLock(LOCK)); } } });
        await(waiter, Thread.State.TIMED_WAITING);
        synchronized (LOCK) { waiter.interrupt(); await(waiter, Thread.State.BLOCKED); p("interrupted, but must re-enter"); }
        waiter.join();
        waiter = start(() -> { synchronized (LOCK) { LOCK.wait(); p("  a notification is not lost to an interrupt", Thread.interrupted()); } });
        await(waiter, Thread.State.WAITING);
        synchronized (LOCK) { LOCK.notify(); waiter.interrupt(); }
        waiter.join();
        start(() -> { long start = System.nanoTime(); synchronized (LOCK) { LOCK.wait(20); } p("timeout", System.nanoTime() - start >= 20_000_000); }).join();
        start(() -> { Thread.currentThread().interrupt(); synchronized (LOCK) { LOCK.wait(); } }).join();
        start(LOCK::wait).join();
        start(Pinned::touch).join();
        Thread busy = start(VirtualMonitors::spin);
        while (!spinning) Thread.yield();
        p("mounted", busy.getState(), names(busy), Thread.getAllStackTraces().values().stream().flatMap(Arrays::stream).anyMatch(e -> e.getMethodName().equals("spin")));
        stop = true;
        start(() -> p("walk", (Object) StackWalker.getInstance().walk(s -> s.map(f -> f.getClassName()).toList()))).join();

        all(16, id -> () -> { for (int i = 0; i < 2000; i++) add(i); });
        p("synchronized method", total);
        total = 0;
        all(4, id -> () -> { for (int i = 0; i < 100_000; i++) synchronized (LOCK) { long seen = total; if (i % 1000 == id) Thread.yield(); total = seen + 1; } });
        p("contended now and then", total);
        double[] sums = new double[12];
        all(sums.length, id -> () -> { for (int i = 0; i < 5000; i++) { sums[id] += mix(id, i, LOCK); if (id == 0 && i % 1000 == 0) System.gc(); } });
        p("registers", sums);
        all(12, id -> () -> { for (int round = 0; round < 40; round++) synchronized (LOCK) { while (turn % 12 != id) LOCK.wait(round % 3); turn++; LOCK.notifyAll(); } });
        p("in turn", turn);
        Object[] shared = Stream.generate(Object::new).limit(20).toArray();
        all(8, id -> () -> nested(shared, id, () -> { Thread.sleep(1); if (id == 2) System.gc(); if (!Arrays.stream(shared).skip(id).allMatch(Thread::holdsLock)) p("lost a lock"); turn++; }));
        p("more locks than a lock stack has room for", turn);
    }
}
