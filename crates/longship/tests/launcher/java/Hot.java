/** Calls two small methods often enough for both to be optimized. */
public class Hot {
    static int mix(int x) {
        return x * 31 + (x >>> 7);
    }

    static int fold(int x) {
        return x ^ (x >>> 16);
    }

    public static void main(String[] args) {
        int state = 1;
        for (int i = 0; i < 1_000_000; i++) state = fold(mix(state + i));
        System.out.println(state);
    }
}
