import java.nio.ByteBuffer;
import java.util.Objects;
import org.longship.ir.*;

/** The shapes of loops, and the checks and polls that leave them. */
@Deterministic
class Loops {
    static int[] numbers = new int[300];
    static ByteBuffer buffer = ByteBuffer.allocate(300);
    static int limit = 100;
    static int stride = 2;
    static long field;

    static {
        java.util.Arrays.setAll(numbers, i -> i * i % 101);
    }

    public static void main(String[] arguments) {
        Scenario asserting = new Scenario(1, "-XX:+CheckAssertionPredicates");
        new TestFramework().addFlags("-XX:-UseSuperWord").addScenarios(new Scenario(0), asserting).start();
    }

    @DontInline
    static int opaque(int x) {
        return x;
    }

    @Test
    @IR(failOn = IRNode.RANGE_CHECK_TRAP, counts = {IRNode.PREDICATE_TRAP, "> 0"})
    @FailsWith("-XX:-UseLoopPredicate")
    static int predicatesForScaledIndices() {
        int[] array = numbers;
        int total = 0;
        for (int i = 1, end = limit; i <= end; i++) {
            total += opaque(array[2 * i + 1] + array[250 - i]);
        }
        return total;
    }

    @Test
    @IR(failOn = IRNode.RANGE_CHECK_TRAP, counts = {IRNode.PREDICATE_TRAP, "> 0"})
    static int predicatesForASecondCounter() {
        int[] array = numbers;
        int total = 0;
        for (int left = limit, at = 0, step = stride; left != 0; left--, at += step) {
            total += array[at];
        }
        return total;
    }

    @Test
    @IR(failOn = IRNode.INTRINSIC_TRAP, counts = {IRNode.PREDICATE_TRAP, "> 0"})
    @FailsWith("-XX:DisablePhases=loop predication")
    static long predicatesForLongIndices() {
        long total = 0;
        for (long i = 0, length = numbers.length; i < limit; i += 3) {
            total += Objects.checkIndex(2 * i + stride, length);
        }
        return total;
    }

    /** What is left of {@code checkIndex} is its test that the limit is not negative, before the loop. */
    @Test
    @IR(failOn = {IRNode.RANGE_CHECK_TRAP, IRNode.CALL}, counts = {IRNode.INTRINSIC_TRAP, "1"})
    static int predicatesForABuffer() {
        int total = 0;
        for (int i = 0; i < limit; i++) {
            total += buffer.get(i);
        }
        return total;
    }

    /** The pre loop and the post loop have the check; the copies in the main loop do not. */
    @Test
    @IR(counts = {IRNode.LOOP, "4", IRNode.RANGE_CHECK_TRAP, "2", IRNode.LOAD_OF_FIELD, "Loops.limit", "1"})
    @FailsWith("-XX:-RangeCheckElimination")
    static int conditionalCheckLeavesTheMainLoop() {
        int[] array = numbers;
        int total = 0;
        for (int i = 0; i < limit; i++) {
            if ((total & 3) != 0) {
                total += array[i + stride];
            }
            total++;
        }
        return total;
    }

    /** The strip loop has the only poll. */
    @Test
    @IR(counts = {IRNode.LOOP, "3", IRNode.SAFEPOINT, "1", IRNode.MUL_I, "9"})
    @FailsWith("-XX:LoopMaxUnroll=4")
    static int unrolled() {
        int total = 3;
        for (int i = 0; i < limit; i++) {
            total = total * total + i;
        }
        return total;
    }

    /** No iteration can be left for a main loop, so only the loop itself is there. */
    @Test
    @IR(counts = {IRNode.LOOP, "1"})
    static int noMainLoopForAFewTrips() {
        return squares(limit - 1 & 3);
    }

    static int squares(int trips) {
        int total = 3;
        for (int i = 0; i < trips; i++) {
            total = total * total + i;
        }
        return total;
    }

    @Test
    @IR(failOn = {IRNode.LOOP, IRNode.ALLOC_ANY})
    @FailsWith("-XX:LoopUnrollLimit=0")
    static int unrolledFully() {
        int[] scratch = new int[4];
        for (int i = 0; i < scratch.length; i++) {
            scratch[i] = limit * i;
        }
        return scratch[1] + scratch[3];
    }

    @Test
    @IR(failOn = IRNode.LOOP)
    @FailsWith("-XX:DisablePhases=loop shaping")
    static void loopOfNoUseGoes() {
        int count = limit;
        double roots = 0;
        for (int i = 0; i < count; i++) {
            roots += Math.sqrt(i);
        }
    }

    static int[] sums = new int[300];

    /** The main loop's first copy has a load, and so has the post loop. */
    @Test
    @IR(counts = {IRNode.LOAD_I, "2", IRNode.STORE_I, "9"})
    static void storedElementStaysInARegister() {
        int[] array = sums;
        for (int i = 1; i < array.length; i++) {
            array[i] = array[i - 1] * 3 + i;
        }
    }

    @Test
    @IR(failOn = IRNode.LOOP)
    @FailsWith("-XX:DisablePhases=loop shaping")
    static long emptyLoopGoes() {
        long other = 5;
        for (int i = 0; i < limit; i++) {
            other += 7;
        }
        return other;
    }

    @Test
    @Arguments(values = Argument.BOOLEAN_TOGGLE_FIRST_TRUE)
    @IR(counts = {IRNode.LOOP, "2", IRNode.CALL, "2"})
    @FailsWith("-XX:-LoopUnswitching")
    static int unswitched(boolean adds) {
        int total = 1;
        for (int i = 0; i < 100; i++) {
            total = opaque(adds ? total + i : total ^ i);
        }
        return total;
    }

    @Test
    @Arguments(values = Argument.BOOLEAN_TOGGLE_FIRST_TRUE)
    @IR(counts = {IRNode.LOOP, "1", IRNode.CALL, "2"})
    @FailsWith("-XX:DisablePhases=loop shaping")
    static int peeled(boolean stops) {
        int total = 1;
        do {
            total = opaque(total + 1);
        } while (!stops && total < 100);
        return total;
    }

    /** One store starts it, one follows the main loop and one is in the post loop. */
    @Test
    @IR(counts = {IRNode.STORE_OF_FIELD, "Loops.field", "3"}, failOn = {IRNode.LOAD_OF_FIELD, "Loops.field"})
    static long fieldStaysInARegister() {
        field = 3;
        for (int i = 0; i < limit; i++) {
            field = field * field + i;
        }
        return field;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.MIN_F, "1", IRNode.MAX_F, "1", IRNode.MIN_D, "1", IRNode.MAX_D, "1"}, failOn = IRNode.IF)
    static double extremesHaveNoBranches(float a, float b) {
        return Math.max(Math.min(Math.max(a, b) - Math.min(a, b), 1e9), -0.0);
    }
}
