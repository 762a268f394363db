import java.util.concurrent.atomic.AtomicInteger;
import org.longship.ir.*;

/** Library methods that become nodes of their own. */
@Deterministic
@FailsWith("-XX:CompilerFuel=0")
class Intrinsics {
    static final AtomicInteger COUNTER = new AtomicInteger();

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.SQRT_D, "1", IRNode.ABS_D, "1"}, failOn = IRNode.CALL)
    static double squareRoot(double x) {
        return Math.sqrt(Math.abs(x));
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.ROUND_DOUBLE_MODE, "3"}, failOn = IRNode.CALL, applyIfCPUFeature = {"sse4.1", "true"})
    static double rounding(double x) {
        return Math.floor(x) + Math.ceil(x) + Math.rint(x);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.CMOVE, "2"}, failOn = {IRNode.CALL, IRNode.IF})
    static int clamping(int x, int most) {
        return Math.min(Math.max(x, -5), most);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(
            counts = {IRNode.POPCOUNT_I, "1", IRNode.COUNT_LEADING_ZEROS_I, "1", IRNode.COUNT_TRAILING_ZEROS_I, "1"},
            applyIfCPUFeatureAnd = {"popcnt", "true", "lzcnt", "true", "bmi1", "true"})
    @IR(
            counts = {IRNode.POPCOUNT_L, "1", IRNode.COUNT_LEADING_ZEROS_L, "1", IRNode.COUNT_TRAILING_ZEROS_L, "1"},
            applyIfCPUFeatureAnd = {"popcnt", "true", "lzcnt", "true", "bmi1", "true"})
    static int bitCounts(int x, long y) {
        return Integer.bitCount(x) + Integer.numberOfLeadingZeros(x) + Integer.numberOfTrailingZeros(x)
                + Long.bitCount(y) + Long.numberOfLeadingZeros(y) + Long.numberOfTrailingZeros(y);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.REVERSE_BYTES_I, "1", IRNode.REVERSE_BYTES_L, "1", IRNode.ROTATE_LEFT, "1"},
            failOn = IRNode.CALL)
    static long shuffledBits(int x, long y) {
        return Integer.reverseBytes(x) + Long.rotateRight(Long.reverseBytes(y), x);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.MUL_HI_L, "1", IRNode.UMUL_HI_L, "1"}, failOn = {IRNode.CALL, IRNode.MUL})
    static long highHalves(long x, long y) {
        return Math.multiplyHigh(x, y) ^ Math.unsignedMultiplyHigh(x, y);
    }

    @Test
    @Arguments(values = {Argument.NUMBER_42, Argument.NUMBER_MINUS_42})
    @IR(counts = {IRNode.INTRINSIC_TRAP, "1"}, failOn = {IRNode.CALL, IRNode.ALLOC_ANY})
    static int exactAddition(int x, int y) {
        return Math.addExact(x, y);
    }

    @Test
    @Arguments(values = Argument.DEFAULT)
    @IR(failOn = {IRNode.CALL, IRNode.LOAD})
    static Class<?> theClassOfAnObject(Object object) {
        return object.getClass();
    }

    @Test
    @IR(failOn = IRNode.CALL)
    static Thread theCurrentThread() {
        return Thread.currentThread();
    }

    @Test
    @IR(counts = {IRNode.ATOMIC, "1"}, failOn = {IRNode.CALL, IRNode.LOOP})
    static void anAtomicIncrement() {
        COUNTER.incrementAndGet();
    }
}
