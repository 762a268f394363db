import org.longship.ir.*;

/** Every way for a well-formed test to fail, beside one that passes. */
class Failing {
    record Pair(int a, int b) {}

    static int calls;
    static Object escaped;

    @Test
    @IR(failOn = IRNode.CALL)
    @IR(failOn = IRNode.ALLOC, counts = {IRNode.STORE_OF_FIELD, "escaped", "> 1"})
    static void breaksARule() {
        escaped = new Pair(1, 2);
    }

    @Test
    @Deterministic
    @Warmup(10)
    @Arguments(values = Argument.NUMBER_42)
    static int changesItsResult(int x) {
        return x + calls++;
    }

    @Test
    static int isChecked() {
        return 3;
    }

    @Check(test = "isChecked", when = CheckAt.COMPILED)
    static void check(int result, TestInfo info) {
        throw new AssertionError(info.getTest().getName() + " gave " + result);
    }

    @Test
    static void endsTheVm() {
        Runtime.getRuntime().halt(7);
    }

    @Test
    static void endsTheVmQuietly() {
        System.exit(0);
    }

    @Test
    @IR(failOn = IRNode.ALLOC)
    @FailsWith("-XX:-Inline")
    static void needsNoInlining() {}

    @Test(compLevel = CompLevel.SKIP)
    static void isSkipped() {
        throw new AssertionError();
    }
}
