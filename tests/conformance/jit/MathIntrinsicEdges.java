// Trap: a machine instruction stands in for a library method but differs at zero, NaN, ties, the sign bit or overflow.
// Only exactly specified results are compared; transcendental functions appear at their specified special cases alone.
// run:
// run: -Xbatch
// run: -Xbatch -XX:-TieredCompilation -XX:PerMethodTrapLimit=0
import java.lang.reflect.Array;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

public class MathIntrinsicEdges {
    static final long LMIN = Long.MIN_VALUE;
    static final long[] LONGS = {0, 1, -1, 2, -2, 3, 7, -7, 32, 63, 64, 65, 255, -129, 0x7FFFFFFFL, 0x80000000L, -0x80000000L, -0x80000001L,
        0xFFFFFFFFL, 1L << 32, (1L << 53) + 1, 1L << 62, -(1L << 62), 0x5555555555555555L, Long.MAX_VALUE - 1, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1};
    static final double[] DOUBLES = {0.0, -0.0, 1, -1, 0.5, -0.5, 2.5, -2.5, 3, 0.1, 0.49999999999999994, 0.4999999701976776, 16777217, 2147483647.5, -2147483648.5,
        4503599627370497.0, 9.3e18, -9.3e18, 1e-45, 3.4028235e38, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE, 1 / 0.0, -1 / 0.0, Double.NaN};
    static void longs(String label, LongBinaryOperator f) {
        for (int i = 0; i < 20000; i++) mix(f.applyAsLong(i & 63, i % 7 + 1));
        int thrown = 0;
        for (int round = 0; round < 4; round++) for (long a : LONGS) for (long b : LONGS) try { mix(f.applyAsLong(a, b)); } catch (ArithmeticException e) { thrown++; }
        done(label + " | " + attempt(() -> f.applyAsLong(0, 0)) + " " + attempt(() -> f.applyAsLong(LMIN, -1)) + " thrown " + thrown);
    }
    static void doubles(String label, DoubleBinaryOperator f) {
        for (int i = 0; i < 20000; i++) mix(Double.doubleToLongBits(f.applyAsDouble(i & 63, i % 7 + 1)));
        for (int round = 0; round < 4; round++) for (double a : DOUBLES) for (double b : DOUBLES) mix(Double.doubleToLongBits(f.applyAsDouble(a, b)));
        done(label + " | " + f.applyAsDouble(-0.0, 0.0) + " " + f.applyAsDouble(Double.NaN, -1));
    }
    static double special(double a, double result) { return a == 0 || !Double.isFinite(a) ? result : 0; }

