import org.longship.ir.*;

/** Branches that only choose between values. */
@Deterministic
@FailsWith("-XX:DisablePhases=selects")
class Selects {
    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.CMOVE_I, "1", IRNode.CMP_I, "1"}, failOn = {IRNode.IF, IRNode.PHI})
    static int anUnpredictableChoice(int x, int y) {
        return x < y ? x + 1 : y;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.CMOVE_L, "1", IRNode.CMP_I, "1"}, failOn = {IRNode.IF, IRNode.CMOVE_I, IRNode.CMP_L})
    static long ofLongsByAnInt(int key, long x, long y) {
        return key < 0 ? x : y;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CMOVE_P, "1", IRNode.CMP_L, "1"}, failOn = IRNode.IF)
    static String ofReferences(long key) {
        return key < 0 ? "negative" : "not negative";
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.IF, "1", IRNode.PHI, "1"}, failOn = IRNode.CMOVE)
    @FailsWith({})
    static int notAPredictableOne(int x, int y) {
        return (x & 31) == 0 ? y : x;
    }
}
