// Trap: float sums and products must keep their sequential order; min and max must keep NaN and the sign of zero in any lane.
// Integer reductions may be reordered only when no partial result is used inside the loop.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:LoopUnrollLimit=250 -XX:MaxVectorSize=32
import java.util.function.*;

public class ReductionOrder {
    static final int MAX = Integer.MAX_VALUE;
    static final int SIZE = 150;
    static final float[] F = new float[SIZE];
    static final double[] D = new double[SIZE];
    static final int[] I = new int[SIZE], OUT = new int[SIZE];
    static final long[] L = new long[SIZE];
    static void plant(int i, double v) { D[i] = v; F[i] = (float) v; }
    static void reset() { for (int i = 0; i < SIZE; i++) { plant(i, Math.scalb(1 + noise(i) % 1000 / 3001.0, i % 5 * 9 - 18) * (i % 3 == 0 ? -1 : 1)); I[i] = (int) noise(i) | 1; L[i] = noise(i) | 1; } }
    static void sweep(String label, IntToDoubleFunction k) {
        reset();
        for (int i = 0; i < 1200; i++) mix(Double.doubleToLongBits(k.applyAsDouble(SIZE - i % 8)));
        for (int n = 0; n <= 70; n++) mix(Double.doubleToLongBits(k.applyAsDouble(n)));
        String line = label + " | " + k.applyAsDouble(SIZE);
        double[][] backgroundAndOdd = {{1, Double.NaN}, {0.0, -0.0}, {-0.0, 0.0}, {-0.0, -0.0}, {1, 0x1p60}, {-3, 1 / 0.0}};
        for (double[] pair : backgroundAndOdd) {
            for (int i = 0; i < SIZE; i++) plant(i, pair[0]);
            for (int i = 0; i < SIZE; i++) { plant(i, pair[1]); double r = k.applyAsDouble(SIZE); mix(Double.doubleToLongBits(r)); if (i == 77) line += " " + r; plant(i, pair[0]); }
        }
        done(line);
    }
    static double fold(long v) { return (int) (v ^ v >>> 32); }

    @SuppressWarnings("lossy-conversions")
    public static void main(String[] args) {
        sweep("float s += F[i]", n -> { float s = F[0]; for (int i = 1; i < n; i++) s += F[i]; return s; });
        sweep("float s *= F[i]", n -> { float s = F[0]; for (int i = 1; i < n; i++) s *= F[i]; return s; });
        sweep("float s += F[i] * F[i - 1]", n -> { float s = F[0]; for (int i = 1; i < n; i++) s += F[i] * F[i - 1]; return s; });
        sweep("float s = F[i] - s", n -> { float s = F[0]; for (int i = 1; i < n; i++) s = F[i] - s; return s; });
        sweep("float s = Math.min(s, F[i])", n -> { float s = F[0]; for (int i = 1; i < n; i++) s = Math.min(s, F[i]); return s; });
        sweep("float s = Math.max(s, F[i] * 2)", n -> { float s = F[0]; for (int i = 1; i < n; i++) s = Math.max(s, F[i] * 2); return s; });
        sweep("float s = s < F[i] ? s : F[i]", n -> { float s = F[0]; for (int i = 1; i < n; i++) s = s < F[i] ? s : F[i]; return s; });
        sweep("double s += D[i]", n -> { double s = D[0]; for (int i = 1; i < n; i++) s += D[i]; return s; });
        sweep("double s *= D[i]", n -> { double s = D[0]; for (int i = 1; i < n; i++) s *= D[i]; return s; });
        sweep("double s += D[i] * D[i - 1]", n -> { double s = D[0]; for (int i = 1; i < n; i++) s += D[i] * D[i - 1]; return s; });
        sweep("double s = D[i] - s", n -> { double s = D[0]; for (int i = 1; i < n; i++) s = D[i] - s; return s; });
        sweep("double s = Math.min(s, D[i])", n -> { double s = D[0]; for (int i = 1; i < n; i++) s = Math.min(s, D[i]); return s; });
        sweep("double s = Math.max(s, D[i] * 2)", n -> { double s = D[0]; for (int i = 1; i < n; i++) s = Math.max(s, D[i] * 2); return s; });
        sweep("double s = s < D[i] ? s : D[i]", n -> { double s = D[0]; for (int i = 1; i < n; i++) s = s < D[i] ? s : D[i]; return s; });
        sweep("float into double", n -> { double s = -0.0; for (int i = 0; i < n; i++) s += F[i]; return s; });
        sweep("double into int", n -> { int s = 0; for (int i = 0; i < n; i++) s += D[i]; return s; });
        sweep("constant addend", n -> { float s = 16777200f; for (int i = 0; i < n; i++) s += 1f; return s; });
        sweep("int s += I[i] * I[i]", n -> { int s = 5; for (int i = 0; i < n; i++) s += I[i] * I[i]; return s; });
        sweep("int s *= I[i]", n -> { int s = 5; for (int i = 0; i < n; i++) s *= I[i]; return s; });
        sweep("int s = s * 31 + I[i]", n -> { int s = 5; for (int i = 0; i < n; i++) s = s * 31 + I[i]; return s; });
        sweep("int s = Math.max(s, I[i] + MAX)", n -> { int s = 5; for (int i = 0; i < n; i++) s = Math.max(s, I[i] + MAX); return s; });
        sweep("int s = (s + I[i]) ^ I[i] >> 3", n -> { int s = 5; for (int i = 0; i < n; i++) s = (s + I[i]) ^ I[i] >> 3; return s; });
        sweep("int s = (short) (s + I[i] * 3)", n -> { int s = 5; for (int i = 0; i < n; i++) s = (short) (s + I[i] * 3); return s; });
        sweep("long s += I[i] * 77", n -> { long s = -1; for (int i = 0; i < n; i++) s += I[i] * 77; return fold(s); });
        sweep("long s += I[i] * 77L", n -> { long s = -1; for (int i = 0; i < n; i++) s += I[i] * 77L; return fold(s); });
        sweep("long s &= L[i] | ~(1L << i)", n -> { long s = -1; for (int i = 0; i < n; i++) s &= L[i] | ~(1L << i); return fold(s); });
        sweep("long s = Math.min(s, L[i] * 3)", n -> { long s = -1; for (int i = 0; i < n; i++) s = Math.min(s, L[i] * 3); return fold(s); });
        sweep("prefix sums", n -> { int s = 0; for (int i = 0; i < n; i++) OUT[i] = s += I[i] * 3; return s + OUT[n / 2]; });
        sweep("last but one", n -> { int s = 0, before = 0; for (int i = 0; i < n; i++) { before = s; s += I[i] * 3; } return before; });
    }

    // Reporting.
    static long noise(long i) { i = (i + 1) * 0xD1342543DE82EF95L; i ^= i >>> 31; i *= 0x9E3779B97F4A7C15L; return i ^ i >>> 29; }
    static void done(String label) { System.out.println(label + " checksum " + Long.toHexString(checksum)); checksum = 0; }
    static long checksum;
    static void mix(long v) { checksum = Long.rotateLeft(checksum, 23) * 0x9E3779B97F4A7C15L + v + 1; }
}
