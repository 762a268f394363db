import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/**
 * The collector's pauses with 2 GB of small objects live. The program allocates at a fixed rate, so that every VM has the
 * same work. One tree in fifty replaces a live one, and the rest die young. The argument is the seconds to measure.
 * A run may be too short to need a full collection, so one is timed at its end.
 */
public class Pauses {
    /** 24 bytes, with compressed references. */
    record Node(Node left, Node right, int value) {}

    static final int DEPTH = 7;
    static final int TREE_BYTES = 24 * ((1 << DEPTH) - 1);
    static final long LIVE_BYTES = 2L << 30;
    static final long BYTES_PER_SECOND = 500L << 20;
    static final int SURVIVOR_ODDS = 50;

    static volatile Node latest;

    static Node tree(int depth) {
        return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1), depth);
    }

    static List<Long> recordPauses() {
        List<Long> pauses = new CopyOnWriteArrayList<>();
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector).addNotificationListener((notification, unused) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
                pauses.add(info.getGcInfo().getDuration());
            }, null, null);
        }
        return pauses;
    }

    static long percentile(List<Long> sorted, int percent) {
        return sorted.get(Math.ceilDiv(sorted.size() * percent, 100) - 1);
    }

    public static void main(String[] args) throws InterruptedException {
        long seconds = args.length > 0 ? Long.parseLong(args[0]) : 60;
        Node[] live = new Node[(int) (LIVE_BYTES / TREE_BYTES)];
        for (int i = 0; i < live.length; i++) {
            live[i] = tree(DEPTH);
        }
        System.gc();

        List<Long> pauses = recordPauses();
        SplittableRandom random = new SplittableRandom(1);
        long start = System.nanoTime();
        long allocated = 0;
        for (long millis = 0; millis < seconds * 1000; millis = (System.nanoTime() - start) / 1_000_000) {
            if (allocated > BYTES_PER_SECOND * millis / 1000) {
                Thread.sleep(1);
                continue;
            }
            latest = tree(DEPTH);
            allocated += TREE_BYTES;
            if (random.nextInt(SURVIVOR_ODDS) == 0) {
                live[random.nextInt(live.length)] = latest;
            }
        }

        List<Long> sorted = new ArrayList<>(pauses);
        sorted.sort(null);
        System.out.printf("%d MB allocated, %d pauses: median %d ms, 99th percentile %d ms, longest %d ms%n", allocated >> 20,
                sorted.size(), percentile(sorted, 50), percentile(sorted, 99), sorted.getLast());

        long beforeFull = System.nanoTime();
        System.gc();
        System.out.printf("System.gc(): %d ms%n", (System.nanoTime() - beforeFull) / 1_000_000);
        Reference.reachabilityFence(live);
    }
}
