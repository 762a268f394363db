import java.util.function.LongUnaryOperator;

/** Gets several methods optimized, each of which rests on another kind of fact. The tests change those between runs. */
public class Warm {
    static final long SECRET = Long.getLong("secret", 0);
    static final String PASSWORD = System.getProperty("password", "");
    static final boolean IS_DOUBLED = Boolean.getBoolean("doubled");

    static class Shape {
        long sides() {
            return 1111;
        }
    }

    static class Other extends Shape {
        @Override
        long sides() {
            return 7;
        }
    }

    static class Late {
        static long value = 5;

        static {
            System.out.println("Late");
        }
    }

    static long callee(Shape shape, long i) {
        return shape.sides() + i;
    }

    static long secret(long i) {
        return i ^ SECRET;
    }

    static long password(long i) {
        return PASSWORD.isEmpty() ? 0 : PASSWORD.charAt(0) * i + PASSWORD.length();
    }

    static long doubled(long i) {
        return IS_DOUBLED ? 2 * i : i;
    }

    static long late(long i, long first) {
        return i >= first ? Late.value : 0;
    }

    static long lambda(LongUnaryOperator operator, long i) {
        return operator.applyAsLong(i);
    }

    public static void main(String[] args) {
        Shape shape = Boolean.getBoolean("other") ? new Other() : new Shape();
        long first = Long.getLong("late", 0), sum = 0;
        for (long i = 0; i < 6000; i++) {
            if (i == 3000) {
                System.out.println("half");
            }
            sum = sum * 31 + callee(shape, i) + secret(i) + password(i) + doubled(i) + late(i, first) + lambda(it -> it * 3, i);
        }
        System.out.println(sum);
    }
}
