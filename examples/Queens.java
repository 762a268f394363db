/** Counts the ways to place N queens on an N by N board so that none attacks another. N is 13 unless given. */
public class Queens {
    /** Each mask has a bit for every square of the current row that an earlier queen attacks in that direction. */
    static long count(int board, int columns, int rising, int falling) {
        if (columns == board) return 1;
        long solutions = 0;
        for (int free = board & ~(columns | rising | falling); free != 0; free &= free - 1) {
            int queen = free & -free;
            solutions += count(board, columns | queen, (rising | queen) << 1, (falling | queen) >>> 1);
        }
        return solutions;
    }

    public static void main(String[] args) {
        int largest = args.length > 0 ? Integer.parseInt(args[0]) : 13;
        System.out.println("Running on " + System.getProperty("java.vm.name"));
        for (int n = 4; n <= largest; n++) {
            long start = System.nanoTime();
            long solutions = count((1 << n) - 1, 0, 0, 0);
            long millis = (System.nanoTime() - start) / 1_000_000;
            System.out.println(n + " queens: " + solutions + " solutions in " + millis + " ms");
        }
    }
}
