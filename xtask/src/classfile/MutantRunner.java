// Defines, links and runs mutants of `Subjects`, each in a loader of its own, and prints one line for each.
// Arguments: the folder with the originals, the file of mutants, and the index of the first to try.
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;

public class MutantRunner {
    static final long PATIENCE_MILLIS = 2000;
    /** The index of the mutant whose code is running, or -1. */
    static volatile int running = -1;

    static class Loader extends ClassLoader {
        final Map<String, byte[]> files;

        Loader(Map<String, byte[]> files) {
            super(null);
            this.files = files;
        }

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] bytes = files.get(name);
            if (bytes == null) throw new ClassNotFoundException(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static String attempt(int index, String name, Loader loader) {
        String stage = "refused";
        try {
            Class<?> mutant = loader.loadClass(name);
            stage = "unlinked";
            mutant.getDeclaredConstructors();
            running = index;
            reflect(mutant);
            run(name, loader);
            return "ran";
        } catch (LinkageError e) {
            return stage + " " + e.getClass().getName();
        } catch (Throwable e) {
            return "wrong " + e.toString().lines().findFirst().orElseThrow();
        } finally {
            running = -1;
        }
    }

    static void reflect(Class<?> mutant) {
        tolerate(mutant::getDeclaredFields);
        tolerate(mutant::getDeclaredMethods);
        tolerate(mutant::getDeclaredClasses);
        tolerate(mutant::getRecordComponents);
        tolerate(mutant::getPermittedSubclasses);
        tolerate(mutant::getNestMembers);
        tolerate(mutant::getAnnotations);
        tolerate(mutant::getDeclaringClass);
    }

    static void run(String name, Loader loader) {
        String[] parts = name.split("\\$");
        for (int n = 0; n < 3; n++) {
            int argument = n;
            tolerate(() -> ((IntFunction<?>) loader.loadClass(parts[0] + "$" + parts[1]).getConstructor().newInstance()).apply(argument));
        }
    }

    interface Step { Object take() throws Throwable; }

    /** A mutant may throw anything. The message of a NullPointerException comes from its code, so that is asked for. */
    static void tolerate(Step step) {
        try {
            step.take();
        } catch (NullPointerException e) {
            e.getMessage();
        } catch (Throwable e) {
            e.getClass();
        }
    }

    /** Ends the process when a mutant loops, after a collection has shown that the VM can still stop it. */
    static void watch() {
        for (int last = -1; ; last = running) {
            try {
                Thread.sleep(PATIENCE_MILLIS);
            } catch (InterruptedException e) {
                return;
            }
            if (last >= 0 && last == running) {
                System.gc();
                synchronized (MutantRunner.class) {
                    if (last != running) continue;
                    System.out.println("looped");
                    Runtime.getRuntime().halt(0);
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Map<String, byte[]> originals = new HashMap<>();
        try (var files = Files.list(Path.of(args[0]))) {
            for (Path file : files.toList()) originals.put(file.getFileName().toString().replace(".class", ""), Files.readAllBytes(file));
        }
        Thread.ofPlatform().daemon().start(MutantRunner::watch);
        try (var in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[1])))) {
            for (int index = 0; in.available() > 0; index++) {
                String name = in.readUTF();
                byte[] bytes = in.readNBytes(in.readInt());
                if (index < Integer.parseInt(args[2])) continue;
                Map<String, byte[]> files = new HashMap<>(originals);
                files.put(name, bytes);
                String outcome = attempt(index, name, new Loader(files));
                synchronized (MutantRunner.class) {
                    System.out.println(outcome);
                }
            }
        }
    }
}
