// Threads race on flat fields and arrays of every layout, old and young, that alone keep young objects alive across collections.
// java: --add-exports java.base/jdk.internal.value=ALL-UNNAMED --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED
// run: -Xmn2m
// run: -Xmn2m -Xint -Drounds=20000
// not with: -XX:-UseArrayFlattening -XX:UseAVX=0
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.internal.value.ValueClass;
import jdk.internal.vm.annotation.LooselyConsistentValue;
import jdk.internal.vm.annotation.NullRestricted;

public class FlatRaces {
    static final class Token {
        final int number;

        Token(int number) { this.number = number; }
    }

    value record Point(int x, int y) {}
    value record Single(Token token) {}
    value record Counted(Token token, int number) {}
    value record Twins(Token first, Token second, int number) {}
    @LooselyConsistentValue value record Loose(long doubled, Token token, @NullRestricted Counted whole) {}

    static final class Holder {
        Single single;
        @NullRestricted Counted counted = counted(0);
        @NullRestricted Point point = new Point(0, -1);
        @NullRestricted Loose loose = loose(0);
    }

    static Counted counted(int i) { return new Counted(new Token(i), i); }
    static Twins twins(int i) { return new Twins(new Token(i), new Token(~i), i); }
    static Loose loose(int i) { return new Loose((long) i << 32 | i, new Token(i), counted(i)); }

    static boolean isWhole(Counted it) { return it.token().number == it.number(); }
    static boolean isWhole(Point it) { return it.x() == ~it.y(); }
    static boolean isWhole(Twins it) { return it == null || it.first().number == it.number() && it.second().number == ~it.number(); }
    static boolean isWhole(Single it) { return it == null || it.token().number >= 0; }

    /** Its fields may come from different values, but each is whole. */
    static boolean isWhole(Loose it) { return (int) (it.doubled() >> 32) == (int) it.doubled() && it.token().number >= 0 && isWhole(it.whole()); }

    static final class Places {
        final Holder holder = new Holder();
        final Long[] longs;
        final Point[] points;
        final Single[] singles, bareSingles;
        final Counted[] counted;
        final Twins[] twins;
        final Loose[] loose;

        Places(int length) {
            longs = new Long[length];
            singles = new Single[length];
            twins = new Twins[length];
            points = (Point[]) ValueClass.newNullRestrictedAtomicArray(Point.class, length, new Point(0, -1));
            bareSingles = (Single[]) ValueClass.newNullRestrictedNonAtomicArray(Single.class, length, new Single(new Token(0)));
            counted = (Counted[]) ValueClass.newNullRestrictedAtomicArray(Counted.class, length, counted(0));
            loose = (Loose[]) ValueClass.newNullRestrictedNonAtomicArray(Loose.class, length, loose(0));
        }

        List<Object[]> arrays() { return List.of(longs, points, singles, bareSingles, counted, twins, loose); }

        void write(int at, int i) {
            holder.single = i % 5 == 0 ? null : new Single(new Token(i));
            holder.counted = counted(i);
            holder.point = points[at] = new Point(i, ~i);
            holder.loose = loose(i);
            longs[at] = i % 5 == 0 ? null : Long.valueOf((long) i << 32 | i);
            singles[at] = i % 5 == 0 ? null : new Single(new Token(i));
            bareSingles[at] = new Single(new Token(i));
            counted[at] = counted(i);
            twins[at] = i % 5 == 0 ? null : twins(i);
            loose[at] = loose(i);
        }

        boolean isWhole(int at) {
            Long number = longs[at];
            return (number == null || (int) (number >> 32) == number.intValue())
                    && FlatRaces.isWhole(holder.single) && FlatRaces.isWhole(holder.counted) && FlatRaces.isWhole(holder.point)
                    && FlatRaces.isWhole(holder.loose) && FlatRaces.isWhole(points[at]) && FlatRaces.isWhole(singles[at])
                    && FlatRaces.isWhole(bareSingles[at]) && FlatRaces.isWhole(counted[at]) && FlatRaces.isWhole(twins[at])
                    && FlatRaces.isWhole(loose[at]);
        }
    }

    /** Long enough to be remembered by cards. */
    static final int LONG = 5000;
    static final Places LARGE = new Places(LONG);
    static volatile Places small = new Places(2);
    static final AtomicInteger BROKEN = new AtomicInteger();

    static void race(int rounds) {
        for (int i = 0; i < rounds; i++) {
            Places places = small;
            places.write(i & 1, i);
            LARGE.write(i * 37 % LONG, i);
            if (!places.isWhole(~i & 1) || !LARGE.isWhole(i * 101 % LONG)) BROKEN.incrementAndGet();
            if (i % 64 == 0) for (Object[] array : LARGE.arrays()) System.arraycopy(array, i * 37 % LONG, array, i % LONG, 1);
            if (i % 5000 == 0) small = new Places(2);
            if (i % (rounds / 2) == rounds / 4) System.gc();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println("flat " + LARGE.arrays().stream().map(ValueClass::isFlatArray).toList());
        int rounds = Integer.getInteger("rounds", 300_000);
        Thread other = Thread.ofPlatform().start(() -> race(rounds));
        race(rounds);
        other.join();
        System.gc();
        for (int at = 0; at < LONG; at++) if (!LARGE.isWhole(at)) BROKEN.incrementAndGet();
        System.out.println("broken " + BROKEN);
    }
}
