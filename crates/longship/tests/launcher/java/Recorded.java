/** The source of the stored replay files. It asks every sort of question, and calls nothing of the JDK's. */
public class Recorded {
    interface Shape {
        long area();
    }

    record Square(int side) implements Shape {
        @Override
        public long area() {
            return (long) side * side;
        }
    }

    static class Counter {
        volatile double total;

        synchronized void add(float amount) {
            total += amount;
        }
    }

    static final Square UNIT = new Square(1);
    static final int[] TABLE = {3, 5, 7};

    static long work(Object shape, Counter counter, int selector) {
        Object[] kept = {"label", Shape.class, shape};
        counter.add(0.5f);
        try {
            return switch (selector & 3) {
                case 0 -> ((Shape) kept[2]).area();
                case 1 -> UNIT.area() + TABLE[selector % TABLE.length];
                default -> shape instanceof Square square ? square.side() / selector : -1;
            };
        } catch (ArithmeticException e) {
            return 0;
        }
    }

    public static void main(String[] args) {
        Counter counter = new Counter();
        for (int i = 0; i < 10_000; i++) work(new Square(i), counter, i);
    }
}
