import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntUnaryOperator;
import org.longship.ir.*;

/** Each way in which a call is bound to its target and inlined. */
@Deterministic
@FailsWith("-XX:-Inline")
class Inlining {
    abstract static class Account {
        abstract int balance();
    }

    static class OnlyAccount extends Account {
        @Override
        int balance() {
            return 7;
        }
    }

    interface Shape {
        int corners();
    }

    record Triangle() implements Shape {
        @Override
        public int corners() {
            return 3;
        }
    }

    record Square() implements Shape {
        @Override
        public int corners() {
            return 4;
        }
    }

    static final Shape[] SHAPES = {new Triangle(), new Square(), () -> 5, () -> 6, () -> 7, () -> 8, () -> 9, () -> 10};
    static final MethodHandle TWICE = findTwice();

    static Account account = new OnlyAccount();

    static MethodHandle findTwice() {
        try {
            return MethodHandles.lookup().findStatic(
                    Inlining.class, "twice", MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int twice(int x) {
        return x + x;
    }

    @DontInline
    static int kept(int x) {
        return x + 1;
    }

    static int scrambled(int x) {
        x = (x ^ x >>> 16) * 0x2c1b3c6d;
        x = (x ^ x >>> 13) * 0x297a2d39;
        x = (x ^ x >>> 11) * 0x1b873593;
        return x ^ x >>> 15;
    }

    @ForceInline
    static int scrambledInLine(int x) {
        x = (x ^ x >>> 16) * 0x2c1b3c6d;
        x = (x ^ x >>> 13) * 0x297a2d39;
        x = (x ^ x >>> 11) * 0x1b873593;
        return x ^ x >>> 15;
    }

    @Setup
    static Object[] oneShape() {
        return new Object[] {SHAPES[0]};
    }

    @Setup
    static Object[] twoShapes(SetupInfo info) {
        return new Object[] {SHAPES[info.invocationCounter() % 2]};
    }

    @Setup
    static Object[] fourShapes(SetupInfo info) {
        return new Object[] {SHAPES[info.invocationCounter() % 4]};
    }

    @Setup
    static Object[] mostlyOneShape(SetupInfo info) {
        return new Object[] {SHAPES[info.invocationCounter() % 5 == 4 ? info.invocationCounter() % SHAPES.length : 0]};
    }

    @Setup
    static Object[] allShapes(SetupInfo info) {
        return new Object[] {SHAPES[info.invocationCounter() % SHAPES.length]};
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.CALL)
    static int aStaticMethod(int x) {
        return twice(x);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CALL, "1", IRNode.STATIC_CALL, "1"})
    @IR(counts = {IRNode.STATIC_CALL_OF_METHOD, "Inlining::kept", "1"}, failOn = {IRNode.CALL_OF_METHOD, "twice"})
    static int notOneThatIsForbidden(int x) {
        return kept(twice(x));
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CALL_OF_METHOD, "scrambled", "1"}, failOn = {IRNode.CALL_OF_METHOD, "scrambledInLine"})
    static int aRareCallOnlyByForce(int x) {
        return (x & 255) == 0 ? scrambled(x) + scrambledInLine(x) : 0;
    }

    @Test
    @IR(failOn = {IRNode.CALL, IRNode.CLASS_CHECK_TRAP})
    static int byTheExactClassOfANewObject() {
        Shape shape = new Square();
        return shape.corners();
    }

    @Test
    @IR(failOn = {IRNode.CALL, IRNode.CLASS_CHECK_TRAP})
    static int byTheClassHierarchy() {
        return account.balance();
    }

    @Test
    @Arguments(setup = "oneShape")
    @IR(failOn = IRNode.CALL, counts = {IRNode.CLASS_CHECK_TRAP, "1"})
    static int byAProfileOfOneClass(Shape shape) {
        return shape.corners();
    }

    @Test
    @Arguments(setup = "twoShapes")
    @IR(failOn = IRNode.CALL, counts = {IRNode.CLASS_CHECK_TRAP, "1"})
    static int byAProfileOfTwoClasses(Shape shape) {
        return shape.corners();
    }

    @Test
    @Arguments(setup = "fourShapes")
    @IR(failOn = IRNode.CALL, counts = {IRNode.CLASS_CHECK_TRAP, "1"})
    @FailsWith("-XX:TypeProfileWidth=2")
    static int byAProfileOfFourClasses(Shape shape) {
        return shape.corners();
    }

    @Test
    @Arguments(setup = "mostlyOneShape")
    @IR(counts = {IRNode.DYNAMIC_CALL, "1", IRNode.CMP_L, ">= 1"}, failOn = {IRNode.STATIC_CALL, IRNode.CLASS_CHECK_TRAP})
    static int theCommonClassBeforeAGeneralCall(Shape shape) {
        return shape.corners();
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CALL, "8"})
    static int recursion(int n) {
        return fibonacci(n & 7);
    }

