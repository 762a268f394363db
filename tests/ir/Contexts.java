import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.longship.ir.*;

/** Shared code is specialized for a caller, although other callers have given its calls many targets. */
@Deterministic
@FailsWith("-XX:-UseContextProfiles")
class Contexts {
    static int[] data = new int[64];
    static IntUnaryOperator[] operators = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> -x, x -> x >> 1, x -> x & 9, x -> ~x};

    static {
        Arrays.setAll(data, i -> i * i);
        for (int round = 0; round < 20; round++) {
            for (IntUnaryOperator operator : operators) {
                sum(operator);
                Arrays.stream(data).map(operator).map(operator).filter(x -> x != 7).sum();
            }
        }
    }

    static int sum(IntUnaryOperator operator) {
        int sum = 0;
        for (int value : data) {
            sum += operator.applyAsInt(value);
        }
        return sum;
    }

    static int sumAndMore(IntUnaryOperator operator) {
        return sum(operator) + 1;
    }

    @Test
    @Warmup(3200)
    @IR(failOn = IRNode.CALL)
    static int eachCallHasItsOwnProfile() {
        return sum(operators[1]) - sumAndMore(operators[2]) * sumAndMore(operators[3]);
    }

    @Test
    @Warmup(3200)
    @IR(failOn = {IRNode.CALL_OF_METHOD, "accept", IRNode.CALL_OF_METHOD, "applyAsInt", IRNode.CALL_OF_METHOD, "copyInto"})
    static int aPipelineIsOneLoop() {
        return Arrays.stream(data).map(operators[0]).map(operators[1]).map(operators[2]).sum();
    }
}