    public static void main(String[] args) {
        longs("Integer.numberOfLeadingZeros((int) a) * 100 + Integer.numberOfTrailingZeros((int) b)", (a, b) -> Integer.numberOfLeadingZeros((int) a) * 100 + Integer.numberOfTrailingZeros((int) b));
        longs("Integer.bitCount((int) a) + Integer.highestOneBit((int) b)", (a, b) -> Integer.bitCount((int) a) + Integer.highestOneBit((int) b));
        longs("Integer.reverse((int) a) ^ Integer.reverseBytes((int) b)", (a, b) -> Integer.reverse((int) a) ^ Integer.reverseBytes((int) b));
        longs("Integer.rotateLeft((int) a, (int) b) - Integer.rotateRight((int) b, -33)", (a, b) -> Integer.rotateLeft((int) a, (int) b) - Integer.rotateRight((int) b, -33));
        longs("Integer.compareUnsigned((int) a, (int) b)", (a, b) -> Integer.compareUnsigned((int) a, (int) b));
        longs("Integer.divideUnsigned((int) a, (int) b) + Integer.remainderUnsigned((int) a, (int) b)", (a, b) -> Integer.divideUnsigned((int) a, (int) b) + Integer.remainderUnsigned((int) a, (int) b));
        longs("Math.addExact((int) a, (int) b)", (a, b) -> Math.addExact((int) a, (int) b));
        longs("Math.subtractExact((int) a, (int) b)", (a, b) -> Math.subtractExact((int) a, (int) b));
        longs("Math.multiplyExact((int) a, (int) b)", (a, b) -> Math.multiplyExact((int) a, (int) b));
        longs("Math.negateExact((int) a) ^ Math.incrementExact((int) b)", (a, b) -> Math.negateExact((int) a) ^ Math.incrementExact((int) b));
        longs("Math.decrementExact((int) a) + Math.abs((int) b)", (a, b) -> Math.decrementExact((int) a) + Math.abs((int) b));
        longs("Long.numberOfLeadingZeros(a) * 100 + Long.numberOfTrailingZeros(b)", (a, b) -> Long.numberOfLeadingZeros(a) * 100 + Long.numberOfTrailingZeros(b));
        longs("Long.bitCount(a) + Long.highestOneBit(b)", (a, b) -> Long.bitCount(a) + Long.highestOneBit(b));
        longs("Long.reverse(a) ^ Long.reverseBytes(b)", (a, b) -> Long.reverse(a) ^ Long.reverseBytes(b));
        longs("Long.rotateLeft(a, (int) b) - Long.rotateRight(b, -33)", (a, b) -> Long.rotateLeft(a, (int) b) - Long.rotateRight(b, -33));
        longs("Long.compareUnsigned(a, b)", (a, b) -> Long.compareUnsigned(a, b));
        longs("Long.divideUnsigned(a, b) + Long.remainderUnsigned(a, b)", (a, b) -> Long.divideUnsigned(a, b) + Long.remainderUnsigned(a, b));
        longs("Math.addExact(a, b)", (a, b) -> Math.addExact(a, b));
        longs("Math.subtractExact(a, b)", (a, b) -> Math.subtractExact(a, b));
        longs("Math.multiplyExact(a, b)", (a, b) -> Math.multiplyExact(a, b));
        longs("Math.negateExact(a) ^ Math.incrementExact(b)", (a, b) -> Math.negateExact(a) ^ Math.incrementExact(b));
        longs("Math.decrementExact(a) + Math.abs(b)", (a, b) -> Math.decrementExact(a) + Math.abs(b));
        longs("Math.multiplyHigh(a, b)", (a, b) -> Math.multiplyHigh(a, b));
        longs("Math.unsignedMultiplyHigh(a, b)", (a, b) -> Math.unsignedMultiplyHigh(a, b));
        longs("Math.toIntExact(a)", (a, b) -> Math.toIntExact(a));
        longs("Short.reverseBytes((short) a) * 65537L + Character.reverseBytes((char) b)", (a, b) -> Short.reverseBytes((short) a) * 65537L + Character.reverseBytes((char) b));
        longs("Float.floatToIntBits(Float.float16ToFloat((short) (a + b)))", (a, b) -> Float.floatToIntBits(Float.float16ToFloat((short) (a + b))));
        longs("Double.doubleToLongBits(Double.longBitsToDouble(a))", (a, b) -> Double.doubleToLongBits(Double.longBitsToDouble(a)));
        longs("Float.floatToIntBits(Float.intBitsToFloat((int) a))", (a, b) -> Float.floatToIntBits(Float.intBitsToFloat((int) a)));
        doubles("Math.min(a, b)", (a, b) -> Math.min(a, b));
        doubles("Math.max(a, b)", (a, b) -> Math.max(a, b));
        doubles("Math.min((float) a, (float) b)", (a, b) -> Math.min((float) a, (float) b));
        doubles("Math.max((float) a, -0f)", (a, b) -> Math.max((float) a, -0f));
        doubles("Math.abs(a)", (a, b) -> Math.abs(a));
        doubles("Math.round(a)", (a, b) -> Math.round(a));
        doubles("Math.round((float) a)", (a, b) -> Math.round((float) a));
        doubles("Math.floor(a)", (a, b) -> Math.floor(a));
        doubles("Math.ceil(a)", (a, b) -> Math.ceil(a));
        doubles("Math.rint(a)", (a, b) -> Math.rint(a));
        doubles("Math.sqrt(a)", (a, b) -> Math.sqrt(a));
        doubles("Math.signum(a)", (a, b) -> Math.signum(a));
        doubles("Math.signum((float) a)", (a, b) -> Math.signum((float) a));
        doubles("Math.copySign(a, b == b ? b : 1)", (a, b) -> Math.copySign(a, b == b ? b : 1));
        doubles("Math.fma(a, b, -0.1)", (a, b) -> Math.fma(a, b, -0.1));
        doubles("Math.fma((float) a, (float) b, -0f)", (a, b) -> Math.fma((float) a, (float) b, -0f));
        doubles("Double.compare(a, b)", (a, b) -> Double.compare(a, b));
        doubles("Double.isInfinite(a) ? 1 : Float.isFinite((float) b) ? 2 : 3", (a, b) -> Double.isInfinite(a) ? 1 : Float.isFinite((float) b) ? 2 : 3);
        doubles("Float.float16ToFloat(Float.floatToFloat16((float) (a * b)))", (a, b) -> Float.float16ToFloat(Float.floatToFloat16((float) (a * b))));
        doubles("special(a, Math.pow(a, 0.5))", (a, b) -> special(a, Math.pow(a, 0.5)));
        doubles("special(a, Math.pow(a, 2))", (a, b) -> special(a, Math.pow(a, 2)));
        doubles("special(a, Math.pow(a, -1))", (a, b) -> special(a, Math.pow(a, -1)));
        doubles("Math.pow(a, 0) + Math.pow(b, 1)", (a, b) -> Math.pow(a, 0) + Math.pow(b, 1));
        doubles("special(b, Math.pow(a, b))", (a, b) -> special(b, Math.pow(a, b)));
        doubles("special(a, Math.exp(a))", (a, b) -> special(a, Math.exp(a)));
        doubles("special(a, Math.log(a))", (a, b) -> special(a, Math.log(a)));
        doubles("special(a, Math.sin(a))", (a, b) -> special(a, Math.sin(a)));
        doubles("special(a, Math.tanh(a))", (a, b) -> special(a, Math.tanh(a)));
    }

    // Reporting.
    static String attempt(Callable<?> c) {
        try { return str(c.call()); } catch (Throwable t) { return "threw " + t.getClass().getName(); }
    }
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
    static void done(String label) { System.out.println(label + " checksum " + Long.toHexString(checksum)); checksum = 0; }
    static long checksum;
    static void mix(long v) { checksum = Long.rotateLeft(checksum, 23) * 0x9E3779B97F4A7C15L + v + 1; }
}
