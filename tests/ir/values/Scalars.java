import org.longship.ir.*;

/** Value objects that stay in registers where an object with identity could not. */
@Deterministic
class Scalars {
    value record Pair(int left, long right) {
        Pair step(int by) {
            return new Pair((int) right, left + by);
        }
    }

    value record Named(String name, Pair pair) {}

    static Pair stored = new Pair(3, 4);
    static Pair absent;
    static Object kept;

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static long mergedWithOneOnTheHeap(int x) {
        Pair pair = x > 0 ? new Pair(x, 1) : stored;
        return x % 3 == 0 ? pair.left() : pair.step(x).right();
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static long mergedWithNull(int x) {
        Pair pair = x > 0 ? new Pair(x, 1) : x % 2 == 0 ? absent : stored;
        opaque();
        return pair == null ? -1 : pair.left() + pair.right();
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static long aroundALoopFromTheHeap(int trips) {
        Pair pair = stored, previous = pair;
        for (int i = 0; i < trips; i++) {
            previous = pair;
            pair = pair.step(i);
        }
        return pair.left() + previous.right();
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static long nullAtFirstInALoop(int trips) {
        Pair best = null;
        for (int i = 0; i < trips; i++) {
            Pair next = new Pair(i * 7 % 13, i);
            if (best == null || next.left() > best.left()) {
                best = next;
            }
        }
        return best == null ? 0 : best.right();
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static long nestedAroundALoop(int trips) {
        Named named = new Named("first", stored);
        for (int i = 0; i < trips; i++) {
            named = new Named(i % 2 == 0 ? "even" : named.name(), named.pair().step(i));
        }
        return named.pair().right() + named.name().length();
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(counts = {IRNode.ALLOC, "1"})
    static long allocatedOnceAfterALoop(int trips) {
        Pair pair = stored;
        for (int i = 0; i < trips; i++) {
            pair = pair.step(i);
        }
        kept = pair;
        return pair.left();
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.LOAD})
    static boolean comparedByFields(int x, int y) {
        return new Pair(x & 1, 2) == new Pair(y & 1, 2);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL})
    static int hashedByFields(int x) {
        return System.identityHashCode(new Pair(x, -x * 3L)) ^ System.identityHashCode(Double.valueOf(x));
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.MUL_I, ">= 4"})
    static int hashedWithItsReferences(int x) {
        return System.identityHashCode(new Named(x > 0 ? "named" : null, x % 2 == 0 ? null : new Pair(x, 1)));
    }

    static final class Wrapper {
        Object held;

        Wrapper(Object held) {
            this.held = held;
        }
    }

    static int[] numbers = new java.util.Random(1).ints(200).toArray();
    static int limit = 150;

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL, IRNode.RANGE_CHECK_TRAP}, counts = {IRNode.PREDICATE_TRAP, "> 0"})
    @FailsWith({"-XX:-DoEscapeAnalysis", "-XX:-UseLoopPredicate"})
    static long wrappedAndMergedInALoop() {
        int[] array = numbers;
        long total = 0;
        for (int i = 0, end = limit; i < end; i++) {
            int number = array[i];
            Wrapper wrapper = new Wrapper((number & 1) == 0 ? new Pair(number, i) : stored);
            if ((number & 2) == 0) {
                wrapper = new Wrapper(((Pair) wrapper.held).step(i));
            }
            total += ((Pair) wrapper.held).left() + ((Pair) wrapper.held).right();
        }
        return total;
    }

    static Object[] objects = {"a", "b", new Object(), null, "c"};

    @Test
    @IR(failOn = IRNode.CALL, counts = {IRNode.CMP_P, "> 0", IRNode.VALUE_OPERAND_TRAP, "> 0"})
    @FailsWith("-XX:PerMethodTrapLimit=0")
    static int objectsWithIdentityAreComparedByAddress() {
        Object[] all = objects;
        Object wanted = all[all.length - 1];
        int index = 0;
        while (all[index] != wanted) {
            index++;
        }
        return index;
    }

    @DontInline
    static void opaque() {}
}
