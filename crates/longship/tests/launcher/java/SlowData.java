import jdk.incubator.vector.IntVector;

/** Each argument picks one way to be slow, whose line ends in a comment with that word. */
public class SlowData {
    value record Trade(int price, short size) {}

    static final class Link {
        Link next;
        int weight = 1;
    }

    static final Object[] kept = new Object[64];
    static final int[] numbers = new int[4096];
    static long sum;

    static void boxed() {
        for (int i = 0; i < numbers.length; i += 4) {
            IntVector loaded = IntVector.fromArray(IntVector.SPECIES_128, numbers, i);
            kept[i & 63] = loaded.add(i); // boxed
        }
    }

    static void buffered(Trade[] trades) {
        for (int i = 0; i < trades.length; i++) {
            kept[i & 63] = trades[i]; // buffered
        }
    }

    static void copied(Trade[] trades, Object[] objects) {
        System.arraycopy(trades, 0, objects, 0, trades.length); // copied
    }

    static void chased(Link first) {
        for (Link link = first; link != null; link = link.next) {
            sum += link.weight;
        }
    }

    public static void main(String[] args) {
        Trade[] trades = new Trade[4096];
        Object[] objects = new Object[trades.length];
        Link first = null;
        for (int i = 0; i < trades.length; i++) {
            trades[i] = new Trade(i, (short) 1);
            Link link = new Link();
            link.next = first;
            first = link;
        }
        for (int round = 0; round < 30_000; round++) {
            switch (args[0]) {
                case "boxed" -> boxed();
                case "buffered" -> buffered(trades);
                case "copied" -> copied(trades, objects);
                default -> chased(first);
            }
        }
    }
}
