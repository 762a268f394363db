import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * The delays that a program sees with 2 GB of small objects live. Run it with -Xmx6g.
 *
 * <p>One thread allocates trees at a fixed rate, so that every VM has the same work. One tree in five replaces a live one, and the
 * rest die young. Another thread waits for each millisecond's tick and then allocates. A tick is charged the time until that is
 * done, and so is each tick that was missed meanwhile. The time to reach a safepoint and stalls of allocation therefore count.
 *
 * <p>It runs for at least the seconds in its argument, and until the old generation has been collected three times. It tells that
 * from objects that it drops when they are old, each of which a weak reference watches.
 */
public class Pauses {
    /** 24 bytes, with compressed references. */
    record Node(Node left, Node right, int value) {}

    static final int DEPTH = 7;
    static final int TREE_BYTES = 24 * ((1 << DEPTH) - 1);
    static final long LIVE_BYTES = 2L << 30;
    static final long BYTES_PER_SECOND = 500L << 20;
    static final int SURVIVOR_ODDS = 5;
    static final int OLD_COLLECTIONS = 3;
    static final long TICK_NANOS = 1_000_000;
    static final int MOST_TICKS = 600_000;

    static volatile Node latest;
    static volatile boolean isDone;

    static Node tree(int depth) {
        return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1), depth);
    }

    /** Counts collections of the old generation. */
    static final class Witnesses {
        record Witness(Object[] holder, WeakReference<Object> watcher) {}

        private final Queue<Witness> waiting = new ArrayDeque<>();
        private Witness current;
        int collections = -1;

        Witnesses() {
            for (int i = 0; i < MOST_TICKS / 1000; i++) {
                Object object = new Object();
                waiting.add(new Witness(new Object[] {object}, new WeakReference<>(object)));
            }
        }

        void look() {
            if (current == null || current.watcher().refersTo(null)) {
                collections++;
                current = waiting.remove();
                current.holder()[0] = null;
            }
        }
    }

    static final class Ticker extends Thread {
        final long[] delays = new long[MOST_TICKS];
        int ticks;

        @Override
        public void run() {
            long start = System.nanoTime();
            while (!isDone && ticks < MOST_TICKS) {
                LockSupport.parkNanos(start + (ticks + 1) * TICK_NANOS - System.nanoTime());
                latest = tree(2);
                long now = System.nanoTime() - start;
                for (; ticks < MOST_TICKS && (ticks + 1) * TICK_NANOS <= now; ticks++) {
                    delays[ticks] = now - (ticks + 1) * TICK_NANOS;
                }
            }
            isDone = true;
        }

        double millisAt(double percent) {
            return delays[(int) Math.ceil(ticks * percent / 100) - 1] / 1e6;
        }
    }

    static long processorNanos() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    public static void main(String[] args) throws InterruptedException {
        long seconds = args.length > 0 ? Long.parseLong(args[0]) : 60;
        Witnesses witnesses = new Witnesses();
        Ticker ticker = new Ticker();
        Node[] live = new Node[(int) (LIVE_BYTES / TREE_BYTES)];
        Arrays.setAll(live, unused -> tree(DEPTH));
        System.gc();

        SplittableRandom random = new SplittableRandom(1);
        long processorAtStart = processorNanos(), start = System.nanoTime(), allocated = 0, millis = 0;
        ticker.start();
        for (; !isDone; millis = (System.nanoTime() - start) / 1_000_000) {
            witnesses.look();
            isDone |= millis >= seconds * 1000 && witnesses.collections >= OLD_COLLECTIONS;
            if (allocated > BYTES_PER_SECOND * millis / 1000) {
                Thread.sleep(1);
                continue;
            }
            Node tree = tree(DEPTH);
            latest = tree;
            allocated += TREE_BYTES;
            if (random.nextInt(SURVIVOR_ODDS) == 0) {
                live[random.nextInt(live.length)] = tree;
            }
        }
        ticker.join();
        double processors = (processorNanos() - processorAtStart) / 1e6 / millis;

        Arrays.sort(ticker.delays, 0, ticker.ticks);
        System.out.printf("%d s, %d MB allocated, %d collections of the old generation, %.2f processors busy%n", millis / 1000,
                allocated >> 20, witnesses.collections, processors);
        System.out.printf("delay of a tick: median %.2f ms, 99%% %.1f ms, 99.9%% %.1f ms, longest %.1f ms%n", ticker.millisAt(50),
                ticker.millisAt(99), ticker.millisAt(99.9), ticker.millisAt(100));
        long beforeFull = System.nanoTime();
        System.gc();
        System.out.printf("System.gc(): %d ms%n", (System.nanoTime() - beforeFull) / 1_000_000);
        Reference.reachabilityFence(live);
    }
}
