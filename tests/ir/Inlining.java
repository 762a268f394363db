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
        return (x & 127) == 0 ? scrambled(x) + scrambledInLine(x) : 0;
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
}
