// A lock that one thread has taken over and over still excludes, wakes and reports like any other.
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

public class ReservedLocks {
    static final int OFTEN = 30_000;

    static class Counter {
        long count;

        synchronized void add(int times) {
            for (int i = 0; i < times; i++) count++;
        }

        Counter warmedUp() {
            for (int i = 0; i < OFTEN; i++) add(1);
            return this;
        }
    }

    interface Task {
        void run() throws Exception;
    }

    static Thread start(boolean isVirtual, Task task) {
        return (isVirtual ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> {
            try {
                task.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        });
    }

    /** Each thread runs alone for a while, and so reserves the lock before the others come. */
    static void excludes(boolean isVirtual, Counter counter) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int number = 0; number < 4; number++) {
            int delay = number;
            threads.add(start(isVirtual, () -> {
                Thread.sleep(delay);
                for (int round = 0; round < 10; round++) {
                    counter.warmedUp();
                    synchronized (counter) {
                        long before = counter.count;
                        Thread.yield();
                        counter.count = before + 1;
                    }
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        System.out.println("excludes " + counter.count);
    }

    static void isHeld(boolean isVirtual, Counter counter) throws Exception {
        counter.warmedUp();
        System.out.println("held " + Thread.holdsLock(counter));
        Thread other;
        synchronized (counter) {
            other = start(isVirtual, () -> counter.add(5));
            while (other.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            System.out.println("held " + Thread.holdsLock(counter) + " " + counter.count);
        }
        other.join();
        System.out.println("released " + counter.count);
    }

    static void interleaves(boolean isVirtual, Counter first, Counter second) throws Exception {
        first.warmedUp();
        second.warmedUp();
        Thread other;
        synchronized (first) {
            synchronized (second) {
                synchronized (first) {
                    other = start(isVirtual, () -> first.add(7));
                    while (other.getState() != Thread.State.BLOCKED) Thread.sleep(1);
                }
            }
            Thread.sleep(20);
            System.out.println("interleaved " + Thread.holdsLock(first) + " " + Thread.holdsLock(second) + " " + first.count);
        }
        other.join();
    }

    static void waits(boolean isVirtual, Counter counter) throws Exception {
        counter.warmedUp();
        try {
            counter.notify();
        } catch (IllegalMonitorStateException e) {
            System.out.println("not the owner");
        }
        synchronized (counter) {
            start(isVirtual, () -> {
                synchronized (counter) {
                    counter.count = -1;
                    counter.notify();
                }
            });
            while (counter.count != -1) counter.wait();
        }
    }

    static void outlivesItsThread(boolean isVirtual, Counter ended, Counter idle) throws Exception {
        start(isVirtual, ended::warmedUp).join();
        CountDownLatch ready = new CountDownLatch(1), done = new CountDownLatch(1);
        Thread sleeper = start(isVirtual, () -> {
            idle.warmedUp();
            ready.countDown();
            done.await();
        });
        ready.await();
        System.out.println("taken over " + ended.warmedUp().count + " " + idle.warmedUp().count);
        done.countDown();
        sleeper.join();
    }

    static void isCollected(Supplier<Counter> maker) {
        WeakReference<Counter> weak = new WeakReference<>(maker.get().warmedUp());
        System.gc();
        System.out.println("collected " + weak.refersTo(null));
    }

    public static void main(String[] args) throws Exception {
        // A class whose locks are often wanted elsewhere is no longer reserved, so each check has its own.
        for (boolean isVirtual : new boolean[] {false, true}) {
            excludes(isVirtual, isVirtual ? new Counter() {} : new Counter() {});
            isHeld(isVirtual, new Counter() {});
            interleaves(isVirtual, new Counter() {}, new Counter() {});
            waits(isVirtual, new Counter() {});
            outlivesItsThread(isVirtual, new Counter() {}, new Counter() {});
        }
        isCollected(Counter::new);
    }
}
