import org.longship.ir.*;

/** Bets on the profile: what has never happened is a trap, and a bet that has been lost is not made again. */
class Speculation {
    static int rare;

    @Test
    @Arguments(values = Argument.FALSE)
    @IR(counts = {IRNode.UNSTABLE_IF_TRAP, "1"}, failOn = IRNode.STORE)
    @FailsWith("-DWarmup=0")
    static void aBranchThatWasNeverTaken(boolean isRare) {
        if (isRare) {
            rare = 1;
        }
    }

    @Test
    @Arguments(values = Argument.BOOLEAN_TOGGLE_FIRST_TRUE)
    @IR(counts = {IRNode.STORE_OF_FIELD, "rare", "1"}, failOn = IRNode.TRAP)
    static void aBranchThatWasTaken(boolean isRare) {
        if (isRare) {
            rare = 1;
        }
    }

    @Test
    @Warmup(0)
    @Arguments(values = {Argument.FALSE, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.MUL_I, "1"}, failOn = IRNode.TRAP)
    static int withoutAProfileNothingIsPruned(boolean isRare, int x) {
        return isRare ? x * x : 0;
    }

    @Test
    @IR(counts = {IRNode.SWITCH, "1", IRNode.UNSTABLE_IF_TRAP, "1"}, failOn = IRNode.MUL)
    static int aCaseThatWasNeverTaken(int key) {
        return switch (key) {
            case 0 -> 17;
            case 1 -> 4;
            case 2 -> 23;
            case 3 -> 5;
            case 4 -> 41_000;
            case 5 -> key * rare;
            default -> -1;
        };
    }

    @Run(test = "aCaseThatWasNeverTaken")
    static void takeFiveCases(RunInfo info) {
        aCaseThatWasNeverTaken(RunInfo.getRandom().nextInt(5));
        if (!info.isWarmUp()) {
            TestFramework.assertCompiled(info.getTest());
            expect(-1, aCaseThatWasNeverTaken(9));
            TestFramework.assertNotCompiled(info.getTest());
        }
    }

    @Test
    @IR(failOn = IRNode.TRAP, counts = {IRNode.MUL_I, "1"})
    static int aLostBet(int x) {
        return x > 0 ? x * x : 0;
    }

    @Run(test = "aLostBet", mode = RunMode.STANDALONE)
    static void loseTheBet(RunInfo info) {
        for (int i = 0; i < 100; i++) {
            aLostBet(-i);
        }
        TestFramework.compile(info.getTest(), CompLevel.ANY);
        TestFramework.assertCompiled(info.getTest());
        expect(9, aLostBet(3));
        TestFramework.assertNotCompiled(info.getTest());
    }

    @Test
    @IR(counts = {IRNode.NULL_CHECK_TRAP, "1", IRNode.RANGE_CHECK_TRAP, "1", IRNode.DIV_BY_ZERO_TRAP, "1"},
            failOn = IRNode.ALLOC_ANY)
    static int checksThatNeverFailed(int[] values, int index) {
        return 100 / values[index];
    }

    @Test
    @IR(failOn = IRNode.RANGE_CHECK_TRAP, counts = {IRNode.ALLOC_ANY, "1"})
    static int aCheckThatHasFailed(int[] values, int index) {
        try {
            return values[index];
        } catch (ArrayIndexOutOfBoundsException e) {
            caught = e;
            return -1;
        }
    }

    static RuntimeException caught;

    static int quotient(Object[] values, int index) {
        return 100 / (Integer) values[index];
    }

    @Test
    @IR(failOn = IRNode.ALLOC_ANY)
    static int exceptionsThatNobodyLooksAt(Object[] values, int index) {
        try {
            return quotient(values, index);
        } catch (NullPointerException | ClassCastException e) {
            return -2;
        } catch (RuntimeException e) {
            return -1;
        }
    }

    @Run(test = "exceptionsThatNobodyLooksAt")
    static void ignoredExceptions() {
        Object[] values = {5, null, "five", 0};
        int[] expected = {20, -2, -2, -1, -1};
        for (int index = 0; index < expected.length; index++) {
            expect(expected[index], exceptionsThatNobodyLooksAt(values, index));
        }
    }

    @Run(test = {"checksThatNeverFailed", "aCheckThatHasFailed"})
    static void index() {
        int[] values = {5};
        expect(20, checksThatNeverFailed(values, 0));
        expect(5, aCheckThatHasFailed(values, 0));
        expect(-1, aCheckThatHasFailed(values, 1));
    }

    static final Object[] TEXTS = {"one", "two", null};

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CLASS_CHECK_TRAP, "1"}, failOn = {IRNode.SUBTYPE_CHECK, IRNode.DYNAMIC_CALL})
    @FailsWith("-XX:-TypeProfileCasts")
    static boolean aTypeTestThatSawOneClassAndNull(int which) {
        return TEXTS[Math.floorMod(which, 3)] instanceof CharSequence;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.SUBTYPE_CHECK)
    @FailsWith("-XX:-TypeProfileCasts")
    static Object anArrayStoreThatSawOneClass(int which) {
        Object[] sequences = new CharSequence[1];
        sequences[0] = TEXTS[which & 1];
        return sequences;
    }

    @Test
    @Arguments(values = Argument.FALSE)
    @IR(failOn = IRNode.STORE)
    @FailsWith("-XX:PerMethodTrapLimit=0")
    static void noBetPastTheLimit(boolean isRare) {
        if (isRare) {
            rare = 2;
        }
    }

    static void expect(int expected, int actual) {
        if (actual != expected) {
            throw new AssertionError(actual + " is not " + expected);
        }
    }
}
