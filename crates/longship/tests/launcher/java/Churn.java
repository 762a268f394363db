/** Makes 200 MB of garbage, asks for a collection and prints the heap's limit. */
public class Churn {
    static volatile byte[] latest;

    public static void main(String[] args) {
        for (int i = 0; i < 200_000; i++) latest = new byte[1000];
        System.gc();
        System.out.println(Runtime.getRuntime().maxMemory());
    }
}
