// Trap: conversions of binary16 numbers become instructions, alone and in vectors. Ties, subnormal numbers and overflow must round
// as the library's code does. Which NaN comes out is not specified.
// run: -Xbatch
// run: -Xbatch -XX:MaxVectorSize=16
// run: -Xbatch -XX:UseAVX=0
import java.util.Arrays;

public class HalfFloats {
    static final int COUNT = 1 << 16;

    static void widen(short[] halves, float[] floats) {
        for (int i = 0; i < halves.length; i++) floats[i] = Float.float16ToFloat(halves[i]);
    }

    static void narrow(float[] floats, short[] halves) {
        for (int i = 0; i < floats.length; i++) halves[i] = Float.floatToFloat16(floats[i]);
    }

    static void narrowIntoInts(float[] floats, int[] halves) {
        for (int i = 0; i < floats.length; i++) halves[i] = Float.floatToFloat16(floats[i] * 3) + 1;
    }

    static long oneByOne(int bits, float number) {
        return Float.floatToIntBits(Float.float16ToFloat((short) bits)) * 31L + Float.floatToFloat16(number);
    }

    public static void main(String[] args) {
        short[] all = new short[COUNT];
        for (int i = 0; i < COUNT; i++) all[i] = (short) i;
        float[] floats = new float[COUNT];
        short[] halves = new short[COUNT];
        int[] ints = new int[COUNT];
        // Steps of a float's last place from each binary16 number: around it, and around the tie with the next.
        for (int steps : new int[] {0, 1, 0xfff, 0x1000, 0x1001, 0x1fff, 0x2000, 0x10000, 0x400000, 0x1000, 0}) {
            widen(all, floats);
            long sum = Arrays.hashCode(floats);
            for (int i = 0; i < COUNT; i++) {
                if (Float.isFinite(floats[i])) floats[i] = Float.intBitsToFloat(Float.floatToRawIntBits(floats[i]) + steps);
                if (Float.isNaN(floats[i])) floats[i] = i % 2 == 0 ? Float.MAX_VALUE : -Float.MIN_VALUE;
                sum = sum * 31 + oneByOne(i * 65537, floats[i]);
            }
            narrow(floats, halves);
            narrowIntoInts(floats, ints);
            System.out.println(steps + ": " + sum + " " + Arrays.hashCode(halves) + " " + Arrays.hashCode(ints));
        }
        Arrays.fill(floats, Float.NaN);
        narrow(floats, halves);
        System.out.println(Float.float16ToFloat(halves[99]));
    }
}
