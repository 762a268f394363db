import java.lang.reflect.Field;

/** Deoptimizes a hot method, and then reads an unmapped address through a native method. */
public class Crash {
    static int hot(int x) {
        return x < 0 ? -1 : x * 3;
    }

    static void poke() throws ReflectiveOperationException {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        type.getMethod("getInt", long.class).invoke(instance.get(null), 8L);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int i = 0; i < 10_000; i++) hot(i);
        System.out.println(hot(-5));
        poke();
    }
}
