import static jdk.incubator.vector.VectorOperators.*;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Random;
import jdk.incubator.vector.*;
import org.longship.ir.*;
import org.longship.ir.Test;

/** Each shape of the Vector API's code keeps its vectors in registers: nothing is allocated, and nothing is left to the library. */
@Deterministic
class VectorApi {
    static final VectorSpecies<Byte> B = ByteVector.SPECIES_PREFERRED;
    static final VectorSpecies<Short> S = ShortVector.SPECIES_PREFERRED;
    static final VectorSpecies<Integer> I = IntVector.SPECIES_PREFERRED;
    static final VectorSpecies<Long> L = LongVector.SPECIES_PREFERRED;
    static final VectorSpecies<Float> F = FloatVector.SPECIES_PREFERRED;
    static final VectorSpecies<Double> D = DoubleVector.SPECIES_PREFERRED;
    static final int SIZE = 128;
    static final byte[] BYTES = new byte[SIZE];
    static final short[] SHORTS = new short[SIZE];
    static final int[] INTS = new int[SIZE], INDEXES = new int[SIZE], OUT = new int[SIZE];
    static final long[] LONGS = new long[SIZE];
    static final float[] FLOATS = new float[SIZE];
    static final double[] DOUBLES = new double[SIZE];
    static final MemorySegment SEGMENT = Arena.ofAuto().allocate(4 * SIZE, 4);
    static int length = SIZE;
    static boolean isRare;

    static {
        Random random = new Random(1);
        for (int i = 0; i < SIZE; i++) {
            LONGS[i] = random.nextLong();
            BYTES[i] = (byte) (SHORTS[i] = (short) (INTS[i] = random.nextInt()));
            DOUBLES[i] = FLOATS[i] = random.nextInt(-50, 50);
            INDEXES[i] = random.nextInt(SIZE);
        }
    }

    static IntVector ints(int at) {
        return IntVector.fromArray(I, INTS, at);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static long eachElementType() {
        return ByteVector.fromArray(B, BYTES, 0).mul((byte) 3).lanewise(LSHR, 2).reduceLanes(MAX)
                + ShortVector.fromArray(S, SHORTS, 0).lanewise(SADD, (short) 9000).reduceLanes(XOR)
                + ints(0).lanewise(BIT_COUNT).reduceLanes(ADD)
                + LongVector.fromArray(L, LONGS, 0).abs().lanewise(ROL, 5).reduceLanes(MIN)
                + (long) FloatVector.fromArray(F, FLOATS, 0).neg().reduceLanes(MAX)
                + (long) DoubleVector.fromArray(D, DOUBLES, 0).abs().sqrt().reduceLanes(MAX);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static int narrowSpecies() {
        return IntVector.fromArray(IntVector.SPECIES_64, INTS, 1).add(1).reduceLanes(OR)
                + ShortVector.fromArray(ShortVector.SPECIES_128, SHORTS, 1).neg().lane(3);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, counts = {IRNode.VECTOR_OF, "FusedMultiplyAdd F32", "> 0"},
            applyIfCPUFeatureAnd = {"avx2", "true", "fma", "true"})
    @FailsWith("-XX:-DoEscapeAnalysis")
    static float carriedRoundALoop() {
        FloatVector total = FloatVector.zero(F);
        for (int i = 0; i < F.loopBound(length); i += F.length()) {
            FloatVector next = FloatVector.fromArray(F, FLOATS, i);
            total = next.fma(next, total);
        }
        return total.reduceLanes(ADD);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static int mergedAndAliveAtATrap() {
        IntVector best = IntVector.zero(I);
        VectorMask<Integer> seen = I.maskAll(false);
        for (int i = 0; i < I.loopBound(length); i += I.length()) {
            best = INTS[i] > 0 ? best.max(ints(i)) : ints(i).add(best);
            seen = seen.or(best.lt(0));
            if (isRare) {
                return best.hashCode() + seen.hashCode();
            }
        }
        return best.reduceLanes(XOR) + seen.trueCount();
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static long masks() {
        VectorMask<Integer> negative = ints(0).lt(0), odd = ints(8).and(1).eq(1), both = negative.and(odd.not());
        return both.toLong() + both.firstTrue() + ints(0).blend(7, odd).add(1, negative).reduceLanes(ADD, both);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, counts = {IRNode.VECTOR_OF, "MaskedStore I32", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static int[] maskedTail() {
        for (int i = 0; i < length - 3; i += I.length()) {
            VectorMask<Integer> inRange = I.indexInRange(i, length - 3);
            IntVector.fromArray(I, INTS, i, inRange).mul(3).intoArray(OUT, i, inRange);
        }
        return OUT;
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static int shuffles() {
        IntVector reversed = ints(0).rearrange(I.iotaShuffle(I.length() - 1, -1, true));
        return ints(8).selectFrom(reversed).slice(1, reversed).lane(2);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static int[] gathersAndScatters() {
        IntVector.fromArray(I, INTS, 0, INDEXES, 3).add(1).intoArray(OUT, 0, INDEXES, 9);
        return OUT;
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static int compressesAndExpands() {
        return ints(0).compress(ints(0).lt(0)).expand(ints(8).lt(0)).reduceLanes(XOR);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static long conversions() {
        IntVector widened = (IntVector) ByteVector.fromArray(ByteVector.SPECIES_64, BYTES, 0).castShape(I, 0);
        DoubleVector upper = (DoubleVector) widened.convert(I2F, 0).convert(F2D, 1);
        return upper.viewAsIntegralLanes().reinterpretAsShorts().reduceLanesToLong(ADD);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"avx2", "true"})
    static int segments() {
        ints(0).intoMemorySegment(SEGMENT, 4, ByteOrder.BIG_ENDIAN);
        return IntVector.fromMemorySegment(I, SEGMENT, 8, ByteOrder.LITTLE_ENDIAN).reduceLanes(ADD);
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, applyIfCPUFeature = {"f16c", "true"})
    static float halfFloats() {
        Float16 total = Float16.valueOf(0f);
        for (int i = 0; i < length; i++) {
            Float16 next = Float16.valueOf(FLOATS[i]);
            total = Float16.max(Float16.add(total, Float16.sqrt(Float16.abs(next))), Float16.multiply(next, next));
        }
        return total.floatValue();
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "MultiplyAddHalves", "1"}, applyIfCPUFeature = {"avx2", "true"})
    static int[] shortsAreWidenedInPairs() {
        IntVector pairs = ints(0);
        ints(8).add(pairs.lanewise(LSHL, 16).lanewise(ASHR, 16)).add(pairs.lanewise(ASHR, 16)).intoArray(OUT, 0);
        return OUT;
    }

    @DontInline
    static IntVector mixed(IntVector one, IntVector other) {
        return one.mul(31).add(other);
    }

    @Test
    @Warmup(20_000)
    @IR(failOn = IRNode.ALLOC_ANY, counts = {IRNode.CALL, "1"}, applyIfCPUFeature = {"avx2", "true"})
    static int throughACallThatStays() {
        return mixed(ints(0), ints(8)).reduceLanes(ADD);
    }

    static IntVector kept;

    @Test
    @IR(counts = {IRNode.ALLOC_ANY, "> 0"})
    static int boxedWhereItIsStored() {
        kept = ints(0).add(1);
        return kept.lane(0);
    }
}
