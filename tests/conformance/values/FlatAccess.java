// Every way to reach a field or an element gives the same value, whether or not it is stored flat.
// run: -Xint
// run: -Xbatch -XX:CompileThresholdScaling=0.2
// run: -Xbatch -XX:CompileThresholdScaling=0.02 -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,FlatAccess*::* -Xmn1m -XX:-DoEscapeAnalysis
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;

public class FlatAccess {
    value record Empty() {}
    value record Tiny(boolean flag) {}
    value record Small(byte low, char high) {}
    value record Mixed(float weight, short count, byte sign) {}
    value record Span(double start, int length, byte unit) {}
    value record Cell(int row, int column) {}
    value record Wide(long bits, double real) {}
    value record Nested(Tiny tiny, Empty empty, Small small) {}
    value record Deep(String name, Nested nested, Wide wide, Integer count) {}
    value record Outer(byte tag, Deep first, Deep second) {}
    value record Chain(int number, Chain next, Link link) {}
    value record Link(Chain chain) {}

    abstract static value class Base {
        final byte kind;
        Base(byte kind) { this.kind = kind; }
    }

    /** Its null marker is in the gap between the two fields. */
    static value class Gapped extends Base {
        final int number;
        Gapped(int number) { this.number = number; super((byte) (number >> 3)); }
        @Override public boolean equals(Object o) { return o instanceof Gapped g && g.number == number && g.kind == kind; }
        @Override public int hashCode() { return number; }
    }

    static final class Holder implements Cloneable {
        Empty empty;
        Tiny tiny;
        Small small;
        Mixed mixed;
        Gapped gapped;
        Nested nested;
        Integer boxed;
        Outer outer;

        @Override public Holder clone() throws CloneNotSupportedException { return (Holder) super.clone(); }
        List<Object> all() { return Arrays.asList(empty, tiny, small, mixed, gapped, nested, boxed, outer); }
    }

