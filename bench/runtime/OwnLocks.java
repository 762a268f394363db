// Leans on: locks that no other thread wants, on objects that are locked once, a few times and for ever.
import java.util.Hashtable;

public class OwnLocks {
    static final Hashtable<Integer, Integer> TABLE = new Hashtable<>();
    static StringBuffer latest;

    static long work(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
            latest = new StringBuffer();
            for (int appends = 1 << i % 6; appends > 0; appends--) latest.append((char) ('a' + TABLE.get(appends & 15)));
            sum += latest.length();
        }
        return sum;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 16; i++) TABLE.put(i, i);
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(work(Bench.opaque(10_000)));
    }
}