    /** About 600 bytes, of which a constant leaves a few. */
    static long mixed(int rounds, long x) {
        if (rounds > 0) {
            x = (x ^ x >>> 11) * 1001 + (x << 2 | x >>> 7) * 3001 - (x >> 20) * (x & 255) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 12) * 1003 + (x << 3 | x >>> 7) * 3003 - (x >> 21) * (x & 511) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 13) * 1005 + (x << 4 | x >>> 7) * 3005 - (x >> 22) * (x & 767) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 14) * 1007 + (x << 5 | x >>> 7) * 3007 - (x >> 23) * (x & 1023) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 15) * 1009 + (x << 6 | x >>> 7) * 3009 - (x >> 24) * (x & 1279) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 16) * 1011 + (x << 7 | x >>> 7) * 3011 - (x >> 25) * (x & 1535) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 17) * 1013 + (x << 8 | x >>> 7) * 3013 - (x >> 26) * (x & 1791) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 18) * 1015 + (x << 9 | x >>> 7) * 3015 - (x >> 27) * (x & 2047) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 19) * 1017 + (x << 10 | x >>> 7) * 3017 - (x >> 28) * (x & 2303) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 20) * 1019 + (x << 11 | x >>> 7) * 3019 - (x >> 29) * (x & 2559) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 21) * 1021 + (x << 12 | x >>> 7) * 3021 - (x >> 30) * (x & 2815) + (x >>> 3 ^ x << 9);
            x = (x ^ x >>> 22) * 1023 + (x << 13 | x >>> 7) * 3023 - (x >> 31) * (x & 3071) + (x >>> 3 ^ x << 9);
        }
        return x + 1;
    }

    @DontInline
    static long mixedAsAsked(int rounds, long x) {
        return mixed(rounds, x);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.CALL_OF_METHOD, "mixed"})
    static long aLargeMethodThatIsSmallHere(long x) {
        return mixed(0, x) + mixedAsAsked(1, x);
    }

    @Test
    @Arguments(setup = "allShapes")
    @IR(counts = {IRNode.DYNAMIC_CALL, "1", IRNode.DYNAMIC_CALL_OF_METHOD, "Shape.corners", "1"},
            failOn = IRNode.STATIC_CALL)
    @FailsWith({})
    static int notWithManyClasses(Shape shape) {
        return shape.corners();
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.CALL)
    static int aConstantMethodHandle(int x) throws Throwable {
        return (int) TWICE.invokeExact(x);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.CALL, IRNode.ALLOC_ANY})
    static int aLambda(int x) {
        IntUnaryOperator next = y -> y + 1;
        return next.applyAsInt(x);
    }

    static long scrambled(long x) {
        x = (x ^ x >>> 3) * 11 + (x >>> 5 ^ x << 7) * 13 + (x >>> 9 ^ x << 11) * 19;
        x = (x ^ x >>> 13) * 23 + (x >>> 15 ^ x << 17) * 29 + (x >>> 19 ^ x << 21) * 37;
        return (x ^ x >>> 23) * 41 + (x >>> 25 ^ x << 27) * 43 + (x >>> 29 ^ x << 31) * 47;
    }

    static long twice(long x) {
        return scrambled(scrambled(x));
    }

    static long tenTimes(long x) {
        return twice(twice(twice(twice(twice(x)))));
    }

    static long folded(long x) {
        return (x ^ x >>> 32) + (x ^ x >>> 16) + (x ^ x >>> 8);
    }

    static long foldedOften(long x) {
        return folded(folded(folded(folded(folded(x)))));
    }

    @Test
    @Warmup(50)
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.CALL_OF_METHOD, "scrambled", ">= 1"}, failOn = {IRNode.CALL_OF_METHOD, "folded"})
    static long aSmallMethodInALoopAfterTheBudgetIsSpent(long x) {
        for (int round = 0; round < 8; round++) {
            for (int step = 0; step < 20; step++) {
                x = tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(x))))))));
            }
            x = foldedOften(foldedOften(foldedOften(foldedOften(x))));
        }
        return x;
    }
}
