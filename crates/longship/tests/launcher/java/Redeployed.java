import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.function.IntSupplier;

/** Drops a class loader while a platform and a virtual thread wait in optimized code that has inlined one of its classes. */
public class Redeployed {
    public static class Servlet implements IntSupplier {
        @Override
        public int getAsInt() {
            return 1;
        }
    }

    static final Semaphore GO = new Semaphore(0);

    /** Must not be inlined, as waiting would be an uncommon trap. */
    static void pause() {
        GO.acquireUninterruptibly();
    }

    static String serve(IntSupplier servlet) {
        StringBuilder answer = new StringBuilder("served ").append(servlet.getAsInt());
        pause();
        return answer.toString();
    }

    static WeakReference<ClassLoader> deployAndWarmUp(IntSupplier other) throws IOException, ReflectiveOperationException {
        byte[] bytes;
        try (InputStream file = Redeployed.class.getResourceAsStream("Redeployed$Servlet.class")) {
            bytes = file.readAllBytes();
        }
        var loader = new ClassLoader() {
            final Class<?> deployed = defineClass(null, bytes, 0, bytes.length);
        };
        IntSupplier servlet = (IntSupplier) loader.deployed.getConstructor().newInstance();
        GO.release(100_000);
        for (int i = 0; i < 100_000; i++) serve(i % 2 == 0 ? servlet : other);
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        IntSupplier other = () -> 2;
        WeakReference<ClassLoader> loader = deployAndWarmUp(other);
        List<FutureTask<String>> requests = List.of(new FutureTask<>(() -> serve(other)), new FutureTask<>(() -> serve(other)));
        Thread.ofPlatform().start(requests.get(0));
        Thread.ofVirtual().start(requests.get(1));
        while (GO.getQueueLength() < 2) Thread.sleep(10);
        Thread.sleep(100);
        for (int i = 0; i < 3; i++) System.gc();
        System.out.println("unloaded " + loader.refersTo(null));
        GO.release(2);
        System.out.println(List.of(requests.get(0).get(), requests.get(1).get()));
    }
}
