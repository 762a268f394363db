// Trap: each bulk intrinsic has a path for every vector width, an overlapping last step, and cases that it leaves to the library.
// Sizes run past two of the widest vectors, at odd offsets, and bad ranges must throw just as the library's own code does.
// run:
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:UseAVX=0
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:MaxVectorSize=8 -XX:PerMethodTrapLimit=0
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToLongFunction;

public class Kernels {
    static final Random RANDOM = new Random(4);

    static String text(int length, boolean isWide) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) {
            chars[i] = "aab\u00e9\u0161\u6161".charAt(RANDOM.nextInt(isWide ? 6 : RANDOM.nextInt(40) == 0 ? 4 : 3));
        }
        return new String(chars);
    }

    static long searches(int size) {
        String text = text(size, RANDOM.nextBoolean());
        String pattern = text(RANDOM.nextInt(7), RANDOM.nextInt(4) == 0);
        int from = RANDOM.nextInt(size + 3) - 1;
        long found = text.indexOf(pattern, from) * 997L + text.indexOf(text.substring(size / 2)) * 31L;
        return found + text.indexOf('\u00e9', from) * 7L + text.indexOf(0x161, from) + new StringBuilder(text).indexOf(pattern);
    }

    static long conversions(int size) {
        String text = text(size, RANDOM.nextInt(3) == 0);
        char[] chars = new char[size + 5];
        text.getChars(size / 3, size, chars, 3);
        String widened = new StringBuilder("\u20ac").append(text).substring(1);
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        long sum = Arrays.hashCode(chars) + 3L * Arrays.hashCode(text.getBytes(StandardCharsets.ISO_8859_1));
        sum += 5L * Arrays.hashCode(StandardCharsets.US_ASCII.encode(text).array()) + widened.hashCode();
        return sum + (new String(utf8, StandardCharsets.UTF_8).equals(widened) ? 1 : 0) + text.compareTo(text(size, false));
    }

    /** Two texts that are the same up to some place, in either encoding. */
    static long comparisons(int size) {
        String start = text(size, RANDOM.nextInt(3) == 0);
        String first = start + text(RANDOM.nextInt(3), RANDOM.nextBoolean());
        String second = start + text(RANDOM.nextInt(20), RANDOM.nextBoolean());
        long sum = first.compareTo(second) * 31L + new StringBuilder(second).compareTo(new StringBuilder(first));
        char[] chars = first.toCharArray();
        char[] otherChars = RANDOM.nextInt(50) == 0 ? null : RANDOM.nextInt(50) == 0 ? chars : chars.clone();
        byte[] bytes = first.getBytes(StandardCharsets.UTF_8);
        byte[] otherBytes = Arrays.copyOf(bytes, bytes.length + RANDOM.nextInt(5) / 4);
        if (otherChars != null && size > 0 && RANDOM.nextBoolean()) {
            otherChars[RANDOM.nextInt(chars.length)] ^= (char) (1 << RANDOM.nextInt(16));
            otherBytes[RANDOM.nextInt(bytes.length)]++;
        }
        sum = sum * 4 + (Arrays.equals(chars, otherChars) ? 2 : 0) + (Arrays.equals(bytes, otherBytes) ? 1 : 0);
        return sum + new String(chars, size / 4, size - size / 4).hashCode();
    }

    static long fillsAndCopies(int size) {
        int from = RANDOM.nextInt(size + 1);
        int to = from + RANDOM.nextInt(size - from + 1);
        long value = RANDOM.nextLong();
        byte[] bytes = new byte[size];
        short[] shorts = new short[size];
        float[] floats = new float[size];
        long[] longs = RANDOM.longs(size).toArray();
        Object[] objects = new Object[size];
        Arrays.setAll(objects, i -> i);
        RANDOM.nextBytes(bytes);
        Arrays.fill(bytes, from, to, (byte) value);
        Arrays.fill(shorts, from, to, (short) value);
        Arrays.fill(floats, from, to, (float) value);
        System.arraycopy(bytes, from, bytes, size - to, to - from);
        System.arraycopy(longs, size - to, longs, from, to - from);
        System.arraycopy(objects, from, objects, size - to, to - from);
        Arrays.fill(objects, to, size, null);
        if (size >= 20) {
            System.arraycopy(bytes, from % 7, bytes, to % 7, 13);
            System.arraycopy(shorts, to % 9, shorts, from % 9, 3);
        }
        long[] changed = longs.clone();
        Arrays.fill(changed, to, size, value);
        long sum = Arrays.hashCode(bytes) + 3L * Arrays.hashCode(shorts) + 5L * Arrays.hashCode(floats);
        return sum + 7L * Arrays.hashCode(Arrays.copyOfRange(objects, from, size + 2)) + Arrays.mismatch(longs, changed);
    }

    static long badRanges(int size) {
        int[] choices = {0, 1, 2, size / 2, size, size + 1, -1, Integer.MAX_VALUE, Integer.MIN_VALUE};
        int[] at = RANDOM.ints(3, 0, size % 16 == 0 ? choices.length : 3).map(index -> choices[index]).toArray();
        int[] ints = RANDOM.ints(size).toArray();
        Object[] mixed = {"a", "b", size % 32 == 0 ? 1 : "c", "d"};
        String[] strings = new String[4];
        long outcome = 0;
        try {
            switch (RANDOM.nextInt(4)) {
                case 0 -> System.arraycopy(ints, at[0], ints, at[1], at[2]);
                case 1 -> Arrays.fill(ints, at[0], at[1] + at[2], 9);
                case 2 -> System.arraycopy(mixed, at[0], strings, at[1], at[2]);
                default -> text(size, true).getChars(at[0], at[0] + at[1], new char[size], at[2]);
            }
        } catch (IndexOutOfBoundsException | IllegalArgumentException | ArrayStoreException e) {
            outcome = e.getClass().getName().length();
        }
        return outcome + Arrays.hashCode(ints) + Arrays.hashCode(strings);
    }

    static BigInteger number(int bits) {
        BigInteger allOnes = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
        return RANDOM.nextInt(4) == 0 ? allOnes : new BigInteger(bits, RANDOM);
    }

    static long bigNumbers(int size) {
        BigInteger x = number(1 + 29 * size);
        BigInteger y = number(1 + RANDOM.nextInt(3000));
        BigInteger power = x.modPow(number(12), number(2 + 13 * size).setBit(0));
        return x.multiply(y).hashCode() + 3L * x.multiply(x).hashCode() + 5L * y.pow(2).hashCode() + power.hashCode();
    }

    static long bits(int size) {
        long x = RANDOM.nextLong();
        long mask = RANDOM.nextLong() >> size;
        long sum = Long.compress(x, mask) + 3 * Long.expand(x, mask) + Integer.compress((int) x, (int) mask);
        sum += Integer.expand(0x8123_4567, 0xf0f0_ff01) + Long.compress(-77, 0xff00_0000_0000_f00fL);
        return sum + Double.doubleToLongBits(Math.fma(x, 1e-9, mask)) + Float.floatToIntBits(Math.fma(size, 0.1f, -size / 10f));
    }

    static void check(String name, IntToLongFunction kernel) {
        long sum = 0;
        for (int round = 0; round < 8000; round++) {
            sum = 31 * sum + kernel.applyAsLong(round % 140);
        }
        System.out.println(name + " " + sum);
    }

    public static void main(String[] args) {
        check("searches", Kernels::searches);
        check("conversions", Kernels::conversions);
        check("comparisons", Kernels::comparisons);
        check("fills and copies", Kernels::fillsAndCopies);
        check("bad ranges", Kernels::badRanges);
        check("big numbers", Kernels::bigNumbers);
        check("bits", Kernels::bits);
    }
}
