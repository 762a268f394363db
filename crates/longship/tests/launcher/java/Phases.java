import java.nio.file.Files;
import java.nio.file.Path;

/** Changes what it does without a failed speculation, and goes on until the compiler's log says that it has inlined the second argument. */
public class Phases {
    interface Step {
        int apply(int x);
    }

    static final class Late implements Step {
        @Override
        public int apply(int x) {
            return x * 31;
        }
    }

    static final Step[] EARLY = {x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4, x -> x + 5, x -> x + 6, x -> x + 7, x -> x + 8};
    static int total;

    static int dispatches(Step[] steps) {
        int x = 0;
        for (int i = 0; i < 64; i++) x = steps[i % steps.length].apply(x);
        return x;
    }

    static int seldom(int x) {
        return Integer.toString(x & 7).length() + (x ^ x >>> 3) * (x ^ x >>> 5) * (x ^ x >>> 7) * (x ^ x >>> 9) % 1000;
    }

    static int branches(int x, boolean takesTheRarePath) {
        return takesTheRarePath ? seldom(x) : x;
    }

    static boolean isInlined(String callee) throws Exception {
        for (String line : Files.readAllLines(Path.of("jit.log"))) {
            if (line.contains("\"target\":\"" + callee) && line.contains("\"done\":true")) return true;
        }
        return false;
    }

    public static void main(String[] arguments) throws Exception {
        boolean isAboutReceivers = arguments[0].equals("receivers");
        Step[] late = {new Late()};
        long deadline = System.nanoTime() + 120_000_000_000L;
        for (int round = 0; !isInlined(arguments[1]); round++) {
            if (System.nanoTime() > deadline) throw new AssertionError(arguments[1] + " is still called");
            boolean hasChanged = round >= 2;
            for (int i = 0; i < 500_000; i++) {
                total += isAboutReceivers ? dispatches(hasChanged ? late : EARLY) : branches(i, hasChanged || i % 1000 == 0);
            }
        }
    }
}
