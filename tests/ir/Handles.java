import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.function.IntUnaryOperator;
import org.longship.ir.*;

/** Inlining through method handles and all that is made of them. */
@FailsWith("-XX:-Inline")
class Handles {
    sealed interface Shape {}

    record Square(int side) implements Shape {}

    record Line(int length) implements Shape {}

    record Key(String name, int number) {}

    static final MethodHandle TRIPLE;
    static final MethodHandle SQUARE;
    static final MutableCallSite SITE;
    static final MethodHandle THROUGH_SITE;
    static final VarHandle COUNT;
    static final Shape[] SHAPES = {new Square(2), new Line(3)};

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodType type = MethodType.methodType(int.class, int.class);
            TRIPLE = lookup.findStatic(Handles.class, "triple", type);
            SQUARE = lookup.findStatic(Handles.class, "square", type);
            COUNT = lookup.findVarHandle(Handles.class, "count", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
        SITE = new MutableCallSite(TRIPLE);
        THROUGH_SITE = SITE.dynamicInvoker();
    }

    int count;

    static int triple(int x) {
        return 3 * x;
    }

    static int square(int x) {
        return x * x;
    }

    @Test
    @IR(failOn = {IRNode.CALL, IRNode.LOAD})
    @FailsWith({})
    static int aMutableCallSite(int x) throws Throwable {
        return (int) THROUGH_SITE.invokeExact(x);
    }

    @Run(test = "aMutableCallSite")
    static void changeTheTarget(RunInfo info) throws Throwable {
        int before = aMutableCallSite(5);
        if (!info.isWarmUp()) {
            SITE.setTarget(SQUARE);
            TestFramework.assertNotCompiled(info.getTest());
            if (before != 15 || aMutableCallSite(5) != 25) {
                throw new AssertionError("the old target was called");
            }
        }
    }

    @Test
    @IR(counts = {IRNode.STORE_OF_FIELD, "count", "1"}, failOn = {IRNode.CALL, IRNode.LOAD})
    int aVarHandleIsAFieldAccess() {
        COUNT.set(this, 7);
        return (int) COUNT.get(this);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.CALL)
    static int aCapturingLambda(int x) {
        IntUnaryOperator add = y -> x + y;
        return add.applyAsInt(x);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.CALL, IRNode.SWITCH})
    static int aPatternSwitch(int which) {
        return switch (SHAPES[which & 1]) {
            case Square(int side) -> side * side;
            case Line line -> line.length();
        };
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    static int aRecordHashesItsFields(int number) {
        return new Key("name", number).hashCode();
    }

    @Test
    @Arguments(values = Argument.BOOLEAN_TOGGLE_FIRST_TRUE)
    @IR(failOn = {IRNode.CALL_OF_METHOD, "invokeBasic", IRNode.CALL_OF_METHOD, "linkToTargetMethod"})
    @IR(counts = {IRNode.ALLOC_OF, "String", ">= 1"})
    static String aConcatenation(boolean which) {
        return "it is " + which + '.';
    }
}
