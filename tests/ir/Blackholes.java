import org.longship.ir.*;

/** The command by which JMH keeps a result from being optimized away. */
class Blackholes {
    public static void main(String[] arguments) {
        new TestFramework()
                .addFlags("-XX:CompileCommand=quiet", "-XX:CompileCommand=blackhole,Blackholes::consume")
                .start();
    }

    static void consume(long value, Object object) {}

    static void ignore(long value) {}

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.BLACKHOLE, "1", IRNode.MUL_L, "1"}, failOn = {IRNode.CALL, IRNode.XOR})
    @FailsWith("-XX:CompilerFuel=0")
    static void onlyTheConsumedValueIsComputed(long x) {
        consume(x * x, "constant");
        ignore(x ^ 5);
    }
}
