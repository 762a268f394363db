import org.longship.ir.*;

/** A division by a constant stays one node until macro expansion, which finds something cheaper. */
@Deterministic
@FailsWith("-XX:CompilerFuel=0")
class Division {
    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.DIV_I, "1"}, phase = CompilePhase.BEFORE_MACRO_EXPANSION)
    @IR(failOn = {IRNode.DIV, IRNode.TRAP}, counts = {IRNode.MUL_L, "1"},
            phase = {CompilePhase.AFTER_MACRO_EXPANSION, CompilePhase.FINAL_CODE})
    static int anIntByAConstant(int x) {
        return x / 7;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.DIV_L, "1"}, phase = CompilePhase.BEFORE_MACRO_EXPANSION)
    @IR(failOn = IRNode.DIV, counts = {IRNode.MUL_HI_L, "1"})
    static long aLongByAConstant(long x) {
        return x / -1_000_003;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.DIV, IRNode.MUL, IRNode.IF})
    static int byAPowerOfTwo(int x) {
        return x / 16;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.MOD_I, "1"}, phase = CompilePhase.BEFORE_MACRO_EXPANSION)
    @IR(failOn = {IRNode.MOD, IRNode.DIV})
    static int aRemainder(int x) {
        return x % 10;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.MOD_L, "1"}, failOn = IRNode.DIV_BY_ZERO_TRAP)
    @FailsWith({})
    static long aDivisorThatIsNeverZero(long x, long y) {
        return x % (y | 1);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.NUMBER_MINUS_42})
    @IR(counts = {IRNode.DIV_L, "1", IRNode.UDIV_L, "1", IRNode.UDIV_I, "1"}, failOn = IRNode.MOD)
    @FailsWith("-XX:DisablePhases=shared divisions")
    static long aRemainderFromItsQuotient(long x, long y) {
        long signed = x % y ^ x / y;
        return signed + (Long.divideUnsigned(x, y) ^ Long.remainderUnsigned(x, y)) + Integer.divideUnsigned((int) x, (int) y);
    }
}
