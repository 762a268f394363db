// Long loops that are entered by on-stack replacement, are cut into strips, and store values: flat, paired, with references, and not flat.
// run: -Xbatch -XX:LoopStripMiningIter=7
// run: -Xbatch -XX:LoopStripMiningIter=7 -XX:StressSeed=5 -XX:+StressIGVN -XX:+StressCCP -XX:+StressGCM -XX:+StressLCM -XX:+StressMacroExpansion -XX:+StressUnstableIfTraps -XX:+StressIncrementalInlining -XX:+StressCallingConvention -XX:+StressBailout -XX:+DeoptimizeALot -XX:StressGCInterval=1m -XX:+CheckAssertionPredicates -XX:+VerifyHeap -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,StripMinedStores*::*
public class StripMinedStores {
    value record Small(short x, short y) {}
    value record Point(int x, int y) {}
    value record Named(String name) {}
    value record Large(long a, long b, long c) {}

    static final int LENGTH = 120_000;
    static final String[] NAMES = {"a", "bb", "ccc"};

    Small last;

    static long smalls(Small[] array, StripMinedStores holder) {
        Small carried = new Small((short) 1, (short) 2);
        for (int i = 0; i < array.length; i++) holder.last = array[i] = carried = new Small((short) (carried.y() + i), carried.x());
        long sum = holder.last.x();
        for (int i = 1; i < array.length; i++) sum = sum * 31 + array[i - 1].x() * array[i].y();
        return sum;
    }

    static long points(Point[] array) {
        Point best = null;
        for (int i = array.length - 1; i >= 0; i--) {
            Point next = new Point(i * 7919 % 10_007, i);
            if (best == null || next.x() > best.x()) best = next;
            array[i] = i % 1000 == 3 ? null : best;
        }
        long sum = 0;
        for (Point point : array) sum = sum * 31 + (point == null ? -1 : point.x() ^ point.y());
        return sum;
    }

    static long names(Named[] array) {
        for (int i = 0; i < array.length; i++) array[i] = new Named(i % 4096 == 0 ? Integer.toString(i) : NAMES[i % 3]);
        for (int i = 1; i < array.length; i++) array[i - 1] = array[i];
        long sum = 0;
        for (Named named : array) sum = sum * 31 + named.name().length();
        return sum;
    }

    static long larges(Large[] array) {
        Large carried = new Large(1, 2, 3);
        for (int i = 0; i < 8 * array.length; i++) {
            carried = new Large(carried.b() + i, carried.c(), carried.a());
            if (i % 8 == 0) array[i / 8] = carried;
        }
        long sum = 0;
        for (Large large : array) sum = sum * 31 + large.a() - large.c();
        return sum;
    }

    public static void main(String[] args) {
        System.out.println("smalls " + smalls(new Small[LENGTH], new StripMinedStores()));
        System.out.println("points " + points(new Point[LENGTH]));
        System.out.println("names " + names(new Named[LENGTH]));
        System.out.println("larges " + larges(new Large[LENGTH]));
    }
}
