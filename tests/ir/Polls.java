import org.longship.ir.*;

/** Polls stay only where the time to a safepoint would have no bound without them. */
@Deterministic
class Polls {
    @DontInline
    static int callee() {
        return 1;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ENTRY_POLL)
    @FailsWith("-XX:DisablePhases=poll removal")
    static int noneInALeaf(int x) {
        return x + 1;
    }

    @Test
    @IR(counts = {IRNode.ENTRY_POLL, "1"})
    static int oneBeforeACall() {
        return callee();
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.LOOP, "> 0"}, failOn = IRNode.SAFEPOINT)
    static int noneInAShortLoop(int hash) {
        for (int i = 0; i < 100; i++) {
            hash = hash * 31 + i;
        }
        return hash;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.NUMBER_42})
    @IR(counts = {IRNode.SAFEPOINT, "1"})
    static int oneInALoopOfUnknownLength(int hash, int trips) {
        for (int i = 0; i < trips; i++) {
            hash = hash * 31 + i;
        }
        return hash;
    }
}
