import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Random;
import org.longship.ir.*;

/** Loops that become vectors, for each type and shape, and some that must not. */
@Deterministic
class Vectors {
    static final int SIZE = 237;
    static final byte[] BYTES = new byte[SIZE];
    static final short[] SHORTS = new short[SIZE];
    static final char[] CHARS = new char[SIZE];
    static final int[] INTS = new int[SIZE];
    static final long[] LONGS = new long[SIZE];
    static final float[] FLOATS = new float[SIZE];
    static final double[] DOUBLES = new double[SIZE];
    static final MemorySegment SEGMENT = Arena.ofAuto().allocate(4 * SIZE, 4);
    static int length = SIZE;
    static int distance = 35;
    static int key;

    static {
        Random random = new Random(1);
        for (int i = 0; i < SIZE; i++) {
            BYTES[i] = (byte) random.nextInt(-127, 127);
            CHARS[i] = (char) (SHORTS[i] = (short) random.nextInt());
            SEGMENT.setAtIndex(ValueLayout.JAVA_INT, i, INTS[i] = random.nextInt());
            LONGS[i] = random.nextLong();
            DOUBLES[i] = FLOATS[i] = random.nextFloat(-50, 50);
        }
        BYTES[199] = -128;
        CHARS[201]++;
        FLOATS[7] = -0f;
        DOUBLES[9] = Double.NaN;
        key = INTS[170];
    }

    @Test
    @IR(counts = {IRNode.VECTOR, "> 0"}, applyIfCPUFeature = {"sse4.1", "true"})
    @FailsWith("-XX:-UseSuperWord")
    static byte[] pixelsOfOneColour() {
        byte[] out = new byte[length];
        for (int i = 0; i < out.length - 3; i += 4) {
            out[i] = 17;
            out[i + 2] = -90;
            out[i + 1] = 3;
            out[i + 3] = -1;
        }
        return out;
    }

