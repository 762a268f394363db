// run: -XX:+AbortVMOnCompilationFailure -XX:CompileCommand=quiet -Xbatch -XX:CompileThresholdScaling=0.01 -XX:CompileCommand=compileonly,CastBelow*::* -XX:StressSeed=46647
// A cast that can only fail on the path through a split null check must not end the path that goes around it.
@SuppressWarnings({"cast", "divzero", "fallthrough", "finally", "lossy-conversions"})
public class CastBelowASplitBranch {
    static long hash;
    static int round;
    static final int s10 = 0;
    static int s11 = 0;
    static int s14 = 0;
    static int[] s20 = new int[8];

    interface Shape {
        long state();
    }

    static class Base implements Shape {
        Base(int seed) {
        }
        public long state() { return 2; }
    }

    static class Left extends Base {
        int f5;
        Left(int seed) {
            super(seed);
            f5 = 0;
        }
        public long state() { return super.state() + 3 + 3L * f5; }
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

    static int m42(int[] p43) {
        Left v44 = (Left) (Object) ((round % 23 == 22) ? p43 : (new Left(s14)));
        int v46 = v44.f5;
        hash = digest(v44) + hash * 31;
        return 0;
    }

    static void drive() {
        try {
            hash = m42(s20) + hash * 31;
        } catch (RuntimeException e55) {
            hash = hash * 31 + e55.getClass().getName().length();
        }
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
