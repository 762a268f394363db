/** Prints how many calls fit on the main thread's stack. */
public class Depth {
    static int depth;

    static void dive() {
        depth++;
        dive();
    }

    public static void main(String[] args) {
        try {
            dive();
        } catch (StackOverflowError expected) {
            System.out.println(depth);
        }
    }
}
