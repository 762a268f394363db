import org.longship.ir.*;

/** What can be proved only by assuming it first, around a loop. */
@Deterministic
@FailsWith("-XX:DisablePhases=constant propagation")
class ConstantPropagation {
    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = IRNode.MUL, phase = {CompilePhase.CCP1, CompilePhase.DEFAULT})
    @IR(counts = {IRNode.MUL_I, "1"}, phase = CompilePhase.AFTER_PARSING)
    static int aValueThatNeverChanges(int trips) {
        int value = 1;
        for (int i = 0; i < trips; i++) {
            value *= value;
        }
        return value;
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = IRNode.XOR)
    static int aBranchThatOnlyItselfCouldEnable(int trips) {
        int flag = 0;
        int sum = 0;
        for (int i = 0; i < trips; i++) {
            sum += i ^ flag;
            flag = flag << 1;
        }
        return sum;
    }
}
