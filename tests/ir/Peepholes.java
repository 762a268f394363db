import org.longship.ir.*;

/** Algebraic identities, and value numbering. */
@Deterministic
@FailsWith("-XX:CompilerFuel=0")
class Peepholes {
    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.ADD_I, "1"}, failOn = IRNode.SUB)
    static int constantsAreCombined(int x) {
        return x + 3 + 4 - 5;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = {IRNode.ADD, IRNode.SUB})
    static long aSubtractionUndoesAnAddition(long x, long y) {
        return x + y - y;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = IRNode.XOR)
    static int aSecondXorUndoesTheFirst(int x, int y) {
        return x ^ y ^ y;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.LSHIFT_L, "1"}, failOn = IRNode.MUL)
    static long aPowerOfTwoIsAShift(long x) {
        return x * 64;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.RSHIFT_I, "1"})
    static int shiftsAreCombined(int x) {
        return x >> 3 >> 4;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.ROTATE_LEFT, "1"}, failOn = {IRNode.OR, IRNode.LSHIFT, IRNode.URSHIFT})
    static int twoShiftsAreARotation(int x) {
        return x << 5 | x >>> 27;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.URSHIFT_I, "1"}, failOn = IRNode.AND)
    static int aMaskOfKnownZerosGoes(int x) {
        return x >>> 24 & 0xff;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.LSHIFT_I, "1"}, failOn = IRNode.AND)
    static int aShiftMasksItsOwnCount(int x, int count) {
        return x << (count & 31);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.NEG)
    static double twoNegationsCancel(double x) {
        return -(-x);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.MUL_D, "1"}, failOn = IRNode.DIV)
    static double anExactReciprocalReplacesADivision(double x) {
        return x / 8;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.DIV_D, "1"})
    @FailsWith({})
    static double anInexactOneDoesNot(double x) {
        return x / 10;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.CONV_I2L, IRNode.CONV_L2I})
    static int wideningAndNarrowingCancel(int x) {
        long wide = x;
        return (int) wide;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.MUL_I, "1"})
    @FailsWith({})
    static int bothOrdersOfOperandsAreOneValue(int x, int y) {
        return x * y + (y * x >> 1);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.SUB_L, "1"})
    @FailsWith({})
    static long aRepeatedExpressionIsOneValue(long x, long y) {
        return (x - y) * (x - y);
    }
}
