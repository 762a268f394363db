// Constructors of every shape set their strict fields in code that verifies, and `value` is still a name.
// run: -Xint
// run: -Xbatch -XX:CompileThresholdScaling=0.01
import java.util.List;
import java.util.function.IntSupplier;

public class Constructors {
    record Both(Object first, int second) {}

    sealed abstract static value class Shape permits Looped, Tried {
        final int id;
        Shape(int id) { this.id = id; }
    }
    static value class Looped extends Shape {
        final long sum;
        Looped(int n) {
            long total = 0;
            for (int i = 0; i < n; i++) total += i;
            sum = total;
            super(switch (n % 3) { case 0 -> 10; case 1 -> { int k = n; while (k > 4) k /= 2; yield k; } default -> -n; });
        }
    }
    static value class Tried extends Shape {
        final int parsed;
        Tried(String text) {
            int n;
            try { n = Integer.parseInt(text); } catch (NumberFormatException e) { n = -1; } finally { count++; }
            this.parsed = n;
            super(1);
            try { count += 10 / parsed; } catch (ArithmeticException e) { count += 100; }
        }
    }
    static value class Matched {
        final int second;
        final IntSupplier supplier;
        Matched(Object o, int... more) {
            second = o instanceof Both(String s, int n) ? n + s.length() : 0;
            supplier = () -> more.length;
        }
    }
    static value class Generic<T extends Comparable<T>> {
        static final int LIMIT = 3;
        final int constant = 7;
        final T least;
        final String text = "k" + LIMIT;
        Generic(List<T> items) { least = items.stream().min(T::compareTo).orElseThrow(); }
    }
    static value class Money extends Number {
        private static final long serialVersionUID = 1;
        final int cents;
        Money(int cents) { assert cents >= 0; this.cents = cents; }
        public int intValue() { return cents; }
        public long longValue() { return cents; }
        public float floatValue() { return cents; }
        public double doubleValue() { return new Object() { int twice() { return 2 * cents; } }.twice(); }
    }
    value record Range<T>(T tag, long low, double high) {
        Range { if (low > high) throw new IllegalArgumentException("empty"); }
        Range(T tag) { this(tag, 0, 1); }
    }
    value record Explicit(int n) {
        Explicit(int n) { this.n = Math.abs(n); }
    }

    static int count;

    public static void main(String[] args) {
        long value = 0;
        value:
        for (int i = 0; i < 500; i++) {
            if (i == 7) continue value;
            Looped looped = new Looped(i);
            value += looped.sum + looped.id + new Tried(i % 5 == 0 ? "x" : "" + i % 4).parsed;
            Matched matched = new Matched(i % 2 == 0 ? new Both("ab", i) : null, 1, 2);
            Generic<Integer> generic = new Generic<>(List.of(i, 5));
            value += matched.second + matched.supplier.getAsInt() + generic.least + generic.constant + generic.text.length();
            value += (long) new Money(i).doubleValue() + new Explicit(-i).n();
        }
        System.out.println(value + " " + count + " " + new Range<>("unit"));
    }
}
