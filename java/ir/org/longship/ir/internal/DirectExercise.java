package org.longship.ir.internal;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.longship.ir.Check;
import org.longship.ir.CheckAt;
import org.longship.ir.Deterministic;
import org.longship.ir.TestInfo;

/** A test that the framework calls, and its {@link Check} method if it has one. */
final class DirectExercise extends TestInfo implements Exercise {
    private static final int MAX_REPEATED_CALLS = 200;

    private record Call(Object[] arguments, Object result) {}

    private final TestMethod test;
    private final ArgumentSource source;
    private final Method check;
    private final boolean checksWarmUp;
    private final boolean isDeterministic;
    private final Deque<Call> lastCalls = new ArrayDeque<>();
    private int calls;
    private boolean isWarmUp = true;

    /** {@code check} may be null. */
    DirectExercise(TestMethod test, Method check, Map<String, Method> setups) {
        Method method = test.method();
        this.test = test;
        this.source = ArgumentSource.of(method, setups);
        this.check = check;
        checksWarmUp = check != null && check.getAnnotation(Check.class).when() == CheckAt.EACH_INVOCATION;
        boolean isMarked = method.isAnnotationPresent(Deterministic.class);
        Malformed.unless(!isMarked || method.getReturnType() != void.class, "a @Deterministic test needs a result");
        isDeterministic = isMarked || method.getDeclaringClass().isAnnotationPresent(Deterministic.class);
        if (check != null) {
            List<Class<?>> types = List.of(check.getParameterTypes());
            List<Class<?>> rest =
                    !types.isEmpty() && types.getLast() == TestInfo.class ? types.subList(0, types.size() - 1) : types;
            Malformed.unless(rest.isEmpty() || rest.size() == 1 && takes(rest.getFirst(), method.getReturnType()),
                    "@Check method " + check.getName()
                            + " may take the test's result, then a TestInfo, and nothing else");
        }
    }

    private static boolean takes(Class<?> parameter, Class<?> result) {
        Class<?> boxed = MethodType.methodType(result).wrap().returnType();
        return parameter == result || result != void.class && parameter.isAssignableFrom(boxed);
    }

    @Override
    public Method entry() {
        return test.method();
    }

    @Override
    public Method getTest() {
        return test.method();
    }

    @Override
    public List<TestMethod> tests() {
        return List.of(test);
    }

    @Override
    public boolean isStandalone() {
        return false;
    }

    @Override
    public boolean isWarmUp() {
        return isWarmUp;
    }

    @Override
    public void warmUp(Object instance) throws ReflectiveOperationException {
        Call call = call(instance, source.next(instance, calls++));
        if (isDeterministic && entry().getReturnType() != void.class) {
            lastCalls.addLast(call);
            if (lastCalls.size() > MAX_REPEATED_CALLS) {
                lastCalls.removeFirst();
            }
        }
    }

    @Override
    public void finish(Object instance) throws ReflectiveOperationException {
        isWarmUp = false;
        // These come first: tier 0 has seen them, so they are the least likely to make the code trap.
        for (Call earlier : lastCalls) {
            Object result = call(instance, earlier.arguments).result;
            if (!Objects.deepEquals(result, earlier.result)) {
                throw new Failure("wrong result for (" + show(earlier.arguments) + "): tier 0 gave "
                        + show(new Object[] {earlier.result}) + " and optimized code gave "
                        + show(new Object[] {result}));
            }
        }
        call(instance, source.next(instance, calls++));
    }

    private Call call(Object instance, Object[] arguments) throws ReflectiveOperationException {
        Object result;
        try {
            result = entry().invoke(instance, arguments);
        } catch (IllegalArgumentException e) {
            throw new Failure("the arguments (" + show(arguments) + ") do not fit the test's parameters");
        }
        if (check != null && (checksWarmUp || !isWarmUp)) {
            Stream<Class<?>> types = Stream.of(check.getParameterTypes());
            check.invoke(instance, types.map(type -> type == TestInfo.class ? this : result).toArray());
        }
        return new Call(arguments, result);
    }

    private static String show(Object[] values) {
        String list = Arrays.deepToString(values);
        return list.substring(1, list.length() - 1);
    }
}
