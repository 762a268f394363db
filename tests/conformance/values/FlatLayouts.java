// Which arrays are flat, and that threads which race on those of 16-byte elements see no mixture, across collections.
// java: --add-exports java.base/jdk.internal.value=ALL-UNNAMED
// run: -Xmn2m
// run: -Xmn2m -Xint
// not with: -XX:-UseArrayFlattening -XX:UseAVX=0
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Optional;
import jdk.internal.value.ValueClass;

public class FlatLayouts {
    value record Point(int x, int y) {}
    value record Halves(long first, int second, short third) {
        static Halves of(int i) { return new Halves(i, ~i, (short) i); }
    }

    static volatile Halves[] shared = new Halves[3];
    static volatile boolean isOver;

    public static void main(String[] args) throws InterruptedException {
        for (Class<?> type : new Class<?>[] {Byte.class, Integer.class, Long.class, Double.class, LocalDate.class, Point.class, Halves.class, Optional.class}) {
            System.out.println(type.getSimpleName() + " " + ValueClass.isFlatArray(ValueClass.newNullableAtomicArray(type, 1)));
        }
        System.out.println(ValueClass.isFlatArray(new Number[1]) + " " + ValueClass.isConcreteValueClass(Number.class));
        System.out.println(new Long[] {5L, 1L << 40}[1] + " " + LocalDateTime.of(2001, 2, 3, 4, 5).plusHours(30));

        Thread writer = Thread.ofPlatform().start(() -> {
            for (int i = 0; !isOver; i++) {
                Halves[] array = shared;
                array[1] = i % 7 == 0 ? null : Halves.of(i);
                System.arraycopy(array, 1, array, 2, 1);
            }
        });
        int mixtures = 0;
        for (int i = 0; i < 400_000; i++) {
            Halves seen = shared[1 + i % 2];
            mixtures += seen == null || seen == Halves.of((int) seen.first()) ? 0 : 1;
            if (i % 100 == 0) shared = new Object[] {new byte[i % 3000], shared.clone()}[1] instanceof Halves[] copy ? copy : null;
            if (i % 100_000 == 0) System.gc();
        }
        isOver = true;
        writer.join();
        System.out.println("mixtures " + mixtures);
    }
}
