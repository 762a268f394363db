import java.util.concurrent.TimeUnit;
import org.longship.ir.*;

/** Switches that only choose among constants. */
@Deterministic
@FailsWith("-XX:DisablePhases=case values")
class CaseValues {
    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.SWITCH, IRNode.PHI})
    static int evenlySpaced(int key) {
        return switch (key & 7) {
            case 0 -> 10;
            case 1 -> 13;
            case 2 -> 16;
            case 3 -> 19;
            case 4 -> 22;
            case 5 -> 25;
            case 6 -> 28;
            case 7 -> 31;
            default -> throw new AssertionError();
        };
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.SWITCH, counts = {IRNode.URSHIFT_L, "1"})
    static int daysOfAMonth(int key) {
        return switch (key & 15) {
            case 1, 3, 5, 7, 8, 10, 12 -> 31;
            case 4, 6, 9, 11 -> 30;
            case 2 -> 28;
            default -> -1;
        };
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.URSHIFT_L, "1"})
    static long aFewTests(int key) {
        return switch (key & 3) {
            case 1 -> -500;
            case 2 -> 77;
            case 3 -> 1000;
            default -> key;
        };
    }

    @Test
    @IR(failOn = {IRNode.LOAD, IRNode.IF})
    @FailsWith({})
    static int ofAConstantOfAnEnum() {
        return switch (TimeUnit.HOURS) {
            case DAYS -> 1;
            case HOURS -> 24;
            default -> 0;
        };
    }
}
