import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.longship.ir.*;

/** Library methods that become nodes of their own. */
@Deterministic
@FailsWith("-XX:CompilerFuel=0")
class Intrinsics {
    static final AtomicInteger COUNTER = new AtomicInteger();
    static final WeakReference<Object> WEAK = new WeakReference<>(COUNTER);
    static final WeakReference<Object> CLEARED = new WeakReference<>(COUNTER);
    static final ScopedValue<String> SCOPED = ScopedValue.newInstance();

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.SQRT_D, "1", IRNode.ABS_D, "1"}, failOn = IRNode.CALL)
    static double squareRoot(double x) {
        return Math.sqrt(Math.abs(x));
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.ROUND_DOUBLE_MODE, "3"}, failOn = IRNode.CALL, applyIfCPUFeature = {"sse4.1", "true"})
    static double rounding(double x) {
        return Math.floor(x) + Math.ceil(x) + Math.rint(x);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.CMOVE, "2"}, failOn = {IRNode.CALL, IRNode.IF})
    static int clamping(int x, int most) {
        return Math.min(Math.max(x, -5), most);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(
            counts = {IRNode.POPCOUNT_I, "1", IRNode.COUNT_LEADING_ZEROS_I, "1", IRNode.COUNT_TRAILING_ZEROS_I, "1"},
            applyIfCPUFeatureAnd = {"popcnt", "true", "lzcnt", "true", "bmi1", "true"})
    @IR(
            counts = {IRNode.POPCOUNT_L, "1", IRNode.COUNT_LEADING_ZEROS_L, "1", IRNode.COUNT_TRAILING_ZEROS_L, "1"},
            applyIfCPUFeatureAnd = {"popcnt", "true", "lzcnt", "true", "bmi1", "true"})
    static int bitCounts(int x, long y) {
        return Integer.bitCount(x) + Integer.numberOfLeadingZeros(x) + Integer.numberOfTrailingZeros(x)
                + Long.bitCount(y) + Long.numberOfLeadingZeros(y) + Long.numberOfTrailingZeros(y);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.REVERSE_BYTES_I, "1", IRNode.REVERSE_BYTES_L, "1", IRNode.ROTATE_LEFT, "1"},
            failOn = IRNode.CALL)
    static long shuffledBits(int x, long y) {
        return Integer.reverseBytes(x) + Long.rotateRight(Long.reverseBytes(y), x);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.MUL_HI_L, "1", IRNode.UMUL_HI_L, "1"}, failOn = {IRNode.CALL, IRNode.MUL})
    static long highHalves(long x, long y) {
        return Math.multiplyHigh(x, y) ^ Math.unsignedMultiplyHigh(x, y);
    }

    @Test
    @Arguments(values = {Argument.NUMBER_42, Argument.NUMBER_MINUS_42})
    @IR(counts = {IRNode.INTRINSIC_TRAP, "1"}, failOn = {IRNode.CALL, IRNode.ALLOC_ANY})
    static int exactAddition(int x, int y) {
        return Math.addExact(x, y);
    }

    @Test
    @Arguments(values = Argument.DEFAULT)
    @IR(failOn = {IRNode.CALL, IRNode.LOAD})
    static Class<?> theClassOfAnObject(Object object) {
        return object.getClass();
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.COMPRESS_BITS, "1", IRNode.EXPAND_BITS, "1"}, applyIfCPUFeature = {"bmi2", "true"})
    static long gatheredBits(int x, long y) {
        return Integer.compress(x, (int) y) + Long.expand(y, x);
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.FMA_D, "1", IRNode.FMA_F, "1"}, failOn = IRNode.CALL, applyIfCPUFeature = {"fma", "true"})
    static double fused(double x, float y) {
        return Math.fma(x, y, 3.0) + Math.fma(y, y, 2f);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.KERNEL, "4"}, failOn = IRNode.CALL)
    static double elementaryFunctions(double x) {
        return Math.sin(x) + Math.log(Math.exp(x)) + Math.pow(x, 3);
    }

    @Test
    @Arguments(values = {Argument.NUMBER_42, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.CMP_UL, "1"}, failOn = IRNode.CALL)
    static long aCheckedIndex(long index, int length) {
        return Objects.checkIndex(index, 100L + (length & 7));
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.BOOLEAN_TOGGLE_FIRST_TRUE})
    @IR(counts = {IRNode.SUBTYPE_CHECK, ">= 2"}, failOn = IRNode.CALL)
    static boolean questionsToAnUnknownClass(Object object, boolean which) {
        Class<?> type = which ? int.class : Object.class;
        return type.isInstance(object) ^ type.isAssignableFrom(Runnable.class);
    }

    static final Class<?>[] CLASSES = {Integer.class, String[][].class, int[].class, Object.class, Runnable.class, int.class};
    static final Class<?>[] SUPERCLASSES = {Number.class, Object.class, Object.class, null, null, null};

    @Test
    @IR(failOn = IRNode.CALL)
    static Class<?> theSuperclassOfAnUnknownClass(Class<?> type) {
        return type.getSuperclass();
    }

    @Run(test = "theSuperclassOfAnUnknownClass")
    static void askEveryKindOfClass() {
        for (int i = 0; i < CLASSES.length; i++) {
            if (theSuperclassOfAnUnknownClass(CLASSES[i]) != SUPERCLASSES[i]) {
                throw new AssertionError(CLASSES[i]);
            }
        }
    }

    static final Class<?> HIDDEN = ((Runnable) () -> {}).getClass();

    @Test
    @IR(failOn = IRNode.CALL)
    static int hiddenClasses(Class<?> type) {
        return (type.isHidden() ? 1 : 0) + (HIDDEN.isHidden() ? 2 : 0) + (String.class.isHidden() ? 4 : 0);
    }

    @Run(test = "hiddenClasses")
    static void hiddenAndPlainClasses() {
        if (hiddenClasses(HIDDEN) != 3 || hiddenClasses(HIDDEN.arrayType()) != 2 || hiddenClasses(int.class) != 2) {
            throw new AssertionError();
        }
    }

    @Test
    @IR(failOn = IRNode.CALL)
    static boolean clocks() {
        long start = System.nanoTime();
        return System.nanoTime() - start >= 0 && System.currentTimeMillis() > 0;
    }

    @Test
    @IR(failOn = {IRNode.CALL, IRNode.LOAD, IRNode.IF})
    static boolean questionsToAConstantClass() {
        return String[].class.isArray() && !Runnable.class.isPrimitive() && Integer.class.getSuperclass() == Number.class;
    }

    @Test
    @IR(counts = {IRNode.LOAD_OF_FIELD, "referent", "2"}, failOn = IRNode.CALL)
    static boolean aWeakReference() {
        return WEAK.refersTo(WEAK.get());
    }

    @Test
    @Arguments(values = Argument.DEFAULT)
    @IR(counts = {IRNode.BLACKHOLE, "1", IRNode.MEMBAR, "1"}, failOn = IRNode.CALL)
    static void hints(Object object) {
        Thread.onSpinWait();
        Reference.reachabilityFence(object);
    }

    @Test
    @IR(failOn = IRNode.CALL)
    static Thread theCurrentThread() {
        return Thread.currentThread();
    }

    @Test
    @IR(counts = {IRNode.STORE_OF_FIELD, "referent", "1"}, failOn = IRNode.CALL)
    static void clearingAReference() {
        CLEARED.clear();
    }

    @Test
    @IR(failOn = {IRNode.CALL_OF_METHOD, "getCallerClass"})
    @FailsWith("-XX:DisableIntrinsic=getCallerClass")
    static Class<?> theCaller() {
        return MethodHandles.lookup().lookupClass();
    }

    @Test
    @IR(failOn = {IRNode.CALL_OF_METHOD, "scopedValueCache"})
    @FailsWith("-XX:DisableIntrinsic=scopedValueCache")
    static boolean aScopedValue() {
        return SCOPED.isBound();
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = {IRNode.CALL, IRNode.IF}, applyIfCPUFeature = {"f16c", "true"})
    static short aHalfFloat(short half) {
        return Float.floatToFloat16(Float.float16ToFloat(half) + 1);
    }

    @Test
    @IR(counts = {IRNode.ATOMIC, "1"}, failOn = {IRNode.CALL, IRNode.LOOP})
    static void anAtomicIncrement() {
        COUNTER.incrementAndGet();
    }
}
