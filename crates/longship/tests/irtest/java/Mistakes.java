import org.longship.ir.*;

/** One mistake in each method. */
class Mistakes {
    @IR(failOn = IRNode.ALLOC)
    void noTest() {}

    @Test
    void noArguments(int x) {}

    @Test
    @Arguments(values = Argument.TRUE)
    void wrongArgument(int x) {}

    @Test
    @Arguments(setup = "absent")
    void noSetup(int x) {}

    @Test
    @IR(counts = IRNode.ADD)
    void noCount() {}

    @Test
    @IR(counts = {IRNode.ADD, ">= 0"})
    void anyCount() {}

    @Test
    @IR(failOn = {IRNode.ALLOC_OF, IRNode.CALL})
    void noName() {}

    @Test
    @IR(failOn = {IRNode.ALLOC_OF, ".*Pair"})
    void patternForName() {}

    @Test
    @IR(failOn = "CountedLoop")
    void patternForNode() {}

    @Test
    @IR(failOn = IRNode.FAST_LOCK, phase = CompilePhase.FINAL_CODE)
    void wrongPhase() {}

    @Test
    @IR(failOn = IRNode.ALLOC, applyIf = {"NoSuchFlag", "true"})
    void unknownFlag() {}

    @Test
    @IR(failOn = IRNode.ALLOC, applyIfCPUFeature = {"avx3", "true"})
    void unknownFeature() {}

    @Run(test = "absent")
    void runsNothing() {}

    @ForceInline
    @DontInline
    void contradiction() {}
}
