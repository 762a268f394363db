// Large angles that lie very near a multiple of pi/2 need many bits of pi. They come from its continued fraction.
import java.math.*;
import java.util.function.DoubleUnaryOperator;

public class LargeAngles {
    static final MathContext DIGITS = new MathContext(420);

    static BigDecimal arctangentOfInverse(int n) {
        BigDecimal sum = BigDecimal.ZERO, power = BigDecimal.ONE.divide(BigDecimal.valueOf(n), DIGITS);
        for (int k = 1; k < 700; k += 2) {
            sum = sum.add(power.divide(BigDecimal.valueOf(k), DIGITS), DIGITS);
            power = power.divide(BigDecimal.valueOf(-n * n), DIGITS);
        }
        return sum;
    }

    /** The 53-bit integer whose product with 2^exponent is nearest to a multiple of the period, times that power. */
    static double nearMultiple(BigDecimal period, int exponent) {
        BigDecimal rest = BigDecimal.TWO.pow(exponent, DIGITS).divide(period, DIGITS).remainder(BigDecimal.ONE);
        for (long previous = 0, current = 1; ; ) {
            BigDecimal inverse = BigDecimal.ONE.divide(rest, DIGITS), whole = inverse.setScale(0, RoundingMode.FLOOR);
            BigInteger next = whole.toBigInteger().multiply(BigInteger.valueOf(current)).add(BigInteger.valueOf(previous));
            if (next.bitLength() > 53) return Math.scalb((double) current, exponent);
            previous = current;
            current = next.longValue();
            rest = inverse.subtract(whole);
        }
    }

    static boolean isClose(DoubleUnaryOperator fast, DoubleUnaryOperator strict, double angle) {
        double expected = strict.applyAsDouble(angle);
        return Math.abs(fast.applyAsDouble(angle) - expected) <= 2 * Math.ulp(expected);
    }

    public static void main(String[] args) {
        BigDecimal halfPi = arctangentOfInverse(5).multiply(BigDecimal.valueOf(8)).subtract(arctangentOfInverse(239).multiply(BigDecimal.TWO));
        int far = 0;
        for (int exponent = -50; exponent < 970; exponent++) {
            double angle = nearMultiple(halfPi, exponent);
            if (!isClose(Math::sin, StrictMath::sin, angle)) far++;
            if (!isClose(Math::cos, StrictMath::cos, -angle)) far++;
            if (!isClose(Math::tan, StrictMath::tan, angle)) far++;
        }
        System.out.println("results that are far from StrictMath's: " + far);
    }
}
