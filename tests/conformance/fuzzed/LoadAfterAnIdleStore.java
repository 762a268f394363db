// run: -XX:+AbortVMOnCompilationFailure -XX:CompileCommand=quiet -Xbatch -XX:CompileThresholdScaling=0.002 -XX:CompileCommand=compileonly,LoadAfter*::* -XX:StressSeed=64090 -XX:+StressGCM -XX:+StressLCM
// In m63 a store of the value that a field already has must not let a later load pass an earlier store.
@SuppressWarnings({"cast", "divzero", "fallthrough", "finally", "lossy-conversions"})
public class LoadAfterAnIdleStore {
    static long hash;
    static int round;
    static int s9 = 9;
    static final int s10 = 2;
    static long s11 = 36028797018963968L;
    static long s12 = 7195452008418609528L;
    static int s13 = 65536;
    static boolean s14 = false;
    static volatile Base s15 = new Base(s13);
    static Base s16 = new Base(s9);
    static Left s17 = new Left(s9);
    static Shape s18 = new Base(s13);
    static int[] s19 = new int[8];
    static long[] s20 = new long[] {s12, s11, s12, s12, s11, s11, -9223372036854775808L, s11};
    static volatile int[] s21 = new int[] {-421, s9, s13, s9, s13, s9, s9, s13};
    static final Base[] s22 = fill(new Base[8 + ((-1) & 7)], s15, s16);

    interface Shape {
        long state();
    }

    static class Base implements Shape {
        Base f1;
        int f2;
        long f5;
        long f6;
        int f7;
        boolean f8;
        Base(int seed) {
            f1 = this;
            f2 = seed * 6;
            f5 = (long) (seed * 3);
            f6 = (long) (seed * 7);
            f7 = seed * 1;
            f8 = seed > 0;
        }
        public long state() { return 2 + 5L * f2 + 7L * f5 + 9L * f6 + 11L * f7 + 13L * (f8 ? 1 : 0); }
    }

    static class Left extends Base {
        int f3;
        volatile int f4;
        Left(int seed) {
            super(seed);
            f3 = seed * 4;
            f4 = seed * 3;
        }
        public long state() { return super.state() + 3 + 3L * f3 + 5L * f4; }
    }

    static final class Right extends Base {
        Right(int seed) {
            super(seed);
        }
        public long state() { return super.state() + 4; }
    }

    static class Late extends Left {
        static { hash += round; }
        static Object make(int seed) { return new Late(seed); }
        Late(int seed) {
            super(seed);
        }
        public long state() { return super.state() + 5; }

        public long m27(long[] p29) {
            return 0L;
        }
    }

    static class Other implements Shape {
        Other(int seed) {
        }
        public long state() { return 6; }
    }

    static int m23(int p24, int p25, Base p26) {
        return 0;
    }

    static int m31(Shape p32, long p33, Left p34) {
        return 0;
    }

    static int[] m47(int p48, int p49, long p50, boolean p51, int p52, int p53, Base[] p54, Base[] p55) {
        return new int[8];
    }

    static int[] m63(boolean p64, Base p65, Base p66) {
        int v67 = (s19[6] + (-1)) << 37;
        int v68 = s21[v67 & 7];
        boolean v69 = ((long) s21[v67 & 7]) < (s14 ? 9223372036854775807L : s12);
        int v70 = s19[v68 >>> 29];
        Base[] v71 = s22;
        p66.f5 = s11;
        long v72 = p66.f5;
        p65.f5 = p65.f5;
        hash = v72 + hash * 31;
        hash = p66.f5 + hash * 31;
        loop74: for (long i73 = v72 & 255L, i73Fuel = 33; (i73 <= ((long) s21[v67 & 7])) && i73Fuel-- > 0; i73 -= 1) {
            hash = (((((int) (byte) v70 / 32) / ((0 % -7) | 1)) < 4) ? 1 : 0) + hash * 31;
        }
        hash = m23(p66.f2, m31(p66, v72, s17), s22[v70 & 7]) + hash * 31;
        hash = m23(m31(p66, v72, s17), s13 & (-2147483647), v71[(-6) & 7]) + hash * 31;
        switch (((v70 < v70 ? v70 : v70) & 7) + 2147483640) {
            case 2147483642: {
                break;
            }
            default: {
                v70 = m23(s17.f3, s9, s22[v70 & 7]);
            }
            case 2147483641: {
                break;
            }
            case 2147483644: {
                break;
            }
        }
        hash = Integer.divideUnsigned(v67, v68) + hash * 31;
        hash = Integer.divideUnsigned(v67, v68) + hash * 31;
        hash = Integer.remainderUnsigned(v67, v68) + hash * 31;
        (new int[] {v70, s13, v68, v70, v68, v68, v68, v67})[((-1987319338) % ((-672) | 1) < 0 ? (-1987319338) : v67) & 1] *= (v68 / 2);
        Base v75 = new Base(v70);
        Base v76 = new Left(-256);
        hash = ((v75.f1 == v75) ? 1 : 0) + hash * 31;
        hash = v75.f7 + hash * 31;
        hash = v76.f7 + hash * 31;
        long v77 = v72 / 8505335111496163749L;
        hash = (((v70 & 7) == 1) ? 1 : 0) + hash * 31;
        hash = (p64 ? 1 : 0) + hash * 31;
        hash = v68 + hash * 31;
        hash = (v69 ? 1 : 0) + hash * 31;
        hash = v72 + hash * 31;
        hash = digest(v76) + hash * 31;
        hash = v77 + hash * 31;
        return s21;
    }

