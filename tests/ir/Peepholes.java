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
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.SUB_I, "1"}, failOn = IRNode.ADD)
    static int differencesChain(int x, int y, int z) {
        return (x - y) + (y - z);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.SUB_I, "1"}, failOn = IRNode.ADD)
    static int aCommonTermCancels(int x, int y, int z) {
        return (x + y) - (z + x);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = IRNode.SUB)
    static int aDifferenceIsTakenBack(int x, int y) {
        return x - (x - y);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.NEG_I, "1"}, failOn = {IRNode.ADD, IRNode.SUB})
    static int aSumIsTakenBack(int x, int y) {
        return x - (y + x);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = IRNode.NEG)
    static int aNegatedDifferenceTurnsRound(int x, int y) {
        return -(x - y);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = {IRNode.NEG, IRNode.SUB})
    static int negationsCancel(int x, int y, int z) {
        return -x * -y - -z;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.SUB_I, "1"}, failOn = IRNode.ADD)
    static int constantsMeetAcrossADifference(int x) {
        return 9 - (x + 4) + 20;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.NEG_I, "1"}, failOn = {IRNode.ADD, IRNode.XOR})
    static int aComplementAndOneIsANegation(int x) {
        return ~x + 1;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = {IRNode.AND, IRNode.OR})
    static int masksAbsorbEachOther(int x, int y, int z) {
        return ((x | y) & x) + (z & y | z);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = {IRNode.LSHIFT, IRNode.RSHIFT, IRNode.URSHIFT})
    static int oppositeShiftsAreMasks(int x, int y, int z) {
        return (x << 5 >>> 5) + (y >> 3 << 3) + (z << 24 >> 24);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.CMP_U, "1"})
    @FailsWith("-XX:-Inline")
    static boolean anUnsignedComparison(int x, int y) {
        return Integer.compareUnsigned(x, y) < 0;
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
