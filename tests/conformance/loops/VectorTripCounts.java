// Trap: vector main loops, vector post loops and scalar tails must together cover each index once, and nothing beyond.
// Every trip count from 0 to 70, and some around larger vector multiples, runs from several start offsets for each element type.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:MaxVectorSize=16 -XX:LoopMaxUnroll=32
import java.util.*;
import java.util.function.*;

public class VectorTripCounts {
    static final int SIZE = 340;
    static final int[] LARGE = {127, 128, 129, 255, 256, 257, 319};
    interface Kernel<T> { void run(T a, T b, T c, int from, int to); }
    static <T> void sweep(String label, Supplier<T> fresh, Kernel<T> k) {
        T a = fresh.get(), b = fresh.get(), c = fresh.get(), clean = fresh.get();
        for (int i = 0; i < 1200; i++) k.run(a, b, c, i & 3, i % 4 == 0 ? 330 : 4 + i % 97);
        for (int from : new int[] {0, 1, 7, 16}) for (int t = 0; t <= 70 + LARGE.length; t++) {
            System.arraycopy(clean, 0, a, 0, SIZE);
            k.run(a, b, c, from, from + (t <= 70 ? t : LARGE[t - 71]));
            mix(digest(a));
        }
        done(label);
    }
    static byte[] bytes() { byte[] a = new byte[SIZE]; for (int i = 0; i < SIZE; i++) a[i] = (byte) noise(i); return a; }
    static short[] shorts() { short[] a = new short[SIZE]; for (int i = 0; i < SIZE; i++) a[i] = (short) noise(i); return a; }
    static char[] chars() { char[] a = new char[SIZE]; for (int i = 0; i < SIZE; i++) a[i] = (char) noise(i); return a; }
    static int[] ints() { int[] a = new int[SIZE]; for (int i = 0; i < SIZE; i++) a[i] = (int) noise(i); return a; }
    static long[] longs() { long[] a = new long[SIZE]; for (int i = 0; i < SIZE; i++) a[i] = noise(i); return a; }
    static float[] floats() { float[] a = new float[SIZE]; for (int i = 0; i < SIZE; i++) a[i] = (float) (noise(i) % 999 / 7.0); return a; }
    static double[] doubles() { double[] a = new double[SIZE]; for (int i = 0; i < SIZE; i++) a[i] = noise(i) % 999 / 7.0; return a; }

    public static void main(String[] args) {
        sweep("byte accumulate", VectorTripCounts::bytes, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] += (byte) (b[i] * c[i + 1] + 3); });
        sweep("byte fill", VectorTripCounts::bytes, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = (byte) -from; });
        sweep("byte downwards", VectorTripCounts::bytes, (a, b, c, from, to) -> { for (int i = to - 1; i >= from; i--) a[i] -= b[i + 2]; });
        sweep("short accumulate", VectorTripCounts::shorts, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] += (short) (b[i] * c[i + 1] + 3); });
        sweep("short fill", VectorTripCounts::shorts, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = (short) -from; });
        sweep("short downwards", VectorTripCounts::shorts, (a, b, c, from, to) -> { for (int i = to - 1; i >= from; i--) a[i] -= b[i + 2]; });
        sweep("char accumulate", VectorTripCounts::chars, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] += (char) (b[i] * c[i + 1] + 3); });
        sweep("char fill", VectorTripCounts::chars, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = (char) -from; });
        sweep("char downwards", VectorTripCounts::chars, (a, b, c, from, to) -> { for (int i = to - 1; i >= from; i--) a[i] -= b[i + 2]; });
        sweep("int accumulate", VectorTripCounts::ints, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] += b[i] * c[i + 1] + 3; });
        sweep("int fill", VectorTripCounts::ints, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = -from; });
        sweep("int downwards", VectorTripCounts::ints, (a, b, c, from, to) -> { for (int i = to - 1; i >= from; i--) a[i] -= b[i + 2]; });
        sweep("long accumulate", VectorTripCounts::longs, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] += b[i] * c[i + 1] + 3; });
        sweep("long fill", VectorTripCounts::longs, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = (long) -from; });
        sweep("long downwards", VectorTripCounts::longs, (a, b, c, from, to) -> { for (int i = to - 1; i >= from; i--) a[i] -= b[i + 2]; });
        sweep("float accumulate", VectorTripCounts::floats, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] += b[i] * c[i + 1] + 3; });
        sweep("float fill", VectorTripCounts::floats, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = (float) -from; });
        sweep("float downwards", VectorTripCounts::floats, (a, b, c, from, to) -> { for (int i = to - 1; i >= from; i--) a[i] -= b[i + 2]; });
        sweep("double accumulate", VectorTripCounts::doubles, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] += b[i] * c[i + 1] + 3; });
        sweep("double fill", VectorTripCounts::doubles, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = (double) -from; });
        sweep("double downwards", VectorTripCounts::doubles, (a, b, c, from, to) -> { for (int i = to - 1; i >= from; i--) a[i] -= b[i + 2]; });
        sweep("byte index", VectorTripCounts::bytes, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = (byte) (i * 3 + b[i]); });
        sweep("byte gaps", VectorTripCounts::bytes, (a, b, c, from, to) -> { for (int i = from; i < to; i += 3) { a[i] += b[i]; a[i + 1] += b[i + 1]; } });
        sweep("int index", VectorTripCounts::ints, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = i * 3 + b[i]; });
        sweep("int gaps", VectorTripCounts::ints, (a, b, c, from, to) -> { for (int i = from; i < to; i += 3) { a[i] += b[i]; a[i + 1] += b[i + 1]; } });
        sweep("double index", VectorTripCounts::doubles, (a, b, c, from, to) -> { for (int i = from; i < to; i++) a[i] = i * 3 + b[i]; });
        sweep("double gaps", VectorTripCounts::doubles, (a, b, c, from, to) -> { for (int i = from; i < to; i += 3) { a[i] += b[i]; a[i + 1] += b[i + 1]; } });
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
