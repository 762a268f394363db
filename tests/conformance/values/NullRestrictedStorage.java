// Null-restricted and loosely consistent fields and arrays: their layouts, and every way of storing null, in both tiers.
// java: --add-exports java.base/jdk.internal.value=ALL-UNNAMED --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED
// java: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,NullRestrictedStorage*::*
// not with: -XX:-UseArrayFlattening -XX:-UseFieldFlattening -XX:UseAVX=0
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import jdk.internal.misc.Unsafe;
import jdk.internal.value.ValueClass;
import jdk.internal.vm.annotation.LooselyConsistentValue;
import jdk.internal.vm.annotation.NullRestricted;

public class NullRestrictedStorage {
    value record Empty() {}
    value record Point(int x, int y) {
        @NullRestricted static Point origin = new Point(0, 0);
    }
    value record Name(String text) {}
    value record Wide(long high, long low) {}
    value record Huge(long a, long b, long c) {}
    @LooselyConsistentValue value record Loose(long a, String b, byte c) {}
    @LooselyConsistentValue value record Outer(@NullRestricted Loose loose, @NullRestricted Point point, Point optional) {}
    value record Line(@NullRestricted Point from, @NullRestricted Huge far, @NullRestricted Empty nothing) {}
    record Pinned(@NullRestricted Point at, String note) {}

    static class Holder {
        @NullRestricted static Wide shared = new Wide(1, 2);
        @NullRestricted Point point = new Point(1, 2);
        @NullRestricted volatile Point watched = new Point(3, 4);
        @NullRestricted Name name;
        @NullRestricted Huge huge = new Huge(1, 2, 3);
        @NullRestricted Loose loose = new Loose(1, "b", (byte) 3);
        @NullRestricted String ignored = "identity";
        Name nullableName;
        Point nullablePoint;
        Loose nullableLoose;

        Holder(Name name) {
            this.name = name;
            super();
        }
    }

    interface Action { void run() throws Throwable; }

    static String outcome(Action action) {
        try {
            action.run();
            return "ok";
        } catch (Throwable thrown) {
            return thrown.getClass().getSimpleName();
        }
    }

    static List<Object[]> arraysOf(Object value) {
        Class<?> type = value.getClass();
        return List.of(
                ValueClass.newNullableAtomicArray(type, 3), ValueClass.newNullRestrictedAtomicArray(type, 3, value),
                ValueClass.newNullRestrictedNonAtomicArray(type, 3, value), ValueClass.newReferenceArray(type, 3));
    }

    static String layout(Object[] array) {
        return (ValueClass.isFlatArray(array) ? "F" : "-") + (ValueClass.isNullRestrictedArray(array) ? "N" : "-")
                + (ValueClass.isAtomicArray(array) ? "A" : "-");
    }

    static void layouts() {
        Loose loose = new Loose(1, "b", (byte) 3);
        for (Object value : List.of(new Empty(), 1L, new Point(1, 2), new Name("n"), new Wide(1, 2), new Huge(1, 2, 3), loose,
                new Outer(loose, new Point(1, 2), null))) {
            StringBuilder line = new StringBuilder(value.getClass().getSimpleName());
            for (Object[] array : arraysOf(value)) {
                array[1] = value;
                Object[] copy = ValueClass.copyOfRangeSpecialArray(array, 1, 3);
                boolean isRight = array.getClass() == value.getClass().arrayType() && array[1] == value && copy[0] == value
                        && copy[1] == (ValueClass.isNullRestrictedArray(array) ? value : null)
                        && layout(copy).equals(layout(array)) && layout(array.clone()).equals(layout(array))
                        && Arrays.copyOf(array, 4)[1] == value && Arrays.copyOf(array, 4)[3] == null;
                line.append(' ').append(layout(array)).append(isRight ? "" : " wrong");
            }
            System.out.println(line);
        }
        for (Class<?> type : List.of(Holder.class, Outer.class, Line.class, Pinned.class, Point.class)) {
            StringBuilder line = new StringBuilder(type.getSimpleName());
            for (Field field : type.getDeclaredFields()) {
                line.append(' ').append(field.getName()).append(':').append(Unsafe.getUnsafe().isFlatField(field) ? "F" : "-")
                        .append(ValueClass.isNullRestrictedField(field) ? "N" : "-");
            }
            System.out.println(line);
        }
    }

    static void questions() {
        for (Class<?> type : List.of(int.class, Object.class, Runnable.class, String.class, Number.class, Point.class, Name.class,
                Holder.class, Point[].class)) {
            System.out.println(type.getSimpleName() + " " + ValueClass.isConcreteValueClass(type) + " " + ValueClass.isValueObjectCompatible(type)
                    + " " + ValueClass.hasBinaryPayload(type) + " " + ValueClass.hasStrictInstanceField(type));
        }
        Point point = new Point(1, 2);
        Object[] restricted = ValueClass.newNullRestrictedAtomicArray(Point.class, 2, point);
        System.out.println(String.join(" ",
                outcome(() -> ValueClass.newNullRestrictedAtomicArray(String.class, 1, "")),
                outcome(() -> ValueClass.newReferenceArray(Number.class, 1)),
                outcome(() -> ValueClass.newNullRestrictedNonAtomicArray(Point.class, 1, 1L)),
                outcome(() -> ValueClass.newNullRestrictedAtomicArray(null, 1, point)),
                outcome(() -> ValueClass.newNullRestrictedAtomicArray(Point.class, 1, null)),
                outcome(() -> ValueClass.newNullRestrictedAtomicArray(Point.class, -1, point)),
                outcome(() -> ValueClass.copyOfSpecialArray(restricted, 3)),
                outcome(() -> ValueClass.copyOfSpecialArray(restricted, 1))));
    }

