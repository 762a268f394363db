import org.longship.ir.*;

/** Checks that an earlier test has decided, or that need be made only once for a loop. */
@Deterministic
@FailsWith("-XX:DisablePhases=dominated tests")
class RedundantChecks {
    static class Counter {
        int step = 3;
    }

    @Setup
    static Object[] arrayAndIndex(SetupInfo info) {
        return new Object[] {new int[] {3, 1, 4, 1, 5}, info.invocationCounter() % 5};
    }

    @Test
    @Arguments(setup = "arrayAndIndex")
    @IR(counts = {IRNode.RANGE_CHECK_TRAP, "1", IRNode.CMP_U, "1", IRNode.NULL_CHECK_TRAP, "1"})
    static int theSameElementTwice(int[] values, int index) {
        return values[index] * values[index];
    }

    @Test
    @Arguments(setup = "arrayAndIndex")
    @IR(counts = {IRNode.RANGE_CHECK_TRAP, "1"})
    static int aLowerIndexAfterAHigherOne(int[] values, int unused) {
        return values[3] + values[1];
    }

    @Test
    @Arguments(setup = "arrayAndIndex")
    @IR(failOn = {IRNode.RANGE_CHECK_TRAP, IRNode.PREDICATE_TRAP}, counts = {IRNode.LOOP, "> 0"})
    static int aLoopUpToTheLength(int[] values, int sum) {
        for (int i = 0; i < values.length; i++) {
            sum += values[i];
        }
        return sum;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CMP_I, "1"})
    static int aWeakerTestInsideAStrongerOne(int x) {
        if (x > 10) {
            return x > 5 ? x * x : 1;
        }
        return 0;
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.NUMBER_42})
    @IR(counts = {IRNode.NULL_CHECK_TRAP, "1"})
    @FailsWith("-XX:DisablePhases=invariant guards")
    static int aNullCheckBeforeALoopServesWhatFollowsIt(Counter counter, int trips) {
        int sum = 0;
        for (int i = 0; i < trips; i++) {
            sum += counter.step;
        }
        return sum + counter.step;
    }

    @Test
    @Arguments(setup = "arrayAndIndex")
    @IR(counts = {IRNode.RANGE_CHECK_TRAP, "1", IRNode.LOAD_I, "1"})
    @FailsWith("-XX:DisablePhases=invariant guards")
    static int anInvariantElementIsLoadedBeforeTheLoop(int[] values, int index) {
        int sum = 0;
        for (int i = 0; i < index + 20; i++) {
            sum = 31 * sum + values[index];
        }
        return sum + values[index];
    }

    @Test
    @Arguments(setup = "arrayAndIndex")
    @IR(counts = {IRNode.RANGE_CHECK_TRAP, "2"})
    @FailsWith("-XX:DisablePhases=range check widening")
    static int neighboursNeedTwoChecks(int[] values, int index) {
        int i = index / 3 + 1;
        return values[i] + values[i - 1] + values[i + 1] + values[i + 2];
    }
}
