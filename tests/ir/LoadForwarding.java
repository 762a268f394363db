import org.longship.ir.*;

/** Loads whose value is known from an earlier store or allocation, and those that must stay. */
@Deterministic
class LoadForwarding {
    static class Point {
        int x;
        int y;
        volatile int version;
    }

    record Limits(int most) {}

    static final Limits LIMITS = new Limits(9);

    static Object kept;

    @DontInline
    static void anything() {
        Thread.yield();
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.RANDOM_EACH})
    @IR(failOn = IRNode.LOAD, counts = {IRNode.STORE_OF_CLASS, "Point", "2"},
            phase = {CompilePhase.ITER_GVN1, CompilePhase.DEFAULT})
    @FailsWith("-XX:DisablePhases=load forwarding")
    static int pastAStoreToAnotherField(Point point, int value) {
        point.x = value;
        point.y = 1;
        return point.x;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.LOAD, counts = {IRNode.ALLOC_OF, "Limits", "<= 1"})
    @FailsWith("-XX:DisablePhases=load forwarding")
    static int outOfAConstructor(int value) {
        Limits limits = new Limits(value);
        kept = limits;
        return limits.most();
    }

    @Test
    @IR(failOn = IRNode.LOAD)
    @FailsWith("-XX:DisablePhases=load forwarding")
    static int aNewFieldIsZero() {
        Point point = new Point();
        kept = point;
        return point.y;
    }

    @Test
    @IR(failOn = IRNode.LOAD)
    static int aRecordThatIsAConstant() {
        return LIMITS.most();
    }

    @Test
    @Arguments(values = Argument.DEFAULT)
    @IR(counts = {IRNode.LOAD_OF_FIELD, "Point.x", "1"})
    static int oneLoadServesTwoReads(Point point) {
        return point.x * point.x;
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.DEFAULT, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.LOAD_OF_FIELD, "x", "1"})
    static int notPastAStoreThatMayAlias(Point one, Point other, int value) {
        one.x = value;
        other.x = 1;
        return one.x;
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.LOAD_OF_CLASS, "Point", "1"})
    static int notPastACall(Point point, int value) {
        point.x = value;
        anything();
        return point.x;
    }

    @Test
    @Arguments(values = Argument.DEFAULT)
    @IR(counts = {IRNode.LOAD_OF_FIELD, "version", "2", IRNode.MEMBAR, "> 0"})
    static int notOfAVolatileField(Point point) {
        return point.version + point.version;
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.RANDOM_EACH})
    @IR(failOn = IRNode.LOAD)
    @FailsWith("-XX:DisablePhases=load forwarding")
    static int throughAMerge(Point point, int value) {
        point.y = 0;
        if (value > 0) {
            anything();
            point.x = value;
        } else {
            point.x = -value;
        }
        return point.x;
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.NUMBER_42})
    @IR(failOn = IRNode.LOAD)
    @FailsWith("-XX:DisablePhases=load forwarding")
    static int aroundALoop(Point point, int trips) {
        point.x = 1;
        for (int i = 0; i < trips; i++) {
            point.x = 31 * point.x + i;
        }
        return point.x;
    }
}
