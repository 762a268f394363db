/** A loop that becomes vectors, one that cannot, and an object that escapes. The test knows their lines. */
public class Remarks {
    static Object kept;

    static void work(int[] from, int[] to) {
        for (int i = 0; i < to.length; i++) {
            to[i] = from[i] + 1;
        }
        for (int i = 0; i < to.length; i++) {
            to[i] /= from[i] + 1;
        }
        int[] box = {to[0]};
        kept = box;
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 20_000; round++) {
            work(new int[100], new int[100]);
        }
    }
}
