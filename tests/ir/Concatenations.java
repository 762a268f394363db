import org.longship.ir.*;

/** A chain of StringBuilder calls makes one array and its string. */
@Deterministic
class Concatenations {
    static String name = "a name that outgrows a builder";

    static String name() {
        return name;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.ALLOC, "1", IRNode.ALLOC_ARRAY, "1"}, failOn = IRNode.CALL)
    @FailsWith("-XX:-OptimizeStringConcat")
    static String fluent(int small, long large) {
        return new StringBuilder(name).append('=').append(small).append(name()).append(large).toString();
    }

    @Test
    @IR(counts = {IRNode.ALLOC, "1", IRNode.ALLOC_ARRAY, "1"}, failOn = IRNode.CALL)
    @FailsWith("-XX:-OptimizeStringConcat")
    static String inStatements() {
        StringBuilder text = new StringBuilder();
        text.append(name);
        text.append(name.length());
        return text.toString();
    }

    static String empty = "";

    @Test
    static boolean anEmptyResultIsTheLiteral() {
        return new StringBuilder().append(empty).toString() == "";
    }
}
