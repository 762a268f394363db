import org.longship.ir.*;

/** Calls whose profile has many receivers are bound by what else is known. */
class KnownReceivers {
    interface Step {
        int apply(int x);
    }

    record Triple() implements Step {
        @Override
        public int apply(int x) {
            return x * 33;
        }
    }

    record Halve() implements Step {
        @Override
        public int apply(int x) {
            return x >> 1;
        }
    }

    interface Lonely {
        int get(int x);
    }

    static class Only implements Lonely {
        @Override
        public int get(int x) {
            return x * 77;
        }
    }

    static final Step[] OTHERS = {x -> 1, x -> 2, x -> 3, x -> 4, x -> 5, x -> 6, x -> 7};
    static Lonely lonely = new Only();
    static int last;

    static {
        for (int i = 0; i < 70; i++) {
            shared(OTHERS[i % OTHERS.length], i);
        }
    }

    static int shared(Step step, int x) {
        return step.apply(x);
    }

    @Test
    @Arguments(values = {Argument.BOOLEAN_TOGGLE_FIRST_TRUE, Argument.RANDOM_EACH})
    @IR(failOn = {IRNode.CALL, IRNode.ALLOC})
    @FailsWith("-XX:-Inline")
    static int eachPathKnowsItsClass(boolean triples, int x) {
        return shared(triples ? new Triple() : new Halve(), x);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.CALL)
    @FailsWith("-XX:-Inline")
    static int theSoleImplementor(int x) {
        return lonely.get(x);
    }

    @Test
    @Arguments(values = {Argument.BOOLEAN_TOGGLE_FIRST_TRUE, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.STORE_OF_FIELD, "last", "2"}, failOn = IRNode.ALLOC)
    @FailsWith("-XX:DisablePhases=split branches")
    static int aStoreBetweenTheMergeAndTheTest(boolean triples, int x) {
        Step step = triples ? new Triple() : new Halve();
        last = x;
        return shared(step, x);
    }

    public static void main(String[] arguments) {
        new TestFramework().addFlags("-XX:TypeProfileWidth=0", "-XX:-UseContextProfiles").start();
    }
}