    static void drive() {
        s9 = (round % 17 - 0);
        s11 = (new long[] {-70368744177664L, 32769L, 803L, 7108571927632269974L, -127L})[round % 5];
        s12 = ((long) (round % 28 - 3));
        s13 = ((int) (round * -3279135587300973320L >> round));
        s14 = (round > 66);
        try {
            s15 = ((round == 48) ? (new Base(s10)) : (new Left(-6)));
        } catch (RuntimeException e79) {
            hash = hash * 31 + e79.getClass().getName().length();
        }
        try {
            s16 = ((round > 42 && round % 3 == 0) ? (new Right(s9)) : ((round > 46 && round % 3 == 0) ? s15 : s15));
        } catch (RuntimeException e80) {
            hash = hash * 31 + e80.getClass().getName().length();
        }
        try {
            s17 = ((round > 39 && round % 3 == 0) ? ((Left) Late.make(s9)) : ((round % 3 == 1) ? (new Left(s9)) : (new Left(s9))));
        } catch (RuntimeException e81) {
            hash = hash * 31 + e81.getClass().getName().length();
        }
        try {
            s18 = ((round % 37 == 36) ? (new Base(s13)) : ((round % 3 == 1) ? s16 : s15));
        } catch (RuntimeException e82) {
            hash = hash * 31 + e82.getClass().getName().length();
        }
        try {
            s19 = ((round % 3 == 1) ? (new int[8]) : (new int[8]));
        } catch (RuntimeException e83) {
            hash = hash * 31 + e83.getClass().getName().length();
        }
        try {
            s20 = (new long[] {s12, 0L, s12, s12, s11, s12, s11, -672L});
        } catch (RuntimeException e84) {
            hash = hash * 31 + e84.getClass().getName().length();
        }
        try {
            s21 = ((round % 3 == 1) ? s19 : (new int[] {s9, 14, s9, s13, s13, 128, s10, s9}));
        } catch (RuntimeException e85) {
            hash = hash * 31 + e85.getClass().getName().length();
        }
        try {
            hash = m31(new Base(65536), (new long[] {-562949953421313L, -3L, -1L})[round % 3], s17) + hash * 31;
        } catch (RuntimeException e46) {
            hash = hash * 31 + e46.getClass().getName().length();
        }
        try {
            hash = java.util.Arrays.hashCode(m47((int) (round * -814546133952889532L >> round), (new int[] {-8192, -1, 4095, 65536, 270, 511, 2047, -2147483648})[round % 8], (new long[] {1L, -32769L, 1L, 16L, 288230376151711743L, -1L, 1L})[round % 7], round % 44 == 43, (int) (round * -4937524808182074047L >> round), round % 37 - 4, (round % 39 == 38) ? s22 : ((round > 66) ? fill(new Left[8], new Left(1), new Left(2)) : s22), (round % 39 == 38) ? s22 : ((round > 62 && round % 3 == 0) ? fill(new Left[8], new Left(1), new Left(2)) : s22))) + hash * 31;
        } catch (RuntimeException e62) {
            hash = hash * 31 + e62.getClass().getName().length();
        }
        try {
            hash = java.util.Arrays.hashCode(m63(round == 43, (round % 3 == 1) ? s15 : ((round == 85) ? s16 : s17), (round % 3 == 1) ? s15 : ((round % 49 == 48) ? s16 : (new Base(s13))))) + hash * 31;
        } catch (RuntimeException e78) {
            hash = hash * 31 + e78.getClass().getName().length();
        }
        hash = s9 + hash * 31;
        hash = s10 + hash * 31;
        hash = s11 + hash * 31;
        hash = s12 + hash * 31;
        hash = s13 + hash * 31;
        hash = (s14 ? 1 : 0) + hash * 31;
        hash = digest(s15) + hash * 31;
        hash = digest(s16) + hash * 31;
        hash = digest(s17) + hash * 31;
        hash = digest(s18) + hash * 31;
        hash = java.util.Arrays.hashCode(s19) + hash * 31;
        hash = java.util.Arrays.hashCode(s20) + hash * 31;
        hash = java.util.Arrays.hashCode(s21) + hash * 31;
        hash = digest(s22) + hash * 31;
    }

    static Base[] fill(Base[] array, Base even, Base odd) {
        for (int i = 0; i < array.length; i++) array[i] = i % 2 == 0 ? even : odd;
        return array;
    }

    static long digest(Object object) {
        if (object instanceof Base[] array) {
            long sum = array.length;
            for (Base element : array) sum = sum * 31 + (element == null ? 0 : element.state());
            return sum;
        }
        return object instanceof Shape shape ? shape.state() : object == null ? 0 : 1;
    }

    public static void main(String[] args) {
        for (round = 0; round < 100; round++) drive();
        System.out.println(hash);
    }
}
