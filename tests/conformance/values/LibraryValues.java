// The library's value-based classes are value classes, and values of any depth compare and hash.
// run:
// run: -Xint -Xverify:all
// run: -Xbatch -XX:CompileThresholdScaling=0.05
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.LocalDate;
import java.time.chrono.JapaneseDate;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

public class LibraryValues {
    value record Pair(Object left, Object right) {}

    static Long shared = 1000L;

    static int countValues(String pack, String names) throws ClassNotFoundException {
        int count = 0;
        for (String name : names.split(" ")) count += Class.forName(pack + name, true, null).isValue() ? 1 : 0;
        return count;
    }

    static Object deep(int depth, int last, boolean sharesParts) {
        Object value = last;
        for (int i = 0; i < depth; i++) value = new Pair(value, sharesParts ? value : null);
        return value;
    }

    static void compare(String label, Object a, Object b) {
        System.out.println(label + ": " + (a == b) + " " + (System.identityHashCode(a) == System.identityHashCode(b)));
    }

    static void attempt(String label, Runnable action) {
        try {
            action.run();
        } catch (IdentityException e) {
            System.out.println(label + ": " + e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("value classes: " + (countValues("java.lang.", "Boolean Byte Character Short Integer Long Float Double Number Record")
                + countValues("java.util.", "Optional OptionalInt OptionalLong OptionalDouble")
                + countValues("java.time.", "Duration Instant LocalDate LocalDateTime LocalTime MonthDay OffsetDateTime OffsetTime")
                + countValues("java.time.", "Period Year YearMonth ZonedDateTime")
                + countValues("java.time.chrono.", "ChronoLocalDateImpl HijrahDate JapaneseDate MinguoDate ThaiBuddhistDate")));
        compare("Integer", Integer.valueOf(1000), Integer.valueOf(1000));
        compare("Optional", Optional.of(LocalDate.of(2000, 1, 2)), Optional.of(LocalDate.parse("2000-01-02")));
        compare("JapaneseDate", JapaneseDate.of(2000, 1, 2), JapaneseDate.of(2000, 1, 2));
        compare("deep", deep(300_000, 1, false), deep(300_000, 1, false));
        compare("shared parts", deep(500, 1, true), deep(500, 1, true));
        System.out.println("deep, differing: " + (deep(300_000, 1, false) == deep(300_000, 2, false)));

        Object boxed = 1000;
        attempt("lock", () -> { synchronized (boxed) { System.out.println("locked"); } });
        attempt("requireIdentity", () -> Objects.requireIdentity(boxed));
        attempt("with a message", () -> Objects.requireIdentity(boxed, () -> "no boxes"));

        VarHandle handle = MethodHandles.lookup().findStaticVarHandle(LibraryValues.class, "shared", Long.class);
        AtomicReference<Object> atomic = new AtomicReference<>(0.5);
        int same = 0;
        for (int i = 0; i < 20_000; i++) {
            Integer a = i, b = i;
            if (a == b && (Object) a != (Object) (long) i) same++;
            if (handle.compareAndSet(Long.valueOf(1000L + i), Long.valueOf(1001L + i))) same++;
            if (atomic.compareAndExchange(i + 0.5, i + 1.5) == (Object) (i + 0.5)) same++;
        }
        System.out.println("warm: " + same + " " + shared + " " + atomic);

        List<Object> values = List.of(1000, 2.5, 'c', true, LocalDate.of(2000, 1, 2).atStartOfDay());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(values);
        }
        List<?> read = (List<?>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        System.out.println("serialized: " + read + " " + (read.get(0) == values.get(0)) + " " + (read.get(4) == values.get(4)));
    }
}
