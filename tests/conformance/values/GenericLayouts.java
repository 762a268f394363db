// Generic code, var handles and copies give the same on arrays of every flat layout, as one call site meets more and more of them.
// java: --enable-preview
// run:
// run: -Xbatch -XX:CompileThresholdScaling=0.05
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.*;
import java.util.function.IntFunction;

public class GenericLayouts {
    value record Tiny(byte key) {}

    value record Word(short key, char other) {}

    value record Wide(int key, short other) {}

    value record Pair(long key) {}

    value record Named(int key, String name) {}

    value record Large(long key, long second, long third) {}

    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);

    static <T> void rotate(T[] array) {
        T first = array[0];
        for (int i = 1; i < array.length; i++) {
            array[i - 1] = array[i];
        }
        array[array.length - 1] = first;
    }

    static <T> int exercise(T[] array, IntFunction<T> maker, int round) {
        Arrays.setAll(array, i -> i % 13 == round % 13 ? null : maker.apply((i * 37 + round) % 101));
        rotate(array);
        Arrays.sort(array, Comparator.nullsFirst(Comparator.comparing(Object::toString)));
        Object[] objects = new Object[array.length];
        System.arraycopy(array, 1, objects, 0, array.length - 1);
        System.arraycopy(objects, 0, array, 0, array.length);
        Collections.reverse(Arrays.asList(array));
        Object seen = ELEMENT.getVolatile(array, 5);
        int hash = ELEMENT.compareAndSet(array, 5, seen, maker.apply(7)) ? 1 : 0;
        hash += ELEMENT.compareAndSet(array, 5, maker.apply(8), seen) ? 2 : 0;
        hash += String.valueOf(ELEMENT.getAndSet(array, 6, seen)).hashCode();
        try {
            objects[3] = "no such element";
            System.arraycopy(objects, 0, array, 0, 5);
        } catch (ArrayStoreException e) {
            hash++;
        }
        return hash * 31 + Arrays.toString(array).hashCode();
    }

    static <T> void report(T[] array, IntFunction<T> maker) {
        int hash = 0;
        for (int round = 0; round < 150; round++) {
            hash = hash * 31 + exercise(array, maker, round);
        }
        System.out.println(array.getClass().getSimpleName() + " " + hash);
    }

    public static void main(String[] args) {
        report(new Wide[70], key -> new Wide(key, (short) -key));
        report(new Pair[70], key -> new Pair(-0x1_0000_0001L * key));
        report(new String[70], String::valueOf);
        report(new Named[70], key -> new Named(key, key % 2 == 0 ? "even" : null));
        report(new Tiny[70], key -> new Tiny((byte) key));
        report(new Word[70], key -> new Word((short) key, 'w'));
        report(new Large[70], key -> new Large(key, -key, 3));
        report(new Long[70], key -> 1000L * key);
        report(new Wide[70], key -> new Wide(-key, (short) key));
    }
}
