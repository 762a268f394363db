package org.longship.ir.internal;

import java.lang.reflect.Method;
import java.util.List;
import org.longship.ir.Arguments;
import org.longship.ir.Deterministic;
import org.longship.ir.Run;
import org.longship.ir.RunInfo;
import org.longship.ir.RunMode;
import org.longship.ir.Warmup;

/** A {@link Run} method and the tests that it calls. */
final class RunExercise extends RunInfo implements Exercise {
    private final Method runner;
    private final List<TestMethod> tests;
    private boolean isWarmUp = true;

    RunExercise(Method runner, List<TestMethod> tests) {
        this.runner = runner;
        this.tests = tests;
        List<Class<?>> parameters = List.of(runner.getParameterTypes());
        Malformed.unless(parameters.isEmpty() || parameters.equals(List.of(RunInfo.class)),
                "a @Run method takes a RunInfo or nothing");
        Malformed.unless(!tests.isEmpty(), "@Run names no test");
        Malformed.unless(!isStandalone() || !runner.isAnnotationPresent(Warmup.class),
                "a STANDALONE @Run method has no @Warmup");
        for (TestMethod test : tests) {
            for (var annotation : List.of(Arguments.class, Warmup.class, Deterministic.class)) {
                Malformed.unless(
                        !test.method().isAnnotationPresent(annotation),
                        test.name() + " has a @Run method, so it cannot have @" + annotation.getSimpleName());
            }
        }
    }

    @Override
    public Method entry() {
        return runner;
    }

    @Override
    public List<TestMethod> tests() {
        return tests;
    }

    @Override
    public boolean isStandalone() {
        return runner.getAnnotation(Run.class).mode() == RunMode.STANDALONE;
    }

    @Override
    public void warmUp(Object instance) throws ReflectiveOperationException {
        call(instance);
    }

    @Override
    public void finish(Object instance) throws ReflectiveOperationException {
        isWarmUp = false;
        call(instance);
    }

    private void call(Object instance) throws ReflectiveOperationException {
        runner.invoke(instance, runner.getParameterCount() == 0 ? new Object[0] : new Object[] {this});
    }

    @Override
    public boolean isWarmUp() {
        return isWarmUp;
    }

    @Override
    public Method getTest() {
        if (tests.size() > 1) {
            throw new IllegalStateException(runner.getName() + " has several tests; name one");
        }
        return tests.getFirst().method();
    }

    @Override
    public Method getTest(String name) {
        return tests.stream()
                .filter(test -> test.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(runner.getName() + " has no test " + name))
                .method();
    }
}
