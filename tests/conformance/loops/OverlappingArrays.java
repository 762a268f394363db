// Trap: source and destination are the same array at a small distance, so a vector load would miss an earlier iteration's store.
// Kernels are compiled on distinct arrays; distances are both run-time values and constants, in both loop directions.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:MaxVectorSize=32 -XX:+StressGCM -XX:+StressLCM -XX:StressSeed=40
import java.util.*;
import java.util.function.*;

public class OverlappingArrays {
    static final int SIZE = 300, LO = 70, HI = 230;
    interface Kernel<T> { void run(T to, T from, int d); }
    static <T> void sweep(String label, T clean, IntFunction<T> make, int reach, Kernel<T> k) {
        T a = make.apply(SIZE), b = make.apply(SIZE);
        for (int i = 0; i < 1000; i++) k.run(a, b, i % 5);
        for (int round = 0; round < 2; round++) for (int d = -reach; d <= reach; d++) {
            System.arraycopy(clean, 0, a, 0, SIZE);
            k.run(a, a, d);
            mix(digest(a));
            for (int i = 0; i < 4; i++) k.run(b, b, d);
        }
        done(label);
    }

    public static void main(String[] args) {
        byte[] bytes = new byte[SIZE];
        for (int i = 0; i < SIZE; i++) bytes[i] = (byte) (noise(i) % 30000);
        sweep("byte up", bytes, byte[]::new, 66, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + d] = (byte) (b[i] + 1); });
        sweep("byte down", bytes, byte[]::new, 66, (a, b, d) -> { for (int i = HI; i > LO; i--) a[i] += b[i + d]; });
        char[] chars = new char[SIZE];
        for (int i = 0; i < SIZE; i++) chars[i] = (char) (noise(i) % 30000);
        sweep("char up", chars, char[]::new, 66, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + d] = (char) (b[i] + 1); });
        sweep("char down", chars, char[]::new, 66, (a, b, d) -> { for (int i = HI; i > LO; i--) a[i] += b[i + d]; });
        int[] ints = new int[SIZE];
        for (int i = 0; i < SIZE; i++) ints[i] = (int) (noise(i) % 30000);
        sweep("int up", ints, int[]::new, 66, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + d] = b[i] + 1; });
        sweep("int down", ints, int[]::new, 66, (a, b, d) -> { for (int i = HI; i > LO; i--) a[i] += b[i + d]; });
        long[] longs = new long[SIZE];
        for (int i = 0; i < SIZE; i++) longs[i] = noise(i) % 30000;
        sweep("long up", longs, long[]::new, 66, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + d] = b[i] + 1; });
        sweep("long down", longs, long[]::new, 66, (a, b, d) -> { for (int i = HI; i > LO; i--) a[i] += b[i + d]; });
        float[] floats = new float[SIZE];
        for (int i = 0; i < SIZE; i++) floats[i] = (float) (noise(i) % 30000);
        sweep("float up", floats, float[]::new, 66, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + d] = b[i] + 1; });
        sweep("float down", floats, float[]::new, 66, (a, b, d) -> { for (int i = HI; i > LO; i--) a[i] += b[i + d]; });
        sweep("int constant -1", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + -1] = b[i] * 3 + 1; });
        sweep("int constant 1", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 1] = b[i] * 3 + 1; });
        sweep("int constant 2", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 2] = b[i] * 3 + 1; });
        sweep("int constant 3", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 3] = b[i] * 3 + 1; });
        sweep("int constant 4", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 4] = b[i] * 3 + 1; });
        sweep("int constant 7", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 7] = b[i] * 3 + 1; });
        sweep("int constant 8", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 8] = b[i] * 3 + 1; });
        sweep("int constant 9", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 9] = b[i] * 3 + 1; });
        sweep("int constant 15", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 15] = b[i] * 3 + 1; });
        sweep("int constant 17", ints, int[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 17] = b[i] * 3 + 1; });
        sweep("byte constant 3", bytes, byte[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 3] = (byte) (b[i] + 5); });
        sweep("byte constant 16", bytes, byte[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 16] = (byte) (b[i] + 5); });
        sweep("byte constant 31", bytes, byte[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 31] = (byte) (b[i] + 5); });
        sweep("byte constant 33", bytes, byte[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 33] = (byte) (b[i] + 5); });
        sweep("byte constant 63", bytes, byte[]::new, 0, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + 63] = (byte) (b[i] + 5); });
        sweep("plain copy", ints, int[]::new, 9, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i + d] = b[i]; });
        sweep("two stores", ints, int[]::new, 9, (a, b, d) -> { for (int i = LO; i < HI; i++) { a[i] = i; b[i + d] = -5; } });
        sweep("invariant element", ints, int[]::new, 9, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i] += b[150 + d]; });
        sweep("mirror", ints, int[]::new, 9, (a, b, d) -> { for (int i = LO; i < HI; i++) a[i] = b[SIZE - i + d] + 1; });
        sweep("different scales", ints, int[]::new, 9, (a, b, d) -> { for (int i = 10; i < 140; i++) a[2 * i + d] = b[i] + 1; });
    }

    // Reporting.
    static int digest(Object o) {
        if (o instanceof Number || o instanceof String || o instanceof Boolean || o instanceof Character) return o.hashCode();
        if (o instanceof int[] a) return Arrays.hashCode(a);
        if (o instanceof long[] a) return Arrays.hashCode(a);
        if (o instanceof byte[] a) return Arrays.hashCode(a);
        if (o instanceof short[] a) return Arrays.hashCode(a);
        if (o instanceof char[] a) return Arrays.hashCode(a);
        if (o instanceof float[] a) return Arrays.hashCode(a);
        if (o instanceof double[] a) return Arrays.hashCode(a);
        if (o instanceof boolean[] a) return Arrays.hashCode(a);
        if (o instanceof Object[] a) { int d = 1; for (Object e : a) d = d * 31 + digest(e); return d; }
        return o == null ? 0 : o.getClass().getName().hashCode();
    }
    static long noise(long i) { i = (i + 1) * 0xD1342543DE82EF95L; i ^= i >>> 31; i *= 0x9E3779B97F4A7C15L; return i ^ i >>> 29; }
    static void done(String label) { System.out.println(label + " checksum " + Long.toHexString(checksum)); checksum = 0; }
    static long checksum;
    static void mix(long v) { checksum = Long.rotateLeft(checksum, 23) * 0x9E3779B97F4A7C15L + v + 1; }
}
