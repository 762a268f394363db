import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Locks exclude and no wake-up is lost, while monitors come and go, objects move and threads are sampled. */
public class MonitorStress {
    static final int WORKERS = 12, ROUNDS = 1000, LOCKS = 5;

    static final class Counter {
        long value;
    }

    static final Counter[] COUNTERS = new Counter[LOCKS];
    static final ArrayDeque<Integer> QUEUE = new ArrayDeque<>();
    static long taken;
    static volatile boolean isDone;

    static void nest(int first, int depth) {
        Counter outer = COUNTERS[first], inner = COUNTERS[Math.min(first + 1, LOCKS - 1)];
        synchronized (outer) {
            synchronized (inner) {
                synchronized (outer) {
                    outer.value++;
                    inner.value++;
                    if (depth > 0) nest(first, depth - 1);
                    else if (outer.value % 64 == 0) Thread.yield();
                }
            }
        }
    }

    static void exchange(int round) throws InterruptedException {
        synchronized (QUEUE) {
            synchronized (QUEUE) {
                while (QUEUE.size() == 2) QUEUE.wait(round % 7 == 0 ? 1 : 0);
            }
            QUEUE.add(round);
            QUEUE.notifyAll();
        }
    }

    static void consume() throws InterruptedException {
        for (int i = 0; i < WORKERS * ROUNDS; i++) {
            synchronized (QUEUE) {
                while (QUEUE.isEmpty()) QUEUE.wait();
                taken += QUEUE.remove();
                QUEUE.notifyAll();
            }
        }
    }

    static void work(int id) {
        try {
            for (int round = 0; round < ROUNDS; round++) {
                nest((id + round) % LOCKS, round % 100 == 0 ? 40 : 1);
                exchange(round);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < LOCKS; i++) COUNTERS[i] = new Counter();
        List<Thread> workers = new ArrayList<>();
        for (int i = 0; i < WORKERS; i++) {
            int id = i;
            workers.add((i % 3 == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> work(id)));
        }
        Thread sampler = Thread.ofPlatform().start(() -> {
            for (int i = 0; !isDone; i++) {
                workers.get(i % WORKERS).getStackTrace();
                if (i % 100 == 0) System.gc();
                LockSupport.parkNanos(100_000);
            }
        });
        consume();
        for (Thread worker : workers) worker.join();
        isDone = true;
        sampler.join();
        for (Counter counter : COUNTERS) System.out.println(counter.value + " " + Thread.holdsLock(counter));
        System.out.println(taken);
    }
}
