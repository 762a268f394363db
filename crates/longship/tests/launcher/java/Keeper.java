import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;

/** Uses the heap as its argument says, and prints one figure. */
public class Keeper {
    static Object[] kept = new Object[200_000];

    /** Keeps 20 MB alive, while 600 MB pass through it. */
    static long mostCommittedMegabytes() {
        long most = 0;
        for (int i = 0; i < 6_000_000; i++) {
            kept[i % kept.length] = new byte[84];
            most = i % 10_000 == 0 ? Math.max(most, Runtime.getRuntime().totalMemory() >> 20) : most;
        }
        return most;
    }

    static long residentMegabytes() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8;
    }

    static boolean isOldGarbageFound() {
        WeakReference<Object> watcher = new WeakReference<>(kept);
        System.gc();
        kept = null;
        System.gc();
        return watcher.refersTo(null);
    }

    static void defineClassesForEver() throws IOException {
        byte[] bytes = Keeper.class.getResourceAsStream("Keeper.class").readAllBytes();
        for (int i = 0; i < kept.length; i++) {
            kept[i] = new ClassLoader() {
                final Class<?> defined = defineClass(null, bytes, 0, bytes.length);
            };
        }
    }

    public static void main(String[] args) throws IOException {
        switch (args[0]) {
            case "churn" -> System.out.println(mostCommittedMegabytes());
            case "resident" -> System.out.println(residentMegabytes());
            case "drop" -> System.out.println(isOldGarbageFound());
            case "define" -> defineClassesForEver();
            default -> ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getName().equals(args[0]))
                    .forEach(pool -> System.out.println(pool.getUsage().getMax() >> 20));
        }
    }
}
