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

    @DontInline
    static void opaque() {}
}
