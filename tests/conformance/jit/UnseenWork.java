// What optimized code leaves out must not be missed: traces of exceptions, arrays that nothing reads, the branches of switches.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;

public class UnseenWork {
    static final int ROUNDS = 60_000;

    record Link(int value, Object next, long[] pair) {}

    static final class Plain {
        int value = 7;
    }

    static int checked(int x) {
        if (x % 3 == 0) throw new IllegalStateException("a multiple");
        return x;
    }

    /** The trace is first wanted when the handler has long been compiled. */
    static String readsLate(int x, boolean reads) {
        try {
            return checked(x) > 0 ? "fine" : "negative";
        } catch (IllegalStateException e) {
            return reads ? e.getStackTrace()[0] + " " + e.getStackTrace()[1] : e.getMessage();
        }
    }

    static int neverReads(int x) {
        try {
            return checked(x);
        } catch (IllegalStateException e) {
            return -e.getMessage().length();
        }
    }

    static int unreadLength(int length) {
        int[] unread = new int[length];
        return unread.length;
    }

    static long spread(int key) {
        return switch (key) {
            case -2 -> Long.MIN_VALUE + 5;
            case -1 -> Long.MIN_VALUE;
            case 0 -> Long.MIN_VALUE + 300;
            case 1, 3 -> Long.MIN_VALUE + 9;
            case 2 -> Long.MIN_VALUE + 1;
            default -> key;
        };
    }

    static int wrapping(int key) {
        return switch (key) {
            case Integer.MAX_VALUE - 2 -> Integer.MAX_VALUE;
            case Integer.MAX_VALUE - 1 -> -1;
            case Integer.MAX_VALUE -> Integer.MAX_VALUE;
            default -> 4;
        };
    }

    static Link neighbours(int value, Object next) {
        return new Link(value, new Link(-value, next, new long[] {value, 1}), new long[2]);
    }

    static int backwards(int[] numbers, int[] others) {
        int sum = 0;
        for (int i = numbers.length - 1; i >= 0; i--) sum += numbers[i] += others[i];
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle[] makers = {
            MethodHandles.lookup().findConstructor(Plain.class, MethodType.methodType(void.class)),
            MethodHandles.lookup().findConstructor(StringBuilder.class, MethodType.methodType(void.class))};
        int[] numbers = new int[77], others = new int[77];
        Arrays.setAll(others, i -> i * i);
        long sum = 0;
        Link chain = null;
        for (int i = 0; i < ROUNDS; i++) {
            sum = sum * 31 + readsLate(i, false).length() + neverReads(i) + unreadLength(i & 255);
            sum += spread(i % 9 - 4) + wrapping(Integer.MAX_VALUE - 3 + i % 5) + backwards(numbers, others);
            sum += makers[i & 1].invoke() instanceof Plain plain ? plain.value : 1;
            chain = neighbours(i, chain);
        }
        for (; chain != null; chain = (Link) ((Link) chain.next()).next()) {
            sum = sum * 31 + chain.value() + chain.pair()[1] + ((Link) chain.next()).pair()[0];
        }
        System.out.println(sum + " " + Arrays.hashCode(numbers));
        System.out.println(readsLate(3, true));
        try {
            unreadLength(-5);
        } catch (NegativeArraySizeException e) {
            System.out.println(e + " " + e.getStackTrace()[0]);
        }
        System.out.println(unreadLength(1 << 20));

        char[] large = new char[(9 << 20) + 3], copy = new char[large.length + 5];
        for (int i = 0; i < large.length; i++) large[i] = (char) (i * 7);
        System.arraycopy(large, 1, copy, 3, large.length - 1);
        System.arraycopy(copy, 0, copy, 5 << 20, (2 << 20) + 1);
        System.out.println(Arrays.hashCode(copy));
    }
}
