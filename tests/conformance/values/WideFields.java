// A mutable field of 9 to 16 bytes never tears, and keeps its value through clones, collections and the deoptimization of its holder.
// java: --enable-preview -Xmx32m
// run:
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,WideFields::sumOf
public class WideFields {
    value record Range(int from, int to, int sum) {}

    value record Entry(long key, String text) {}

    static final class Holder implements Cloneable {
        byte before = 1;
        Range range;
        int between = 2;
        Entry entry;

        Holder copy() throws CloneNotSupportedException {
            return (Holder) clone();
        }
    }

    static final Holder SHARED = new Holder();
    static volatile boolean isDone;
    static volatile Holder escaped;
    static long sumOfEscaped;

    static void write(int sign) {
        for (int i = 0; !isDone; i++) {
            SHARED.range = i % 7 == 0 ? null : new Range(i, sign * i, i + sign * i);
            SHARED.entry = new Entry(i & 1023, Integer.toString(i & 1023));
        }
    }

    static int countTorn() throws CloneNotSupportedException {
        int torn = 0;
        for (int i = 0; i < 300_000; i++) {
            Holder holder = i % 2 == 0 ? SHARED : SHARED.copy();
            Range range = holder.range;
            Entry entry = holder.entry;
            torn += range != null && range.from + range.to != range.sum ? 1 : 0;
            torn += entry != null && Long.parseLong(entry.text) != entry.key ? 1 : 0;
        }
        return torn;
    }

    static long withLocalHolder(int seed, String text) {
        Holder holder = new Holder();
        holder.entry = new Entry(seed, text);
        holder.range = seed % 3 == 0 ? null : new Range(seed, 1, seed + 1);
        if (seed % 10 == 9) {
            escaped = holder;
            sumOfEscaped += escaped.entry.key;
        }
        if (seed % 9973 == 9972) {
            System.out.println(holder.range + " " + holder.entry);
        }
        return holder.entry.key + holder.entry.text.length() + (holder.range == null ? 0 : holder.range.sum);
    }

    static int sumOf(Holder holder) {
        return holder.range.sum;
    }

    /** The holder and its value are allocated together, after the loop. */
    static int escapingLate(int seed) {
        Holder holder = new Holder();
        holder.range = new Range(seed, 2, seed + 2);
        for (int i = seed & 3; i < 5; i++) {
            holder.between += i;
        }
        return seed % 8 == 0 ? 0 : sumOf(holder);
    }

    public static void main(String[] args) throws Exception {
        Thread[] writers = {Thread.ofPlatform().start(() -> write(1)), Thread.ofPlatform().start(() -> write(-3))};
        System.out.println("torn: " + countTorn());
        isDone = true;
        for (Thread writer : writers) {
            writer.join();
        }
        long total = 0;
        for (int i = 0; i < 50_000; i++) {
            total += withLocalHolder(i, "text") + escapingLate(i);
        }
        System.gc();
        System.out.println(total + " " + sumOfEscaped + " " + escaped.before + " " + escaped.range + " " + escaped.between + " " + escaped.entry);
    }
}