    static final VarHandle MIXED, ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    static final MethodHandle GET_SMALL, SET_SMALL;
    static final Outer CONSTANT = outer(5);
    static {
        try {
            MIXED = MethodHandles.lookup().findVarHandle(Holder.class, "mixed", Mixed.class);
            GET_SMALL = MethodHandles.lookup().findGetter(Holder.class, "small", Small.class);
            SET_SMALL = MethodHandles.lookup().findSetter(Holder.class, "small", Small.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Small small(int i) { return i % 11 == 10 ? null : new Small((byte) -i, (char) (i * 977)); }
    static Mixed mixed(int i) { return i % 13 == 12 ? null : new Mixed(i * -0.5f, (short) (i * -311), (byte) i); }
    static Nested nested(int i) { return new Nested(i % 3 == 0 ? null : new Tiny(i % 2 == 0), i % 5 == 0 ? null : new Empty(), small(i)); }
    static Deep deep(int i) { return i % 7 == 6 ? null : new Deep("n" + i, nested(i), new Wide(-i, i / 3.0), i % 4 == 0 ? null : i * 50); }
    static Outer outer(int i) { return new Outer((byte) i, deep(i), deep(i + 1)); }

    static void check(Object found, Object expected) {
        if (!Objects.equals(found, expected)) throw new AssertionError(found + " is not " + expected);
    }

    static void fields(Holder holder, int i) throws Throwable {
        holder.empty = i % 2 == 0 ? null : new Empty();
        holder.tiny = new Tiny(false);
        SET_SMALL.invokeExact(holder, small(i));
        holder.mixed = mixed(i);
        holder.gapped = new Gapped(-i);
        holder.nested = nested(i);
        holder.boxed = i % 9 == 0 ? null : i - 100;
        holder.outer = outer(i);
        List<Object> expected = Arrays.asList(i % 2 == 0 ? null : new Empty(), new Tiny(false), small(i), mixed(i), new Gapped(-i),
                nested(i), i % 9 == 0 ? null : i - 100, outer(i));
        check(holder.clone().all(), expected);
        check((Small) GET_SMALL.invokeExact(holder), small(i));
        check(Holder.class.getDeclaredField("nested").get(holder), nested(i));
        check(MIXED.compareAndSet(holder, new Mixed(1, (short) 1, (byte) 1), mixed(0)), false);
        check(MIXED.compareAndSet(holder, (Mixed) MIXED.getVolatile(holder), mixed(i + 1)), true);
        check((Mixed) MIXED.getAndSet(holder, mixed(i + 2)), mixed(i + 1));
        check(holder.mixed, mixed(i + 2));
        check(CONSTANT.first().nested(), nested(5));
        check(CONSTANT.second(), null);
    }

    static void rotate(Object[] array) {
        Object first = array[0];
        for (int i = 1; i < array.length; i++) array[i - 1] = array[i];
        array[array.length - 1] = first;
    }

    static void generic(Object[] array, Object[] contents) {
        System.arraycopy(contents, 0, array, 0, contents.length);
        check(Arrays.asList(array.clone()), Arrays.asList(contents));
        check(Arrays.asList(Arrays.copyOf(array, array.length, Object[].class)), Arrays.asList(contents));
        check(Arrays.copyOfRange(array, 1, 9)[1], contents[2]);
        rotate(array);
        check(Array.get(array, 0), contents[1]);
        Array.set(array, 0, contents[2]);
        check(ELEMENT.compareAndSet(array, 0, ELEMENT.getAcquire(array, 0), contents[3]), true);
        check(new AtomicReferenceArray<>(array).get(0), contents[3]);
        System.arraycopy(array, 0, array, 1, 2);
        check(array[1], contents[3]);
        Arrays.fill(array, 1, 3, null);
        check(Arrays.asList(array).subList(0, 3), Arrays.asList(contents[3], null, null));
        try {
            System.arraycopy(new Object[] {contents[1], new Object()}, 0, array, 0, 2);
            check(array.getClass(), Object[].class);
        } catch (ArrayStoreException e) {
            check(array[0], contents[1]);
        }
    }

    static long typed(int i) {
        Mixed[] mixed = {mixed(i), mixed(i + 1), null};
        Gapped[][] grid = new Gapped[2][3];
        Nested[] nested = new Nested[i % 5 + 2];
        grid[1][i % 3] = new Gapped(i);
        nested[1] = nested(i);
        Base[] row = grid[1];
        check(mixed[i % 3], i % 3 == 2 ? null : mixed(i + i % 3));
        check(nested.clone()[1], nested(i));
        return row[i % 3].kind + (row[(i + 1) % 3] == null ? 1 : 0);
    }

    /** Arrays of 16-byte elements must stay aligned wherever they are moved. */
    static final Cell[][] KEPT = new Cell[600][];

    static long wide(int i) {
        Cell[] cells = KEPT[i % KEPT.length] = new Cell[i % 520 + 1], older = KEPT[i / 2 % KEPT.length];
        Span[] spans = {new Span(i / 7.0, -i, (byte) i), null};
        for (int k = 0; k < cells.length; k += 2) cells[k] = new Cell(-k, i);
        check(spans[i % 2], i % 2 == 1 ? null : new Span(i / 7.0, -i, (byte) i));
        if (i % 500 == 499) System.gc();
        long sum = 0;
        for (Cell cell : older) sum += cell == null ? 1 : cell.row() * 3 + cell.column();
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Holder holder = new Holder();
        System.out.println(holder.all());
        long sum = 0;
        for (int i = 0; i < 1500; i++) {
            fields(holder, i);
            generic(new String[4], new Object[] {"a", "b", null, "d"});
            if (i > 300) {
                generic(new Small[4], new Object[] {small(i), small(i + 1), small(i + 2), small(i + 3)});
                generic(new Mixed[4], new Mixed[] {mixed(i), mixed(i + 1), mixed(i + 2), mixed(i + 3)});
                generic(new Span[4], new Object[] {null, new Span(-i, i, (byte) -1), new Span(0, 0, (byte) 0), new Span(i, -i, (byte) i)});
                generic(new Double[4], new Double[] {i * 0.5, -0.0, null, Double.NaN});
                generic(new Empty[4], new Object[] {null, new Empty(), null, new Empty()});
                generic(new Object[4], new Tiny[] {new Tiny(true), null, new Tiny(false), new Tiny(true)});
            }
            sum += typed(i) + wide(i);
        }
        Small[] sorted = {small(3), small(1), null, small(2)};
        Arrays.sort(sorted, Comparator.nullsLast(Comparator.comparingInt(Small::low)));
        System.out.println(sum + " " + sorted[0].low() + " " + sorted[3] + " " + holder.mixed + " " + holder.outer.first().wide());
        System.out.println(new Chain(1, new Chain(2, null, null), new Link(new Chain(3, null, new Link(null)))));
        System.out.println(FlatAccess.class.getDeclaredMethod("check", Object.class, Object.class).invoke(null, (Object[]) new Empty[2]));
    }
}
