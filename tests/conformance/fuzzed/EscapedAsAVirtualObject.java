// run: -XX:+AbortVMOnCompilationFailure -XX:CompileCommand=quiet -Xbatch -XX:CompileThresholdScaling=0.002 -XX:CompileCommand=compileonly,EscapedAs*::* -XX:CompileCommand=exclude,EscapedAs*::drive -XX:+DeoptimizeALot -XX:StressSeed=35381 -XX:+StressIncrementalInlining
// In m77 an object escapes on some paths, and a later round of escape analysis makes what it has escaped as virtual too.
@SuppressWarnings({"cast", "divzero", "fallthrough", "finally", "lossy-conversions"})
public class EscapedAsAVirtualObject {
    static long hash;
    static int round;
    static int s9 = -65535;
    static int s10 = 1048575;
    static final long s11 = 2L;
    static double s12 = -114.17785585744772;
    static long s13 = 12L;
    static char s14 = (char) 256;
    static Base s15 = new Left(s9);
    static Base s16 = new Right(s10);
    static Left s17 = new Left(s9);
    static Shape s18 = new Base(s10);
    static int[] s19 = new int[8 + (s9 & 7)];
    static double[] s20 = new double[] {s12, s12, s12, s12, s12, 0.5, s12, s12};
    static long[] s21 = new long[8 + (s10 & 7)];
    static final Base[] s22 = fill(new Base[8 + (s9 & 7)], s15, s15);

    interface Shape {
        long state();

        default int m38(char p39) {
            return 0;
        }
    }

    static class Base implements Shape {
        Base f1;
        int f2;
        long f5;
        double f6;
        long f7;
        char f8;
        Base(int seed) {
            f1 = this;
            f2 = seed * 7;
            f5 = (long) (seed * 8);
            f6 = (double) (seed * 1);
            f7 = (long) (seed * 4);
            f8 = (char) (seed * 3);
        }
        public long state() { return 2 + 5L * f2 + 7L * f5 + 9L * Double.hashCode(f6) + 11L * f7 + 13L * f8; }
    }

    static class Left extends Base {
        int f3;
        int f4;
        Left(int seed) {
            super(seed);
            f3 = seed * 2;
            f4 = seed * 8;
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
    }

    static class Other implements Shape {
        Other(int seed) {
        }
        public long state() { return 6; }
    }

    static long m42(double p43, Base p44, Base p45) {
        double v46 = s12 > (-7.0) ? (s12 > 1.0 ? s12 : p43) : (-7.0);
        p44 = (((-64) < 0) ? ((Object) p45 instanceof Base ? (Base) (Object) p45 : ((Object) p44 instanceof Base ? (Base) (Object) p44 : s15)) : (new Left(~s9 & ~s10)));
        return Math.min(Math.max(s13, 2L), 128L) * s11;
    }

    static int m47(long p48, Base p49, Base p50) {
        s12 = (s12 + s12);
        hash = Integer.remainderUnsigned(s9, s10) + hash * 31;
        hash = Integer.divideUnsigned(s9, s10) + hash * 31;
        hash = Integer.divideUnsigned(s9, s10) + hash * 31;
        return s10 - (s10 + s9);
    }

    static Base m51(int p52, int p53, int p54, Base p55, long p56, int p57, Base p58, Base p59) {
        int[] v60 = s19;
        Base v61 = s16;
        Shape v62 = (Shape) (Object) ((round % 39 == 38) ? s16 : s17);
        s10 += ((int) ((p56 + s11) >>> 32));
        p53 = (s9 - p57);
        int v63 = ((p53 / (-2147483648)) + 694) * (-579);
        if ((s10--) != (p53 - p54)) {
            Object box64 = (Object) Character.valueOf((char) (s14 % 200));
            Object box65 = (Object) Character.valueOf((char) (s14 % 200));
            if ((s10--) == (p53 - p54)) {
                box64 = ((Object) Character.valueOf((char) (((long) ((char) (Character) box64) + s14) % 200)));
            }
            if (round > 41 && round % 3 == 0) {
                hash = ((box64 == box65) ? 1 : 0) + hash * 31;
            }
            hash = ((char) (Character) box64) + hash * 31;
            v63 = 0;
        }
        if (v63 == 1) {
            hash = ((char) m47(p56, s16, p59)) + hash * 31;
        } else {
            synchronized (v61) {
                if ((s10--) != (p53 - p54)) {
                    p56 += ((p56 + s11) >>> 32);
                    p54 ^= (p54 + v63);
                } else {
                    p52 >>>= ((p54 - (-4194303)) - (v63 - (-262143)));
                }
            }
        }
        hash = v63 + hash * 31;
        hash = p52 + hash * 31;
        hash = p54 + hash * 31;
        hash = p56 + hash * 31;
        hash = p57 + hash * 31;
        hash = digest(p59) + hash * 31;
        hash = digest(v61) + hash * 31;
        hash = digest(v62) + hash * 31;
        hash = v63 + hash * 31;
        return p59;
    }

