// Integer arithmetic at the edges. No invokedynamic: runs before method handles do.
public class IntMath {
    static final int[] INTS = {0, 1, -1, 2, 7, -7, 31, 32, 33, -129, 0x8000, 0x12345678, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, 63, 64, -65, 1L << 31, 1L << 32, -1L << 32, 0x123456789abcdef0L, Long.MAX_VALUE, Long.MIN_VALUE};
    static byte sb; static short ss; static char sc; static long sl;
    byte b; short s; char c; long l;

    static void p(String label, long... values) {
        StringBuilder line = new StringBuilder(label);
        for (long v : values) line.append(' ').append(v);
        System.out.println(line);
    }

    static int compare(int a, int b) { return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0); }
    static int compare(long a, long b) { return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0); }

    @SuppressWarnings("lossy-conversions")
    public static void main(String[] args) {
        for (int a : INTS) {
            p("int a neg not i2b i2c i2s abs", a, -a, ~a, (byte) a, (char) a, (short) a, Math.abs(a));
            p("int nlz ntz pop rev bswap", Integer.numberOfLeadingZeros(a), Integer.numberOfTrailingZeros(a), Integer.bitCount(a), Integer.reverse(a), Integer.reverseBytes(a));
            for (int b : INTS) {
                p("int a b + - * << >> >>> & | ^ cmp", a, b, a + b, a - b, a * b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b, compare(a, b));
                if (b != 0) p("int / % floor unsigned", a / b, a % b, Math.floorDiv(a, b), Math.floorMod(a, b), Integer.divideUnsigned(a, b), Integer.remainderUnsigned(a, b));
            }
        }
        for (long a : LONGS) {
            p("long a neg l2i nlz ntz pop", a, -a, (int) a, Long.numberOfLeadingZeros(a), Long.numberOfTrailingZeros(a), Long.bitCount(a));
            for (long b : LONGS) {
                p("long a b + - * << >> >>> & | ^ cmp", a, b, a + b, a - b, a * b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b, compare(a, b));
                if (b != 0) p("long / % high unsigned", a / b, a % b, Math.multiplyHigh(a, b), Math.unsignedMultiplyHigh(a, b), Long.divideUnsigned(a, b));
            }
        }
        for (int op = 0; op < 7; op++) {
            try {
                p("no exception", switch (op) {
                    case 0 -> INTS[1] / INTS[0];
                    case 1 -> INTS[0] % INTS[0];
                    case 2 -> LONGS[1] / LONGS[0];
                    case 3 -> LONGS[1] % LONGS[0];
                    case 4 -> Math.addExact(INTS[12], 1);
                    case 5 -> Math.multiplyExact(LONGS[11], -1L);
                    default -> Math.toIntExact(LONGS[6]);
                });
            } catch (ArithmeticException e) { p(e.toString(), op); }
        }
        IntMath o = new IntMath();
        long[] longs = new long[2];
        for (int a : INTS) {
            p("narrow fields", sb += a, ss -= a, sc += a, o.b -= a, o.s += a, o.c -= a, sb >>>= 1, o.s >>>= 1);
            p("dup2 forms", sl++, o.l += a, o.l--, longs[1] -= a, longs[1]++, longs[0] = o.l = sl = sl * 3 + a);
            int i = a;
            i += 127; i -= 128; i += 128; i += 32767; i -= 32768; i += 32768;
            p("iinc and wide iinc", i, i++ + ++i, i = i--, i);
        }
        p("constants", -1, 5, 6, -128, 127, 128, -129, 32767, -32768, 32768, '\uffff', 0x80000000, 0x80000000L);
    }
}