    static void reflectiveStores() throws ReflectiveOperationException {
        Holder holder = new Holder(new Name("first"));
        for (String name : List.of("shared", "point", "watched", "name", "huge", "loose", "ignored")) {
            Field field = Holder.class.getDeclaredField(name);
            VarHandle handle = MethodHandles.lookup().unreflectVarHandle(field);
            Object before = field.get(holder);
            boolean isStatic = name.equals("shared");
            boolean swaps = isStatic ? handle.compareAndSet(before, before) : handle.compareAndSet(holder, before, before);
            System.out.println(name + " " + swaps + " " + outcome(() -> field.set(holder, null)) + " " + outcome(() -> {
                Object unused = isStatic ? handle.getAndSet((Object) null) : handle.getAndSet(holder, (Object) null);
            }) + " " + field.get(holder));
        }
        VarHandle elements = MethodHandles.arrayElementVarHandle(Object[].class);
        for (Object value : List.of(new Name("n"), new Huge(1, 2, 3), new Loose(1, "b", (byte) 3))) {
            Object[] array = arraysOf(value).get(2);
            System.out.println(String.join(" ", outcome(() -> Array.set(array, 0, null)), outcome(() -> Arrays.fill(array, null)),
                    outcome(() -> elements.setVolatile(array, 0, null)), outcome(() -> System.arraycopy(new Object[1], 0, array, 0, 1)),
                    outcome(() -> array[0] = "text"), "" + elements.compareAndSet(array, 1, value, value), "" + array[0]));
        }
    }

    static int fields(Holder holder, int which, int seed, boolean isNull) {
        switch (which) {
            case 0 -> holder.point = isNull ? null : new Point(seed, -seed);
            case 1 -> holder.watched = isNull ? null : new Point(seed, 1);
            case 2 -> holder.name = isNull ? null : new Name(seed % 2 == 0 ? "even" : "odd");
            case 3 -> holder.huge = isNull ? null : new Huge(seed, 2, 3);
            case 4 -> holder.loose = isNull ? null : new Loose(seed, "loose", (byte) seed);
            case 5 -> Holder.shared = isNull ? null : new Wide(seed, seed);
            case 6 -> Point.origin = isNull ? null : new Point(0, seed);
            default -> holder.point = new Line(isNull ? null : new Pinned(holder.point, "").at(), holder.huge, new Empty()).from();
        }
        return holder.point.y() + holder.watched.x() + holder.name.text().length() + (int) holder.huge.a() + holder.loose.c()
                + (int) Holder.shared.low() + Point.origin.y();
    }

    static int points(Point[] array, int seed, boolean isNull) {
        array[seed % 3] = isNull ? null : new Point(seed, 1);
        return array[seed % 3].x() + (array.getClass() == Point[].class ? 1 : 0);
    }

    static int looses(Loose[] array, int seed, boolean isNull) {
        array[seed % 3] = isNull ? null : new Loose(seed, "ab", (byte) 1);
        return (int) array[seed % 3].a() + array.clone()[seed % 3].b().length();
    }

    static int objects(Object[] array, int seed, boolean isNull) {
        array[seed % 3] = isNull ? null : new Huge(seed, 0, 0);
        return (int) ((Huge) Arrays.copyOf(array, 5)[seed % 3]).a();
    }

    /** New layouts turn up in compiled code, and then nulls, until that code throws by itself. */
    static void compiledStores() {
        Holder holder = new Holder(new Name("first"));
        List<Object[]> points = arraysOf(new Point(0, 0)), looses = arraysOf(new Loose(0, "", (byte) 0)), huges = arraysOf(new Huge(0, 0, 0));
        long sum = 0;
        int refusals = 0;
        for (int i = 0; i < 48_000; i++) {
            int seed = i / 4, layout = seed < 3000 ? 0 : seed < 6000 ? seed % 4 : 1 + seed % 2;
            boolean isNull = seed >= 6000 && seed % 7 == 0;
            try {
                sum += switch (i % 4) {
                    case 0 -> fields(holder, seed % 8, seed, isNull);
                    case 1 -> points((Point[]) points.get(layout), seed, isNull);
                    case 2 -> looses((Loose[]) looses.get(layout), seed, isNull);
                    default -> objects(huges.get(layout), seed, isNull);
                };
            } catch (NullPointerException e) {
                refusals += e.getMessage().contains("null-restricted") ? 1 : 0;
            }
        }
        System.out.println("sum " + sum + ", refusals " + refusals);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        layouts();
        questions();
        reflectiveStores();
        compiledStores();
    }
}