    static double m67(boolean p68, Base p69) {
        long[] v70 = (long[]) (Object) ((round > 66) ? p69 : ((s14 <= ((char) 61259)) ? s21 : s21));
        int v71 = (s9 + (s9 << 2) + (-265)) - (s10 + s10);
        Shape v72 = p69;
        char v73 = (char) (s12 < 0 ? -s12 : s12);
        if (round % 32 == 31) {
            p69.f2 += ((0 << 63) | (0 >>> -63));
            switch ((v71 & 7) + -2147483648) {
                case -2147483643: {
                }
                case -2147483646: {
                    s17.f7 = ((s13 & (-128L)) >> 39);
                    break;
                }
                default: {
                    break;
                }
                case -2147483644: {
                    break;
                }
            }
            s14 += ((char) ((byte) ((((-1) >> 23) << 23) - (((-32769) ^ 0) ^ (-2043627132)))));
        }
        loop75: for (int i74 = (v71 & (-3)) | 8193, i74Fuel = 33; (i74 <= p69.m38(v73)) && i74Fuel-- > 0; i74 *= 3) {
            v71 |= 1232111536;
        }
        hash = (p68 ? 1 : 0) + hash * 31;
        hash = v71 + hash * 31;
        hash = v73 + hash * 31;
        return (double) m42(p69.f6--, (Object) p69 instanceof Base ? (Base) (Object) p69 : p69, (Object) v72 instanceof Base ? (Base) (Object) v72 : p69);
    }

    static Base m77(long p78, int p79, Object p80, double[] p81, double[] p82) {
        Shape v83 = new Base(p79);
        int v84 = m47(s11, s15, s15);
        Base v85 = new Right((-576132672) - s9);
        v85.f2 -= ((v84 + 4194304) + 2);
        v85 = m51((v84 + 4194304) + 2, v84 + p79, (s9 & (-1506324828)) % (8388607 | 1), v85, (long) (((float) p79) * ((float) p79)), (s9 & (-1506324828)) % (8388607 | 1), (Object) v83 instanceof Base ? (Base) (Object) v83 : v85, v85);
        hash = (-(8192 + s9)) + hash * 31;
        try {
            s17.f2 += (p79 * v84);
            v85 = ((Object) v85 instanceof Base ? (Base) (Object) v85 : v85);
            p78 >>>= ((long) ((double) ((short) (v84 < p79 ? (p79 <= v84 ? (-5) : 4) : v84))));
        } catch (RuntimeException e86) {
            hash = hash * 31 + e86.getClass().getName().length();
        }
        hash = Double.hashCode(m67(p78 == (-9223372036854775807L), (Base) (Object) ((round > 74 && round % 3 == 0) ? s16 : v85))) + hash * 31;
        p82[((v84 & 10) + (v84 & (-1))) & 3] *= Math.floor(2.5 - Double.longBitsToDouble(p78));
        switch ((((-2147483647) + v84) & 7) + 0) {
            default: {
                int v87 = (-1) - v84;
                hash = v87 + hash * 31;
                break;
            }
            case 1: {
                break;
            }
            case 6: {
                int v88 = ((Object) v85 instanceof Left ? (Left) (Object) v85 : s17).f3;
                if (p78 > p78) {
                    Base v89 = new Base(v84);
                    Base v90 = new Base(v88);
                    synchronized (v90) {
                        if ((((s12 < s12 ? (s12 <= s12 ? Double.MAX_VALUE : Double.POSITIVE_INFINITY) : s12) + (-1.0)) - (((-92.67308945939467) + s12) + (-212.11215717047915))) != ((s12 + s12) * (s12 + s12))) {
                        }
                    }
                    hash = digest(v89) + hash * 31;
                    hash = v90.f8 + hash * 31;
                    v88 = 1;
                }
                if (v88 < 0) {
                }
                hash = v88 + hash * 31;
                hash = v88 + hash * 31;
            }
            case 3: {
                break;
            }
            case 0: {
                break;
            }
        }
        hash = p78 + hash * 31;
        hash = p79 + hash * 31;
        hash = v84 + hash * 31;
        hash = digest(v85) + hash * 31;
        return (Object) p82 instanceof Base ? (Base) (Object) p82 : v85;
    }

    static long m92(int p93, Base p94, Base p95) {
        return 0L;
    }

    static int kernel113(double[] a104, double[] a105, double[] a106, int p109, double p110, double p111, int from, int to, int shift) {
        return 0;
    }

    static void drive() {
        s9 = (round % 28 - 8);
        s12 = ((double) (round % 10 - 5));
        try {
            hash = digest(m77((new long[] {-65535L, 148L, -255L, 879L, 15L, 256L, 3L, -1L, -2147483647L, -9223372036854775808L, 8796093022208L})[round % 11], (new int[] {-772, 65536, 0, -2147483648, 2, 255, -2064368375})[round % 7], (round % 3 == 1) ? s18 : (new Right(s9)), (round % 3 == 1) ? s20 : ((round > 66) ? (new double[s9 % 8]) : (new double[8 + (s10 & 7)])), (round % 3 == 1) ? s20 : ((round > 44 && round % 3 == 0) ? s20 : (new double[8])))) + hash * 31;
        } catch (RuntimeException e91) {
            hash = hash * 31 + e91.getClass().getName().length();
        }
        hash = digest(s15) + hash * 31;
        hash = digest(s18) + hash * 31;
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
