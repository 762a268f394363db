// Interface calls with many receivers reach the right method: with more hot methods than a class's cache has entries, when a sole
// implementor gets company, and for a receiver that does not implement the interface.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import java.util.*;
import java.util.concurrent.*;

public class InterfaceCaches {
    interface Lonely {
        int get();
    }

    abstract static class Base implements Lonely {
        @Override
        public int get() {
            return 1;
        }
    }

    static int lonely(Lonely lonely) {
        return lonely.get();
    }

    static long use(List<Integer> list) {
        long sum = list.size() + list.get(1) + list.indexOf(2) + list.lastIndexOf(3) + list.getFirst() + list.getLast();
        sum += list.toArray().length + list.subList(1, 3).size() + list.listIterator().next() + list.listIterator(1).next();
        sum += list.iterator().next() + list.spliterator().estimateSize() + list.reversed().getFirst() + list.hashCode();
        return sum + (list.isEmpty() ? 1 : 2) + (list.contains(3) ? 4 : 8) + (list.containsAll(list) ? 16 : 32)
                + list.toArray(new Integer[0]).length + list.stream().count();
    }

    public static void main(String[] args) throws Throwable {
        List<Integer> seed = List.of(1, 2, 3, 4);
        List<List<Integer>> lists = List.of(seed, new ArrayList<>(List.of(5, 2, 3)), new LinkedList<>(seed), new Vector<>(seed),
                new CopyOnWriteArrayList<>(seed), Arrays.asList(9, 8, 7, 3), Collections.unmodifiableList(seed),
                Collections.nCopies(5, 3), seed.reversed());
        long hash = 0;
        for (int i = 0; i < 60_000; i++) hash = hash * 31 + use(lists.get(i % lists.size()));
        System.out.println(hash);

        Lonely[] heirs = {new Base() {}, new Base() {}, new Base() {}, new Base() {}, new Base() {}, new Base() {}};
        Lonely stranger = null;
        for (int phase = 0; phase < 3; phase++) {
            int sum = 0;
            for (int i = 0; i < 60_000; i++) sum += lonely(phase > 0 && i % 5 == 0 ? stranger : heirs[i % heirs.length]);
            System.out.println(sum);
            stranger = (Lonely) Proxy.newProxyInstance(Lonely.class.getClassLoader(), new Class<?>[] {Lonely.class}, (p, m, a) -> 5);
        }
        // This conversion checks no interface.
        MethodHandle unchecked = MethodHandles.explicitCastArguments(
                MethodHandles.lookup().findStatic(InterfaceCaches.class, "lonely", MethodType.methodType(int.class, Lonely.class)),
                MethodType.methodType(int.class, Object.class));
        for (Object wrong : new Object[] {"text", new int[1], new Base[1]}) {
            try {
                System.out.println((int) unchecked.invokeExact(wrong));
            } catch (IncompatibleClassChangeError e) {
                System.out.println(e.getClass());
            }
        }
    }
}