    /** The inner loop is unrolled first. */
    @Test
    @IR(counts = {IRNode.VECTOR, "> 0", IRNode.VECTOR_OF, "Multiply I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] smallInnerLoop() {
        int[] out = new int[length];
        for (int i = 0; i < length - 2; i++) {
            int total = 0;
            for (int tap = 0; tap < 3; tap++) {
                total += INTS[i + tap] * (7 + 2 * tap);
            }
            out[i] = total;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Add I8", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    @FailsWith("-XX:-UseSuperWord")
    static byte[] addBytes() {
        byte[] out = new byte[length];
        for (int i = 0; i < length; i++) {
            out[i] = (byte) (BYTES[i] + 3);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Multiply I16", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static short[] multiplyShorts() {
        short[] out = new short[length];
        for (int i = 0; i < length; i++) {
            out[i] = (short) (SHORTS[i] * SHORTS[i] - 1);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "UnsignedShiftRight I16", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static char[] shiftChars() {
        char[] out = new char[length];
        for (int i = 0; i < length; i++) {
            out[i] = (char) (CHARS[i] >> 3);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Min I8", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static byte[] minBytes() {
        byte[] out = new byte[length];
        for (int i = 0; i < length; i++) {
            out[i] = (byte) (Math.min(BYTES[i], 7));
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Abs I16", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static short[] absShorts() {
        short[] out = new short[length];
        for (int i = 0; i < length; i++) {
            out[i] = (short) (Math.abs(SHORTS[i]));
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "And I8", "> 0", IRNode.VECTOR_OF, "ShiftLeft I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] bitsOfInts() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = (INTS[i] & 0x5a5a | 1) ^ INTS[i] << distance;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "ShiftRight I32 8", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static int[] shiftByLanes() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = INTS[i] >> BYTES[i];
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "ShiftRight I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] divideByPowerOfTwo() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = INTS[i] / 8;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Multiply I64", "> 0", IRNode.VECTOR_OF, "ShiftRight I64", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static long[] multiplyLongs() {
        long[] out = new long[length];
        for (int i = 0; i < length; i++) {
            out[i] = (LONGS[i] * LONGS[i] + LONGS[i] >> 5) - (LONGS[i] ^ 9);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "ReverseBytes I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] swapBytes() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = Integer.reverseBytes(INTS[i]);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "FromFloat16 F32", "> 0", IRNode.VECTOR_OF, "ToFloat16 I16", "> 0"},
            applyIfCPUFeature = {"f16c", "true"})
    static short[] scaleHalfFloats() {
        short[] out = new short[length];
        for (int i = 0; i < length; i++) {
            out[i] = Float.floatToFloat16(Float.float16ToFloat((short) (SHORTS[i] & 0x3fff)) * 3);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Min F32", "> 0", IRNode.VECTOR_OF, "Max F32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static float[] clampFloats() {
        float[] out = new float[length];
        for (int i = 0; i < length; i++) {
            out[i] = Math.max(-9f, Math.min(FLOATS[i], 0f));
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Abs F32", "> 0", IRNode.VECTOR_OF, "Divide F32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static float[] divideFloats() {
        float[] out = new float[length];
        for (int i = 0; i < length; i++) {
            out[i] = Math.abs(FLOATS[i]) / -FLOATS[i];
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "SquareRoot F64", "> 0", IRNode.VECTOR_OF, "Floor F64", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static double[] rootsOfDoubles() {
        double[] out = new double[length];
        for (int i = 0; i < length; i++) {
            out[i] = Math.sqrt(Math.floor(DOUBLES[i]));
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "FusedMultiplyAdd F64", "> 0"},
            applyIfCPUFeature = {"fma", "true"})
    static double[] fusedDoubles() {
        double[] out = new double[length];
        for (int i = 0; i < length; i++) {
            out[i] = Math.fma(DOUBLES[i], 3, DOUBLES[i]);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Extend I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] widenBytes() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = BYTES[i] & 0xff;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Truncate I8", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static byte[] narrowInts() {
        byte[] out = new byte[length];
        for (int i = 0; i < length; i++) {
            out[i] = (byte) (INTS[i] >> 9);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Numeric I32", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static int[] floatsToInts() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = (int) (FLOATS[i] * 1e8f);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Numeric I32", "> 0", IRNode.VECTOR_OF, "Numeric F64", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static int[] doublesToInts() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = (int) (DOUBLES[i] * 1e8 + INTS[i]);
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Numeric F64", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static double[] longsToDoubles() {
        double[] out = new double[length];
        for (int i = 0; i < length; i++) {
            out[i] = LONGS[i] * 3.0 + FLOATS[i] + DOUBLES[i];
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Store I64", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static long[] fill() {
        long[] out = new long[length];
        for (int i = 0; i < length; i++) {
            out[i] = distance;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Add I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] counter() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            out[i] = i * 3 + distance;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Reverse I16", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static short[] reversed() {
        short[] out = new short[length];
        for (int i = 0; i < length; i++) {
            out[i] = SHORTS[length - 1 - i];
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Compare F32", "> 0", IRNode.VECTOR_OF, "Blend F32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static float[] blendFloats() {
        float[] out = new float[length];
        for (int i = 0; i < length; i++) {
            out[i] = FLOATS[i] > 0 ? FLOATS[i] : 0.5f * FLOATS[i];
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Blend I8", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    @IR(failOn = {IRNode.VECTOR_OF, "MaskedStore"})
    static byte[] storeOnBothSides() {
        byte[] out = new byte[length];
        for (int i = 0; i < length; i++) {
            if (BYTES[i] > 0) {
                out[i] = 1;
            } else {
                out[i] = BYTES[i];
            }
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "MaskedStore I32", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static int[] storeSomeInts() {
        int[] out = new int[length];
        for (int i = 0; i < length; i++) {
            if (INTS[i] > 0) {
                out[i] = INTS[i];
            }
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Compare I8", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    @IR(failOn = {IRNode.VECTOR_OF, "Blend"})
    static byte[] storeSomeBytes() {
        byte[] out = new byte[length];
        for (int i = 0; i < length; i++) {
            if (BYTES[i] > 0) {
                out[i] = BYTES[i];
            }
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Store I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] overlapAtRunTime() {
        int[] out = INTS.clone();
        for (int i = 0; i < length - 40; i++) {
            out[i + distance] = out[i] + 1;
        }
        return out;
    }

    @Test
    @IR(failOn = IRNode.VECTOR)
    static float[] eachNeedsTheLast() {
        float[] out = new float[length];
        for (int i = 2; i < length; i++) {
            out[i] = out[i - 2] + 1;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Add I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int[] unrolledByHand() {
        int[] out = new int[length];
        for (int i = 0; i < length - 1; i += 2) {
            out[i] = INTS[i] + 5;
            out[i + 1] = INTS[i + 1] + 5;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Add I32", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static int[] unlikeStatements() {
        int[] out = new int[length];
        for (int i = 0; i < length - 1; i += 2) {
            out[i] = INTS[i] + 5;
            out[i + 1] = INTS[i + 1] + 6;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Divide F32", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    @FailsWith("-XX:-UseSuperWord")
    static float[] gather() {
        float[] out = new float[length], table = FLOATS;
        for (int i = 0; i < length; i++) {
            float found = table[INTS[i] & 127];
            out[i] = (found * found + 1) / (found + 99) + found * 3;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Multiply F32", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static float[] magnitudesOfInterleavedPairs() {
        float[] out = new float[length / 2];
        for (int i = 0; i < out.length; i++) {
            out[i] = FLOATS[2 * i] * FLOATS[2 * i] + FLOATS[2 * i + 1] * FLOATS[2 * i + 1];
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Divide F64", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static double[] strided() {
        double[] out = new double[length / 5];
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.sqrt(DOUBLES[5 * i] + 60) / 3 + 1;
        }
        return out;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Abs I32", "> 0"}, failOn = {IRNode.VECTOR_OF, "Blend"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int sumOfDistances() {
        int total = 0;
        for (int i = 0; i < length; i++) {
            total += Math.abs(INTS[i] - SHORTS[i]);
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Max I32", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static float largestMagnitude() {
        float total = 0;
        for (int i = 0; i < length; i++) {
            total = Math.max(total, Math.abs(FLOATS[i]));
        }
        return total;
    }

    static final double[] ROW = new double[4];

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Multiply F64", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    @FailsWith("-XX:DisablePhases=statement groups")
    static double[] statementsOutsideALoop() {
        double first = DOUBLES[0], second = DOUBLES[1], third = DOUBLES[2], fourth = DOUBLES[3];
        ROW[0] = first * distance + 1;
        ROW[1] = second * distance + 2;
        ROW[2] = third * distance + 3;
        ROW[3] = fourth * distance + 4;
        return ROW;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Add I64", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static long sumWidened() {
        long total = 1;
        for (int i = 0; i < length; i++) {
            total += INTS[i];
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Max I64", "> 0"},
            applyIfCPUFeature = {"avx2", "true"})
    static long largestLong() {
        long total = Long.MIN_VALUE;
        for (int i = 0; i < length; i++) {
            total = Math.max(total, LONGS[i]);
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Min I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int smallestByBranch() {
        int total = Integer.MAX_VALUE;
        for (int i = 0; i < length; i++) {
            if (INTS[i] < total) {
                total = INTS[i];
            }
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Max F32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static float largestFloat() {
        float total = 0;
        for (int i = 0; i < length; i++) {
            total = Math.max(total, FLOATS[i]);
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Divide F32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    @IR(failOn = {IRNode.VECTOR_OF, "Add F32"})
    static float sumInOrder() {
        float total = 0;
        for (int i = 0; i < length; i++) {
            total += FLOATS[i] / (INTS[i] | 1);
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Compare I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int sumSome() {
        int total = 0;
        for (int i = 0; i < length; i++) {
            if (INTS[i] > 0 && BYTES[i] < 9) {
                total += SHORTS[i];
            }
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Multiply I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int hash() {
        int total = 1;
        for (int i = 0; i < length; i++) {
            total = 31 * total + CHARS[i];
        }
        return total;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Compare I32", "> 0", IRNode.VECTOR_OF, "MaskBits", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int findInt() {
        for (int i = 1; i < length; i++) {
            if (INTS[i] == key) {
                return i;
            }
        }
        return -1;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Compare I8", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int findEitherByte() {
        for (int i = 1; i < length; i++) {
            if (BYTES[i] == 127 || BYTES[i] == -128) {
                return i;
            }
        }
        return -1;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Compare I16", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int findMismatch() {
        for (int i = 1; i < length; i++) {
            if (CHARS[i] != (char) SHORTS[i]) {
                return i;
            }
        }
        return -1;
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Load I32", "> 0"},
            applyIfCPUFeature = {"sse4.1", "true"})
    static int nativeMemory() {
        int total = 0;
        for (long i = 0; i < SEGMENT.byteSize() / 4; i++) {
            total += SEGMENT.getAtIndex(ValueLayout.JAVA_INT, i);
        }
        return total;
    }
}
