// The classes whose mutants are run. They name nothing that reaches outside the VM, so no mutant can either.
// Each `Subjects$X` is a function whose helpers are nested in it. Those without lambdas, string concatenation or private
// access stay valid when a mutation makes their version an old one.
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

public class Subjects {
    static int fuel;

    /** Every loop starts with this, so that few mutants run for ever. */
    public static boolean goOn() {
        if (++fuel > 5000) throw new IllegalStateException();
        return true;
    }

    @SuppressWarnings("fallthrough")
    public static class Numbers implements IntFunction<Object> {
        static final long BIG = 1L << 40;
        static double total;
        byte small;
        char letter = 'a';
        volatile long wide;

        static long mix(long a, double b, int c, float d) { return (a << c ^ (long) (b * d)) % (c | 1); }

        @Override public Object apply(int n) {
            long sum = BIG;
            float ratio = n / 3f;
            for (int i = 0; goOn() && i < 20; i++) {
                sum += wide += mix(sum, total -= ratio, i, -ratio) >>> 3;
                switch (i % 5) {
                    case 0: small += (byte) sum; break;
                    case 1: letter++;
                    case 2: ratio = (float) (total % 7); break;
                    default: n = sum > total ? n / (i + 1) : (short) -n;
                }
                switch (n) { case -1000: return null; case 77: continue; default: }
            }
            return sum + small + letter;
        }
    }

    public static class Arrays implements IntFunction<Object> {
        static Object[] kept = {"a", new int[1], null};
        long[][] grid = new long[3][4];

        static int sum(byte[] bytes, char[] chars, short[] shorts, boolean[] flags) { return flags[0] ? bytes[1] + chars[1] : shorts[0]++; }

        @Override public Object apply(int n) {
            String[] names = new String[n & 3 | 1];
            double[] doubles = {1, 2};
            float[] floats = new float[2];
            int[][][] cube = new int[2][2][];
            for (int i = 0; goOn() && i < 12; i++) {
                grid[i % 3][i % 4] += (long) (doubles[i & 1] *= floats[1] += i);
                cube[i & 1][0] = new int[] {i, sum(new byte[2], new char[2], new short[1], new boolean[] {i > 3})};
                names[0] = kept[i % 3] instanceof String ? (String) kept[i % 3] : names[names.length - 1];
                kept[2] = cube[i & 1].clone();
            }
            return n > 1 ? names : grid.clone();
        }
    }

    public static class Failures implements IntFunction<Object> {
        static class Resource implements AutoCloseable {
            int state;
            @Override public synchronized void close() { if (state++ > 1) throw new UnsupportedOperationException(); }
        }
        final Object lock = new Object();

        static synchronized int risky(Object value, int n) throws Exception {
            if (n == 2) throw new Exception();
            return ((String) value).length() / n;
        }

        @Override public Object apply(int n) {
            Object result = null;
            for (int i = 0; goOn() && i < 6; i++) {
                try (Resource resource = new Resource()) {
                    synchronized (lock) {
                        synchronized (resource) { resource.state = risky(i == 3 ? lock : i == 4 ? null : "text", i); }
                    }
                } catch (ArithmeticException | ClassCastException e) {
                    result = e;
                } catch (Exception e) {
                    result = e.getMessage();
                } finally {
                    n += i;
                }
            }
            return n > 20 ? result : lock;
        }
    }

    public static class Inheritance implements IntFunction<Object> {
        interface Sized { Object NONE = new Object(); long size(); }
        abstract static class Base implements Sized, Cloneable {
            protected int count;
            final Object label;
            Base(Object label, int count) { this.label = label; this.count = count; }
            protected Object label() { return label; }
            Base copy() throws CloneNotSupportedException { return (Base) clone(); }
        }
        static class Leaf extends Base {
            Leaf(int n) { super(n > 1 ? NONE : new StringBuilder(n), n); }
            @Override public long size() { return count; }
            @Override protected String label() { return super.label().getClass().getName(); }
        }
        class Inner extends Leaf {
            Inner() { this(scale); }
            Inner(int n) { super(n); }
            @Override public long size() { return super.size() * scale; }
        }
        int scale = 3;

        @Override public Object apply(int n) {
            List<Sized> all = new ArrayList<>();
            for (int i = 0; goOn() && i < 8; i++) {
                Base made = (i + n & 1) == 0 ? new Leaf(i) : new Inner();
                try { all.add(made.copy()); } catch (CloneNotSupportedException e) { return e; }
                made.count += (int) all.get(i).size() + made.label().hashCode();
            }
            return all.size();
        }
    }

    public static class Modern implements IntFunction<Object> {
        @Retention(RetentionPolicy.RUNTIME) @interface Note { String value() default "x"; Color[] colors(); }
        enum Color { RED, GREEN { @Override int rank() { return 7; } }; int rank() { return ordinal(); } }
        sealed interface Shape { default String kind() { return prefix() + this; } private String prefix() { return "shape "; } }
        @Note(colors = Color.RED) record Circle(double radius) implements Shape { }
        record Box<T>(@Note(value = "y", colors = {}) T content, long weight) implements Shape { }
        private int secret = 5;

        private static Object measure(Shape shape) {
            return switch (shape) {
                case Circle(double radius) when radius > 1 -> radius;
                case Circle circle -> circle.kind();
                case Box<?>(Color color, long weight) -> color.rank() + weight;
                case Box<?> box -> box.hashCode();
            };
        }

        @Override public Object apply(int n) {
            LongSupplier weight = () -> secret * (long) n;
            Supplier<Shape> shapes = n == 0 ? () -> new Circle(n) : () -> new Box<>(Color.values()[n & 1], weight.getAsLong());
            try {
                MethodHandle rank = MethodHandles.identity(long.class).asType(MethodType.methodType(long.class, int.class));
                return measure(shapes.get()) + " and " + (long) rank.invokeExact(n);
            } catch (Throwable e) {
                return e;
            }
        }
    }
}
