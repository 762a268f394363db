import org.longship.ir.*;

/** Scenarios, conditions and directives. Every test passes, but only if they all work. */
@ForceCompileClassInitializer
class Steered {
    static final String SCENARIO = System.getProperty("scenario");
    static int rounds;

    public static void main(String[] arguments) {
        new TestFramework()
                .addFlags("-Dscenario=none", "-XX:-Inline")
                .addScenarios(new Scenario(0, "-Dscenario=on", "-XX:+Inline"), new Scenario(1, "-Dscenario=off"))
                .addHelperClasses(Helper.class)
                .setDefaultWarmup(300)
                .start();
    }

    static int callee() {
        return 1;
    }

    @Test
    @IR(failOn = IRNode.CALL, applyIf = {"Inline", "true"})
    @IR(counts = {IRNode.CALL, "1"}, applyIfNot = {"Inline", "true"})
    @IR(counts = {IRNode.CALL, "7"}, applyIfAnd = {"Inline", "true", "MaxNodeLimit", "< 5"})
    @IR(counts = {IRNode.CALL, "7"}, applyIfOr = {"CompilerFuel", ">= 0", "DisablePhases", "selects"})
    @IR(counts = {IRNode.CALL, "7"}, applyIfPlatform = {"linux", "false"})
    @IR(counts = {IRNode.CALL, "7"}, applyIfCPUFeatureOr = {"sse2", "false", "sve", "true"})
    static int follows() {
        return callee();
    }

    @Check(test = "follows")
    static void countRounds(TestInfo info) {
        if (info.isWarmUp()) {
            rounds++;
        } else {
            System.out.println(SCENARIO + " after " + rounds);
        }
    }

    @DontCompile
    static void neverCompiled() {}

    @Test
    static void obeys() {}

    @Run(test = "obeys", mode = RunMode.STANDALONE)
    static void inspect() throws NoSuchMethodException {
        for (int i = 0; i < 10_000; i++) {
            obeys();
            neverCompiled();
        }
        TestFramework.assertNotCompiled(Steered.class.getDeclaredMethod("neverCompiled"));
        TestFramework.assertCompiled(Steered.class.getDeclaredMethod("obeys"));
        var forced = Helper.class.getDeclaredMethod("forced");
        TestFramework.assertCompiled(forced);
        TestFramework.deoptimize(forced);
        TestFramework.assertNotCompiled(forced);
    }
}

class Helper {
    @ForceCompile
    static void forced() {}
}
