// Value receivers and arguments through abstract-class, interface, default, bridge, Object-typed and lambda calls.
// run:
// run: -Xint
// run: -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*::blend -XX:CompileCommand=dontinline,*::scale
// run: -Xbatch -XX:-InlineTypePassFieldsAsArgs -XX:-InlineTypeReturnedAsFields
// run: -Xbatch -XX:+AlwaysIncrementalInline
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;

public class CallVirtual {
    value record Vec(double x, float y, long z) {
        Vec plus(Vec o) { return o == null ? this : new Vec(x + o.x, y + o.y, z + o.z); }
        long code() { return (long) (x * 8) * 31 + (long) (y * 4) * 7 + z; }
    }

    interface Shape {
        Vec blend(Vec a, int k, Vec b, Vec c);
        Shape scale(int k);
        default long probe(Vec v) { return blend(v, 1, null, v).code(); }
    }

    abstract static value class Tagged implements Shape {
        byte tag;
        String name;
        Tagged(int tag, String name) { this.tag = (byte) tag; this.name = name; }
        public Vec blend(Vec a, int k, Vec b, Vec c) { return new Vec(tag, name.length(), k).plus(a).plus(b); }
    }

    static value class Dot implements Shape {
        public Vec blend(Vec a, int k, Vec b, Vec c) { return c.plus(b); }
        public Dot scale(int k) { return this; }
        public String toString() { return "Dot"; }
    }

    static value class Disc extends Tagged implements Comparable<Disc> {
        float radius;
        Disc(float radius) { this.radius = radius; super(-3, "disc"); }
        public Vec blend(Vec a, int k, Vec b, Vec c) { return super.blend(c, k, a, b).plus(new Vec(0, radius, 0)); }
        public Disc scale(int k) { return new Disc(radius * k); }
        public int compareTo(Disc o) { return Float.compare(radius, o.radius); }
        public String toString() { return name + radius; }
    }

    static value class Slab extends Tagged {
        long w, h, d;
        Vec origin;
        Slab(long w, Vec origin) { this.w = w; h = w + 1; d = -w; this.origin = origin; super((int) w, "slab!"); }
        public Slab scale(int k) { return new Slab(w * k, k == 2 ? null : origin); }
        public long probe(Vec v) { return w + 2 * h + 3 * d + tag + v.plus(origin).code(); }
        public String toString() { return name + w + origin; }
    }

    static class Counter extends Tagged {
        int calls;
        Counter() { super(9, "counter"); }
        public Vec blend(Vec a, int k, Vec b, Vec c) { return super.blend(a, ++calls, b, c); }
        public Shape scale(int k) { return this; }
        public String toString() { return name + calls; }
    }

    @SuppressWarnings("serial")
    static value class Ratio extends Number {
        int n, d;
        Ratio(int n, int d) { this.n = n; this.d = d; }
        public int intValue() { return n / d; }
        public long longValue() { return n / d; }
        public float floatValue() { return (float) n / d; }
        public double doubleValue() { return (double) n / d; }
    }

    static Vec vec(int i) { return new Vec(i % 100 * 0.125, i % 9, i); }
    static long viaInterface(Shape s, int i) {
        return s.scale(i & 3).blend(vec(i), i, i % 3 == 0 ? null : vec(-i), vec(i + 1)).code() + s.probe(vec(i));
    }
    static long viaAbstract(Tagged t, int i) { return t.blend(null, i, vec(i), vec(2)).code() + t.tag; }
    static long viaExact(Disc d, int i) { return d.scale(2).blend(vec(i), 5, vec(1), null).code(); }
    static <T extends Comparable<T>> T larger(T a, T b) { return a.compareTo(b) >= 0 ? a : b; }

    public static void main(String[] args) {
        Counter counter = new Counter();
        IntFunction<Vec> make = CallVirtual::vec;
        BiFunction<Vec, Vec, Vec> unbound = Vec::plus;
        for (int kinds : new int[] {1, 2, 4}) {
            long face = 0, base = 0, exact = 0, bridge = 0, lambda = 0, number = 0;
            for (int i = 0; i < 21_000; i++) {
                Shape s = switch (i % kinds) {
                    case 0 -> new Disc(i % 50);
                    case 1 -> new Slab(i, vec(i));
                    case 2 -> new Dot();
                    default -> counter;
                };
                face = face * 31 + viaInterface(s, i);
                if (s instanceof Tagged t) base = base * 31 + viaAbstract(t, i);
                exact = exact * 31 + viaExact(new Disc(i & 15), i);
                bridge += (long) larger(new Disc(i % 7), new Disc(i % 11)).radius;
                UnaryOperator<Vec> bound = make.apply(i)::plus;
                lambda = lambda * 31 + unbound.apply(bound.apply(vec(3)), i % 2 == 0 ? null : vec(i)).code();
                Number n = i % kinds == 1 ? (Number) Integer.valueOf(i) : new Ratio(i, 4);
                number += n.intValue() + n.byteValue() + (long) (n.doubleValue() * 4);
            }
            System.out.println(kinds + " interface " + face);
            System.out.println(kinds + " abstract " + base);
            System.out.println(kinds + " exact " + exact);
            System.out.println(kinds + " bridge " + bridge);
            System.out.println(kinds + " lambda " + lambda);
            System.out.println(kinds + " number " + number);
        }
        for (Object o : new Object[] {new Dot(), new Disc(2), new Slab(4, vec(8)), counter, vec(1)}) {
            System.out.println("object " + o.getClass().getSimpleName() + " " + o);
        }
        try {
            viaInterface(null, 1);
        } catch (NullPointerException e) {
            System.out.println("null receiver NullPointerException");
        }
    }
}
