import org.longship.ir.*;

/** Calls with many receiver classes that inherit one method. */
@Deterministic
@FailsWith("-XX:-Inline")
class InheritedTargets {
    interface Weighed {
        int weight(int x);
    }

    abstract static class Node implements Weighed {
        int rank(int x) {
            return x * 77;
        }

        @Override
        public int weight(int x) {
            return x * 99;
        }
    }

    static final class A extends Node {}
    static final class B extends Node {}
    static final class C extends Node {}
    static final class D extends Node {}
    static final class E extends Node {}
    static final class F extends Node {}
    static final class G extends Node {}
    static final class H extends Node {}

    static final class Odd extends Node {
        @Override
        int rank(int x) {
            return -x;
        }
    }

    static final Node[] NODES = {new A(), new B(), new C(), new D(), new E(), new F(), new G(), new H()};
    static final Node ODD = new Odd();
    static final Weighed[] WEIGHED = java.util.Arrays.copyOf(NODES, NODES.length, Weighed[].class);
    static final Weighed STRANGER = x -> 5;

    @Test
    @IR(counts = {IRNode.MUL_I, "1", IRNode.DYNAMIC_CALL, "1"})
    static int virtual(Node node, int x) {
        return node.rank(x);
    }

    @Test
    @IR(counts = {IRNode.MUL_I, "1", IRNode.DYNAMIC_CALL, "1"})
    static int throughAnInterface(Weighed weighed, int x) {
        return weighed.weight(x);
    }

    @Run(test = {"virtual", "throughAnInterface"})
    static void call(RunInfo info) {
        int index = RunInfo.getRandom().nextInt(NODES.length);
        boolean isRight = virtual(NODES[index], 2) == 154 && throughAnInterface(WEIGHED[index], 2) == 198;
        if (!isRight || !info.isWarmUp() && (virtual(ODD, 2) != -2 || throughAnInterface(STRANGER, 2) != 5)) {
            throw new AssertionError();
        }
    }
}
