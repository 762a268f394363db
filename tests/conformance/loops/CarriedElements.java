// Loops that read what the iteration before has stored, loops whose work is of no use, and short arrays of arrays.
// run:
// run: -Xbatch

import java.util.Arrays;

public class CarriedElements {
    static void prefix(int[] a, int[] b, int end) {
        for (int i = 1; i < end; i++) a[i] = a[i - 1] + b[i];
    }

    static void downwards(byte[] a, int add) {
        for (int i = a.length - 3; i >= 0; i -= 2) a[i] = (byte) (a[i + 2] / 2 + add);
    }

    static long readAfterStore(char[] a) {
        long sum = 0;
        for (int i = 1; i < a.length; i++) {
            a[i] = (char) (sum * 31 - i);
            sum += a[i - 1];
        }
        return sum;
    }

    static void twoStores(double[] a, double[] b) {
        for (int i = 1; i < a.length; i++) {
            a[i] = a[i - 1] * 0.5 + 1;
            b[i] = i;
        }
    }

    static void sometimes(int[] a) {
        for (int i = 1; i < a.length; i++) {
            int before = a[i - 1];
            if ((before & 3) != 0) a[i] = before * 5 + i;
        }
    }

    static int unused(int count, boolean isWanted) {
        double roots = 0;
        int i = 0;
        for (; i < count; i++) roots += Math.sqrt(i);
        long squares = 0;
        for (int j = 0; j < count; j++) squares = squares * 3 + j;
        return isWanted ? i + (int) squares : i;
    }

    static int table(int columns) {
        try {
            long[][] rows = new long[3][columns];
            Object[][][] partial = new Object[2][columns][];
            rows[1][columns - 1] = 7;
            return Arrays.deepHashCode(rows) + partial[1].length + (partial[0] == partial[1] ? 1 : 0);
        } catch (NegativeArraySizeException | ArrayIndexOutOfBoundsException e) {
            return e.getMessage().hashCode();
        }
    }

    public static void main(String[] args) {
        long[] sums = new long[7];
        for (int round = 0; round < 6000; round++) {
            int size = 1 + round % 131;
            int[] ints = new int[size], others = new int[size];
            Arrays.setAll(ints, i -> i * 7 + 1);
            Arrays.fill(others, round);
            try {
                prefix(ints, round % 3 == 0 ? ints : others, round == 5990 ? size + 1 : size);
            } catch (ArrayIndexOutOfBoundsException e) {
                sums[0]++;
            }
            sums[0] += Arrays.hashCode(ints);
            byte[] bytes = new byte[size];
            downwards(bytes, round);
            sums[1] += Arrays.hashCode(bytes);
            sums[2] += readAfterStore(new char[size]);
            double[] doubles = new double[size];
            twoStores(doubles, round % 2 == 0 ? doubles : new double[size]);
            sums[3] += Arrays.hashCode(doubles);
            sometimes(ints);
            sums[4] += Arrays.hashCode(ints);
            sums[5] += unused(size - 5, round > 5900);
            sums[6] += table(round > 5000 ? size - 3 : size);
        }
        System.out.println(Arrays.toString(sums));
    }
}
