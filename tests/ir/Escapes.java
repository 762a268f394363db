import java.util.List;
import java.util.function.IntUnaryOperator;
import org.longship.ir.*;

/** Objects that stay in registers, and locks that go. */
@Deterministic
class Escapes {
    record Pair(int left, int right) {
        Pair step(int by) {
            return new Pair(right, left + by);
        }
    }

    record Wrapper(Object inside) {}

    static final class Counter {
        int count;

        synchronized void add(int amount) {
            count += amount;
        }
    }

    static final List<Integer> NUMBERS = new java.util.ArrayList<>(List.of(1, 2, 3, 4, 5));
    static Counter shared = new Counter();
    static Object kept;

    static int sum(int... values) {
        return values[0] + values[1] + values.length;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.LOAD, IRNode.STORE})
    @FailsWith("-XX:-DoEscapeAnalysis")
    static int wrappersInWrappers(int x) {
        Wrapper outer = new Wrapper(new Wrapper(new Wrapper(new Pair(x, 1))));
        return ((Pair) ((Wrapper) ((Wrapper) outer.inside()).inside()).inside()).left();
    }

    static int checked(int x) {
        if (x < 0) throw new IllegalArgumentException("negative");
        return x;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL})
    @FailsWith("-XX:DisablePhases=unread traces")
    static int anExceptionThatIsCaughtHere(int x) {
        try {
            return checked(x);
        } catch (IllegalArgumentException e) {
            return e.getMessage().length();
        }
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CALL_OF_METHOD, "fillInStackTrace", "1"})
    static void anExceptionThatIsKept(int x) {
        try {
            checked(x);
        } catch (IllegalArgumentException e) {
            kept = e;
        }
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:DisablePhases=unread arrays")
    static int anArrayThatNothingReads(int x) {
        return new byte[x & 1023].length + new long[128].length;
    }

    @Test
    @IR(counts = {IRNode.ALLOC_ANY, "2"}, failOn = IRNode.WRITE_BARRIER)
    @FailsWith("-XX:DisablePhases=allocation joining")
    static Object anObjectStaysNewBesideItsPart() {
        return new Wrapper(new Pair(1, 2));
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-EliminateAllocations")
    static int throughAMerge(int x) {
        Pair pair = x > 0 ? new Pair(x, 1) : new Pair(2, -x);
        return pair.left() * pair.right();
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static int aroundALoop(int trips) {
        Pair pair = new Pair(0, 1);
        for (int i = 0; i < trips; i++) {
            pair = pair.step(i);
        }
        return pair.left();
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static long aBoxAroundALoop(int trips) {
        Long sum = (long) trips;
        for (int i = 0; i < trips; i++) {
            sum += 1000L * i;
        }
        return sum;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static int aLambda(int x) {
        IntUnaryOperator scale = value -> value * x;
        return scale.applyAsInt(3);
    }

    @Test
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static int anIterator() {
        int sum = 0;
        for (int number : NUMBERS) {
            sum += number;
        }
        return sum;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static int varargs(int x) {
        return sum(x, 7);
    }

    /** Two objects are made, and only the one that escapes now and then is left. */
    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.ALLOC_OF, "Pair", "1"}, failOn = IRNode.LOAD)
    @FailsWith("-XX:-DoEscapeAnalysis")
    static int onlyWhereItEscapes(int x) {
        Pair pair = new Pair(x, 1).step(2);
        if ((x & 31) == 0) {
            kept = pair;
        }
        return pair.right();
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.FAST_LOCK, IRNode.FAST_UNLOCK})
    @FailsWith("-XX:-EliminateLocks")
    static int aLockOnALocalObject(int x) {
        Counter counter = new Counter();
        counter.add(x);
        return counter.count;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.FAST_LOCK, "1"})
    @FailsWith("-XX:-EliminateLocks")
    static void nestedLocks(int x) {
        Counter counter = shared;
        synchronized (counter) {
            counter.add(x);
        }
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.FAST_LOCK, "1"})
    @FailsWith("-XX:-EliminateLocks")
    static void adjacentLocks(int x) {
        Counter counter = shared;
        counter.add(x);
        counter.add(1);
    }
}
