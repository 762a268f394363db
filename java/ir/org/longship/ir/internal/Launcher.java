package org.longship.ir.internal;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.longship.ir.TestFramework;

/**
 * The main class of {@code longship irtest}. Its arguments are the folder of compiled classes and the flags for test
 * VMs.
 */
public final class Launcher {
    private static final String FRAMEWORK = TestFramework.class.getName().replace('.', '/');

    /** The class whose {@code main} is running, if any. */
    private static volatile Class<?> inMain;

    private Launcher() {}

    public static void main(String[] arguments) throws IOException {
        try {
            Settings.validate();
        } catch (Malformed e) {
            System.err.println("Error: " + e.getMessage());
            System.exit(1);
        }
        Driver driver = new Driver(List.of(arguments).subList(1, arguments.length));
        Driver.shared = driver;
        Runtime.getRuntime().addShutdownHook(new Thread(() -> refuseEarlyExit(driver.tally)));

        Path folder = Path.of(arguments[0]);
        List<Class<?>> testClasses = new ArrayList<>();
        for (Path file : classFiles(folder)) {
            String path = folder.relativize(file).toString();
            String name = path.substring(0, path.length() - ".class".length()).replace('/', '.');
            try {
                Class<?> candidate = Class.forName(name, false, ClassLoader.getSystemClassLoader());
                Method main = mentionsFramework(file) ? mainOf(candidate) : null;
                if (main != null) {
                    runMain(candidate, main);
                }
                if (Plan.isTestClass(candidate)) {
                    testClasses.add(candidate);
                }
            } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
                driver.tally.fail(name, Failure.describe(e));
            }
        }
        // Only now is it known which classes no main method runs.
        for (Class<?> testClass : testClasses) {
            try {
                if (!driver.seen.contains(testClass)) {
                    TestFramework.run(testClass);
                }
            } catch (RuntimeException | LinkageError e) {
                driver.tally.fail(testClass.getName(), Failure.describe(e));
            }
        }
        if (driver.tally.isEmpty()) {
            System.err.println("Error: no test ran");
        }
        System.out.println(driver.tally);
        System.exit(driver.tally.hasFailures() || driver.tally.isEmpty() ? 1 : 0);
    }

    /** Those of the tests, which share the folder with the framework's. */
    private static List<Path> classFiles(Path folder) throws IOException {
        Path framework = folder.resolve(FRAMEWORK).getParent();
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.toString().endsWith(".class") && !file.startsWith(framework))
                    .sorted()
                    .toList();
        }
    }

    /** A class that calls a method has the name of that method's class in its constant pool. */
    private static boolean mentionsFramework(Path file) throws IOException {
        return Files.readString(file, StandardCharsets.ISO_8859_1).contains(FRAMEWORK);
    }

    /** The method that the {@code java} command would call, or null. */
    private static Method mainOf(Class<?> candidate) {
        for (Class<?>[] parameters : new Class<?>[][] {{String[].class}, {}}) {
            try {
                return candidate.getDeclaredMethod("main", parameters);
            } catch (NoSuchMethodException e) {
                continue;
            }
        }
        return null;
    }

    private static void runMain(Class<?> holder, Method main) throws ReflectiveOperationException {
        inMain = holder;
        try {
            main.setAccessible(true);
            Object instance = null;
            if (!Modifier.isStatic(main.getModifiers())) {
                var constructor = ArgumentSource.constructorOf(holder);
                Malformed.unless(
                        constructor != null, "a main that is not static needs a constructor without parameters");
                instance = constructor.newInstance();
            }
            main.invoke(instance, main.getParameterCount() == 0 ? new Object[0] : new Object[] {new String[0]});
        } finally {
            inMain = null;
        }
    }

    /** A {@code System.exit(0)} in a {@code main} must not pass for success. */
    private static void refuseEarlyExit(Tally tally) {
        if (inMain != null) {
            tally.fail(inMain.getName(), "the run was ended during its main method");
            System.out.println(tally);
            Runtime.getRuntime().halt(1);
        }
    }
}
