import org.longship.ir.*;

/** Shared code has seen many classes, but each of its callers passes or gets only one. */
class SpeculativeTypes {
    public static void main(String[] arguments) {
        new TestFramework()
                .addScenarios(
                        new Scenario(0, "-XX:TypeProfileLevel=222"),
                        new Scenario(1, "-XX:TypeProfileLevel=0"),
                        new Scenario(2, "-XX:TypeProfileLevel=222", "-XX:PerMethodSpecTrapLimit=0"))
                .start();
    }

    interface Sized {
        int size();
    }

    static final Sized[] ALL = {() -> 0, () -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> 6, () -> 7};

    static int twice(Sized sized) {
        return sized.size() + sized.size();
    }

    @DontInline
    static Sized last() {
        return ALL[7];
    }

    @Test
    @IR(
            counts = {IRNode.SPECULATE_CLASS_CHECK_TRAP, "2"},
            failOn = IRNode.DYNAMIC_CALL,
            applyIfAnd = {"TypeProfileLevel", "222", "PerMethodSpecTrapLimit", "> 0"})
    @IR(
            counts = {IRNode.DYNAMIC_CALL, "4"},
            failOn = IRNode.SPECULATE_CLASS_CHECK_TRAP,
            applyIfOr = {"TypeProfileLevel", "0", "PerMethodSpecTrapLimit", "0"})
    static int eachValueIsCheckedOnce(Sized parameter) {
        return twice(parameter) + twice(last());
    }

    @Run(test = "eachValueIsCheckedOnce")
    static void pollute(RunInfo info) {
        for (Sized sized : ALL) {
            twice(sized);
        }
        int expected = info.isWarmUp() ? 26 : 16;
        if (eachValueIsCheckedOnce(ALL[info.isWarmUp() ? 6 : 1]) != expected) {
            throw new AssertionError("a lost bet gave the wrong result");
        }
    }
}
