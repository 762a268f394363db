/** Three programs that each hide one cause of slowness. The test finds their lines by the comments. */
public class Slow {
    record Point(int x, int y) {}

    interface Step {
        int apply(int x);
    }

    static final Step[] STEPS = {
        x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7, x -> x | 2, x -> x >> 1, x -> x << 1, x -> ~x, x -> -x, x -> x & 99,
        x -> x + 2, x -> x * 5, x -> x ^ 6, x -> x - 8, x -> x | 4, x -> x >> 2, x -> x << 2, x -> x, x -> 1 - x, x -> x & 77
    };
    static final Point[] RECENT = new Point[64];
    static final int[] CELLS = new int[1000];

    static int allocation(int seed) {
        for (int i = 0; i < 1000; i++) {
            RECENT[i & 63] = new Point(i, seed); // allocation
        }
        return seed + 1;
    }

    static int call(int seed) {
        for (Step step : STEPS) {
            seed = step.apply(seed); // call
        }
        return seed;
    }

    static int loop(int seed) {
        for (int i = 1; i < CELLS.length; i++) { // loop
            CELLS[i] = CELLS[i - 1] * seed + i;
        }
        return seed + CELLS[999];
    }

    public static void main(String[] arguments) {
        int kind = java.util.List.of("allocation", "call", "loop").indexOf(arguments[0]);
        var clock = java.lang.management.ManagementFactory.getThreadMXBean();
        int seed = 1;
        for (long end = clock.getCurrentThreadCpuTime() + 1_000_000_000L; clock.getCurrentThreadCpuTime() < end; ) {
            for (int round = 0; round < 2000; round++) {
                seed = kind == 0 ? allocation(seed) : kind == 1 ? call(seed) : loop(seed);
            }
        }
        System.out.println("<done>");
        System.exit(3);
    }
}
