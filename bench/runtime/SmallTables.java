// Leans on: two-row tables that are made for each query, and running sums that read the element just stored.

public class SmallTables {
    /** The heaviest window of a width, by the sums of the gains and of the losses up to each day. */
    static int heaviest(int[] gains, int[] losses, int days, int width) {
        int[][] sums = new int[2][days + 1];
        int[] up = sums[0], down = sums[1];
        for (int day = 0; day < days; day++) up[day + 1] = up[day] + gains[day];
        for (int day = 0; day < days; day++) down[day + 1] = down[day] + losses[day];
        int best = Integer.MIN_VALUE;
        for (int end = width; end <= days; end++) {
            best = Math.max(best, up[end] - up[end - width] - down[end] + down[end - width]);
        }
        return best;
    }

    static long answer(int[] gains, int[] losses, int queries) {
        Bench.Rng rng = new Bench.Rng(11);
        long sum = 0;
        for (int i = 0; i < queries; i++) {
            int days = i % 8 == 0 ? gains.length : 8 + rng.nextInt(40);
            sum = Bench.mix(sum, heaviest(gains, losses, days, 1 + rng.nextInt(7)));
        }
        return sum;
    }

    public static void main(String[] args) {
        Bench.Rng rng = new Bench.Rng(10);
        int[] gains = new int[730], losses = new int[730];
        for (int day = 0; day < gains.length; day++) {
            gains[day] = rng.nextInt(100);
            losses[day] = rng.nextInt(100);
        }
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(answer(gains, losses, Bench.opaque(10_000)));
    }
}
