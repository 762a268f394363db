// Trap: Java computes on bytes, shorts and chars in 32 bits; narrow vector lanes lose carries, sign bits and large shift counts.
// Conversions between element sizes must saturate, round and extend exactly as the scalar instructions do.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:MaxVectorSize=8 -XX:LoopUnrollLimit=200
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class SubwordLanes {
    static final int[] INTS = {0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 33, 127, 128, -128, -129, 255, 256, 32767, -32768, 65535, 65536,
        1 << 30, -(1 << 30), 0x55555555, 0x01FFFFFF, 0x7FFFFFFE, 0x7FFFFFFF, 0x80000000, 0x80000001};
    static final long[] LONGS = {0, 1, -1, 2, -2, 3, 7, -7, 32, 63, 64, 65, 255, -129, 0x7FFFFFFFL, 0x80000000L, -0x80000000L, -0x80000001L,
        0xFFFFFFFFL, 1L << 32, (1L << 53) + 1, 1L << 62, -(1L << 62), 0x5555555555555555L, Long.MAX_VALUE - 1, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1};
    static final double[] DOUBLES = {0.0, -0.0, 1, -1, 0.5, -0.5, 2.5, -2.5, 3, 0.1, 0.49999999999999994, 0.4999999701976776, 16777217, 2147483647.5, -2147483648.5,
        4503599627370497.0, 9.3e18, -9.3e18, 1e-45, 3.4028235e38, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE, 1 / 0.0, -1 / 0.0, Double.NaN};
    static final int N = 256;
    static final byte[] B = new byte[N], B2 = new byte[N], BO = new byte[N];
    static final short[] S = new short[N], S2 = new short[N], SO = new short[N];
    static final char[] C = new char[N], CO = new char[N];
    static final int[] I = new int[N], IO = new int[N];
    static final long[] L = new long[N], LO = new long[N];
    static final float[] F = new float[N], FO = new float[N];
    static final double[] D = new double[N];
    static void lanes(String label, Object out, IntConsumer k) {
        for (int i = 0; i < 700; i++) k.accept(i & 3);
        for (int shift : new int[] {0, 1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, -1}) { k.accept(shift); mix(digest(out)); }
        done(label + " | " + str(Array.get(out, 128)) + " " + str(Array.get(out, 255)));
    }

    public static void main(String[] args) {
        for (int i = 0; i < N; i++) {
            B[i] = (byte) i; B2[i] = (byte) noise(i); I[i] = INTS[i % INTS.length]; L[i] = LONGS[i % LONGS.length]; F[i] = (float) (D[i] = DOUBLES[i % DOUBLES.length]);
            S[i] = (short) (i % 2 == 0 ? i << 8 : noise(i)); S2[i] = (short) I[i]; C[i] = (char) ~S[i];
        }
        lanes("byte B[i] >>> k", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (B[i] >>> k); });
        lanes("byte B[i] << k", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (B[i] << k); });
        lanes("byte (B[i] & 0xFF) >> k", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) ((B[i] & 0xFF) >> k); });
        lanes("byte B[i] + B2[i] >> 1", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (B[i] + B2[i] >> 1); });
        lanes("byte B[i] * B2[i] >> 8", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (B[i] * B2[i] >> 8); });
        lanes("byte Math.abs(B[i] - B2[i])", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (Math.abs(B[i] - B2[i])); });
        lanes("byte Math.min(B[i] + 100, 127)", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (Math.min(B[i] + 100, 127)); });
        lanes("byte B[i] > B2[i] ? B[i] : k", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (B[i] > B2[i] ? B[i] : k); });
        lanes("byte F[i]", BO, k -> { for (int i = 0; i < N; i++) BO[i] = (byte) (F[i]); });
        lanes("short S[i] >>> 3", SO, k -> { for (int i = 0; i < N; i++) SO[i] = (short) (S[i] >>> 3); });
        lanes("short S[i] >> k", SO, k -> { for (int i = 0; i < N; i++) SO[i] = (short) (S[i] >> k); });
        lanes("short S[i] * S2[i] >> 16", SO, k -> { for (int i = 0; i < N; i++) SO[i] = (short) (S[i] * S2[i] >> 16); });
        lanes("short Math.max(S[i], C[i])", SO, k -> { for (int i = 0; i < N; i++) SO[i] = (short) (Math.max(S[i], C[i])); });
        lanes("short S[i] / 4", SO, k -> { for (int i = 0; i < N; i++) SO[i] = (short) (S[i] / 4); });
        lanes("short B[i] * (B2[i] & 0xFF)", SO, k -> { for (int i = 0; i < N; i++) SO[i] = (short) (B[i] * (B2[i] & 0xFF)); });
        lanes("short D[i]", SO, k -> { for (int i = 0; i < N; i++) SO[i] = (short) (D[i]); });
        lanes("char C[i] >> k", CO, k -> { for (int i = 0; i < N; i++) CO[i] = (char) (C[i] >> k); });
        lanes("char Math.abs(C[i])", CO, k -> { for (int i = 0; i < N; i++) CO[i] = (char) (Math.abs(C[i])); });
        lanes("char C[i] - S[i] >>> 4", CO, k -> { for (int i = 0; i < N; i++) CO[i] = (char) (C[i] - S[i] >>> 4); });
        lanes("char B[i]", CO, k -> { for (int i = 0; i < N; i++) CO[i] = (char) (B[i]); });
        lanes("int I[i] << B[i]", IO, k -> { for (int i = 0; i < N; i++) IO[i] = I[i] << B[i]; });
        lanes("int I[i] >>> k | I[i] << -k", IO, k -> { for (int i = 0; i < N; i++) IO[i] = I[i] >>> k | I[i] << -k; });
        lanes("int S[i] * S[i] + S2[i] * S2[i]", IO, k -> { for (int i = 0; i < N; i++) IO[i] = S[i] * S[i] + S2[i] * S2[i]; });
        lanes("int C[i] * C[i]", IO, k -> { for (int i = 0; i < N; i++) IO[i] = C[i] * C[i]; });
        lanes("int F[i]", IO, k -> { for (int i = 0; i < N; i++) IO[i] = (int) (F[i]); });
        lanes("int Math.round(F[i])", IO, k -> { for (int i = 0; i < N; i++) IO[i] = Math.round(F[i]); });
        lanes("int L[i] >> k", IO, k -> { for (int i = 0; i < N; i++) IO[i] = (int) (L[i] >> k); });
        lanes("long L[i] >> k", LO, k -> { for (int i = 0; i < N; i++) LO[i] = L[i] >> k; });
        lanes("long (L[i] & 0xFFFFFFFFL) * I[i]", LO, k -> { for (int i = 0; i < N; i++) LO[i] = (L[i] & 0xFFFFFFFFL) * I[i]; });
        lanes("long I[i] << k", LO, k -> { for (int i = 0; i < N; i++) LO[i] = (long) (I[i] << k); });
        lanes("long D[i]", LO, k -> { for (int i = 0; i < N; i++) LO[i] = (long) (D[i]); });
        lanes("float L[i]", FO, k -> { for (int i = 0; i < N; i++) FO[i] = (float) (L[i]); });
        lanes("float -F[i]", FO, k -> { for (int i = 0; i < N; i++) FO[i] = -F[i]; });
        lanes("float Math.min(F[i], -F[N - 1 - i])", FO, k -> { for (int i = 0; i < N; i++) FO[i] = Math.min(F[i], -F[N - 1 - i]); });
        lanes("float F[i] > k ? F[i] : -0f", FO, k -> { for (int i = 0; i < N; i++) FO[i] = F[i] > k ? F[i] : -0f; });
    }

    // Reporting.
    static String str(Object o) {
        if (o == null) return "null";
        if (o instanceof Character c) return "#" + (int) c;
        if (o instanceof Class<?> c) return c.getName();
        if (o instanceof Number || o instanceof CharSequence || o instanceof Boolean) return o.toString();
        if (!o.getClass().isArray()) return o.getClass().getName();
        int n = Array.getLength(o);
        if (n > 24 && !(o instanceof Object[])) return "[" + n + " elements, hash " + digest(o) + "]";
        StringJoiner s = new StringJoiner(",", "[", "]");
        for (int i = 0; i < n; i++) s.add(str(Array.get(o, i)));
        return s.toString();
    }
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
