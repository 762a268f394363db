// Trap: the vector sort has a network for each few vectors, a partition with a ragged start, and cases for sorted input and for equal
// elements. It must touch only its range, and lose no element when it makes way for a safepoint.
// run: -Xbatch
// run: -Xbatch -XX:UseAVX=2
import java.util.Arrays;
import java.util.Random;

public class SortKernels {
    static final Random RANDOM = new Random(16);
    static final long[] EXTREMES = {Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE, 0, -1};
    static final double[] SPECIALS = {Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, -Double.MIN_VALUE,
        Float.MIN_VALUE, -Float.MAX_VALUE};
    static final int STYLES = 8;

    static volatile boolean isOver;

    static long element(int style, int index, int size) {
        return switch (style) {
            case 0 -> RANDOM.nextLong();
            case 1 -> RANDOM.nextInt(5) - 2;
            case 2 -> index - 40;
            case 3 -> (40 - index) / 2;
            case 4 -> Math.min(index, size - index);
            case 5 -> EXTREMES[RANDOM.nextInt(EXTREMES.length)];
            case 6 -> index == size - 4 ? -1 : index;
            default -> RANDOM.nextInt(20) == 0 ? RANDOM.nextLong() : Long.MAX_VALUE >> size % 2 * 32;
        };
    }

    static long sorted(int style, int size) {
        int from = RANDOM.nextInt(4);
        int to = from + size;
        int[] ints = new int[to + 2];
        long[] longs = new long[ints.length];
        float[] floats = new float[ints.length];
        double[] doubles = new double[ints.length];
        for (int i = 0; i < ints.length; i++) {
            longs[i] = element(style, i, size);
            ints[i] = (int) longs[i];
            doubles[i] = style == 5 ? SPECIALS[RANDOM.nextInt(SPECIALS.length)] : longs[i] / 3.0;
            floats[i] = (float) doubles[i];
        }
        Arrays.sort(ints, from, to);
        Arrays.sort(longs, from, to);
        Arrays.sort(floats, from, to);
        Arrays.sort(doubles, from, to);
        return Arrays.deepHashCode(new Object[] {ints, longs, floats, doubles});
    }

    public static void main(String[] args) throws InterruptedException {
        for (int style = 0; style < STYLES; style++) {
            long sum = 0;
            for (int size = 0; size < 40_000; size += size < 420 ? 1 : size) sum = sum * 31 + sorted(style, size);
            System.out.println("style " + style + " " + sum);
        }
        System.out.println("long and sorted " + sorted(2, 1_100_000));
        int[] shared = RANDOM.ints(100_000).toArray();
        Arrays.parallelSort(shared);
        System.out.println("parallel " + Arrays.hashCode(shared));

        Thread stopper = Thread.ofPlatform().start(() -> {
            while (!isOver) Thread.getAllStackTraces();
        });
        System.out.println("among safepoints " + sorted(0, 200_000) + " " + sorted(1, 200_000));
        isOver = true;
        stopper.join();
    }
}
