package org.longship.ir;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.longship.ir.internal.Driver;
import org.longship.ir.internal.Suite;
import org.longship.ir.internal.Vm;

/**
 * Runs the tests of a class from a {@code main} method, which is needed only to give flags, scenarios or helper
 * classes. The static methods that take a {@link Method} are for use inside tests.
 */
public final class TestFramework {
    private static final int DEFAULT_WARMUP = 2000;

    private final Class<?> testClass;
    private final List<String> flags = new ArrayList<>();
    private final List<Scenario> scenarios = new ArrayList<>();
    private final List<Class<?>> helpers = new ArrayList<>();
    private int warmup = DEFAULT_WARMUP;

    /** For the tests of the calling class. */
    public TestFramework() {
        this(callingClass());
    }

    public TestFramework(Class<?> testClass) {
        this.testClass = Objects.requireNonNull(testClass);
    }

    /** Runs the tests of the calling class. */
    public static void run() {
        new TestFramework().start();
    }

    public static void run(Class<?> testClass) {
        new TestFramework(testClass).start();
    }

    /** Runs the tests of the calling class with these VM flags. */
    public static void runWithFlags(String... flags) {
        new TestFramework().addFlags(flags).start();
    }

    /** Adds VM flags for every scenario. They win over those of the command line. */
    public TestFramework addFlags(String... more) {
        flags.addAll(List.of(more));
        return this;
    }

    public TestFramework addScenarios(Scenario... more) {
        for (Scenario scenario : more) {
            if (scenarios.stream().anyMatch(other -> other.getIndex() == scenario.getIndex())) {
                throw new IllegalArgumentException("two scenarios have the index " + scenario.getIndex());
            }
            scenarios.add(scenario);
        }
        return this;
    }

    /**
     * Has annotations such as {@link DontInline} obeyed in these classes, as they are in the test class and those
     * nested in it.
     */
    public TestFramework addHelperClasses(Class<?>... more) {
        helpers.addAll(List.of(more));
        return this;
    }

    /** Sets the warm-up of tests that have no {@link Warmup}. */
    public TestFramework setDefaultWarmup(int calls) {
        if (calls < 0) {
            throw new IllegalArgumentException("the warm-up is negative: " + calls);
        }
        warmup = calls;
        return this;
    }

    /**
     * Runs the tests and prints each failure.
     *
     * @throws AssertionError if any failed, unless {@code longship irtest} is there to count them and set the exit
     *         status
     */
    public void start() {
        Driver.start(new Suite(testClass, List.copyOf(helpers), warmup), flags, scenarios);
    }

    /** Optimizes a method with its profile so far, and waits for the code. */
    public static void compile(Method method, CompLevel level) {
        if (level != CompLevel.SKIP) {
            Vm.compile(method);
        }
    }

    /** Throws away a method's optimized code. */
    public static void deoptimize(Method method) {
        Vm.deoptimize(method);
    }

    /** Whether a call of the method would now run optimized code. */
    public static boolean isCompiled(Method method) {
        return Vm.isCompiled(method);
    }

    public static void assertCompiled(Method method) {
        if (!isCompiled(method)) {
            throw new AssertionError(method.getName() + " has no optimized code");
        }
    }

    public static void assertNotCompiled(Method method) {
        if (isCompiled(method)) {
            throw new AssertionError(method.getName() + " has optimized code");
        }
    }

    private static Class<?> callingClass() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (!frame.getClassName().equals(TestFramework.class.getName())) {
                try {
                    return Class.forName(frame.getClassName(), false, ClassLoader.getSystemClassLoader());
                } catch (ClassNotFoundException e) {
                    throw new IllegalStateException("a test class must be on the class path", e);
                }
            }
        }
        throw new IllegalStateException("the stack trace shows no caller; pass the test class");
    }
}
