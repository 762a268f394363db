package org.longship.ir.internal;

import java.lang.annotation.Annotation;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.longship.ir.Arguments;
import org.longship.ir.Check;
import org.longship.ir.Deterministic;
import org.longship.ir.FailsWith;
import org.longship.ir.IR;
import org.longship.ir.IRs;
import org.longship.ir.Run;
import org.longship.ir.Setup;
import org.longship.ir.SetupInfo;
import org.longship.ir.Test;
import org.longship.ir.Warmup;

/** What the annotations of a test class ask for, and what is wrong with them. Making one runs no code of that class. */
final class Plan {
    private static final List<Class<? extends Annotation>> ROLES =
            List.of(Test.class, Run.class, Check.class, Setup.class);
    private static final List<Class<? extends Annotation>> ONLY_ON_TESTS =
            List.of(IR.class, IRs.class, Arguments.class, Deterministic.class, FailsWith.class);

    /** By the names of their entries. */
    final Map<String, Exercise> exercises = new TreeMap<>();
    /** The first mistake in each method, by the name of its class and its own. */
    final Map<String, String> mistakes = new TreeMap<>();
    /** The methods that have a role. */
    final List<Method> methods = new ArrayList<>();

    private final Map<String, TestMethod> tests = new TreeMap<>();
    private final Map<String, Method> setups = new HashMap<>();
    private final Map<String, Method> checks = new HashMap<>();
    private final Set<String> claimedTests = new HashSet<>();

    Plan(Suite suite) {
        Class<?> testClass = suite.testClass();
        for (Class<?> holder : suite.classes()) {
            Directives.membersOf(holder).forEach(member -> attempt(member, () -> Directives.validate(member)));
        }
        Stream.of(testClass.getDeclaredMethods())
                .filter(method -> !method.isSynthetic())
                .sorted(Comparator.comparing(Method::getName))
                .forEach(method -> attempt(method, () -> read(method)));
        withRole(Check.class).forEach(check -> attempt(check, () -> readCheck(check)));
        withRole(Run.class).forEach(runner -> attempt(runner, () -> readRunner(runner)));
        for (TestMethod test : tests.values()) {
            if (checks.containsKey(test.name()) || !claimedTests.contains(test.name())) {
                attempt(test.method(),
                        () -> exercises.put(test.name(), new DirectExercise(test, checks.get(test.name()), setups)));
            }
        }
        if (mistakes.isEmpty() && tests.isEmpty()) {
            mistakes.put(testClass.getName(), "the class has no @Test method");
        } else if (needsInstance() && ArgumentSource.constructorOf(testClass) == null) {
            mistakes.put(testClass.getName(), "methods that are not static need a constructor without parameters");
        }
    }

    /** Whether a class has an annotation that makes sense only in a test class. */
    static boolean isTestClass(Class<?> candidate) {
        List<Method> declared = List.of(candidate.getDeclaredMethods());
        return Stream.concat(ROLES.stream(), ONLY_ON_TESTS.stream())
                .anyMatch(annotation -> declared.stream().anyMatch(method -> method.isAnnotationPresent(annotation)));
    }

    boolean needsInstance() {
        return methods.stream().anyMatch(method -> !Modifier.isStatic(method.getModifiers()));
    }

    private void attempt(Executable member, Runnable step) {
        try {
            step.run();
        } catch (Malformed e) {
            String name = member instanceof Method ? member.getName() : "<init>";
            mistakes.putIfAbsent(member.getDeclaringClass().getName() + "." + name, e.getMessage());
        }
    }

    private List<Method> withRole(Class<? extends Annotation> role) {
        return methods.stream().filter(method -> method.isAnnotationPresent(role)).toList();
    }

    private void read(Method method) {
        boolean isTest = method.isAnnotationPresent(Test.class);
        for (var annotation : ONLY_ON_TESTS) {
            String name = annotation == IRs.class ? "IR" : annotation.getSimpleName();
            Malformed.unless(isTest || !method.isAnnotationPresent(annotation), "@" + name + " needs @Test");
        }
        Warmup warmup = method.getAnnotation(Warmup.class);
        Malformed.unless(
                warmup == null || isTest || method.isAnnotationPresent(Run.class), "@Warmup needs @Test or @Run");
        long roles = ROLES.stream().filter(method::isAnnotationPresent).count();
        if (roles == 0) {
            return;
        }
        boolean isOverloaded = methods.stream().anyMatch(other -> other.getName().equals(method.getName()));
        methods.add(method);
        method.setAccessible(true);
        Malformed.unless(roles == 1, "a method can be only one of @Test, @Run, @Check and @Setup");
        Malformed.unless(!isOverloaded, "two methods with @Test, @Run, @Check or @Setup have this name");
        Malformed.unless(warmup == null || warmup.value() >= 0, "@Warmup is negative");
        Malformed.unless(
                warmup == null || warmup.value() > 0 || !method.isAnnotationPresent(Deterministic.class),
                "a @Deterministic test needs a warm-up to compare with");
        for (var directive : Directives.ALL) {
            Malformed.unless(
                    !method.isAnnotationPresent(directive),
                    "@" + directive.getSimpleName() + " is for methods without @Test, @Run, @Check or @Setup");
        }
        if (isTest) {
            tests.put(method.getName(), TestMethod.of(method));
        } else if (method.isAnnotationPresent(Setup.class)) {
            readSetup(method);
        }
    }

    private void readSetup(Method setup) {
        setups.put(setup.getName(), setup);
        List<Class<?>> parameters = List.of(setup.getParameterTypes());
        Malformed.unless(parameters.isEmpty() || parameters.equals(List.of(SetupInfo.class)),
                "a @Setup method takes a SetupInfo or nothing");
        Malformed.unless(List.of(Object[].class, void.class).contains(setup.getReturnType()),
                "a @Setup method returns Object[] or nothing");
    }

    private void readCheck(Method check) {
        String name = check.getAnnotation(Check.class).test();
        claim(name);
        checks.put(name, check);
    }

    private void readRunner(Method runner) {
        List<String> names = List.of(runner.getAnnotation(Run.class).test());
        names.forEach(this::claim);
        // A test that is missing here has a mistake of its own.
        if (tests.keySet().containsAll(names)) {
            exercises.put(runner.getName(), new RunExercise(runner, names.stream().map(tests::get).toList()));
        }
    }

    private void claim(String name) {
        boolean exists = withRole(Test.class).stream().anyMatch(test -> test.getName().equals(name));
        Malformed.unless(exists, "there is no @Test method \"" + name + "\"");
        Malformed.unless(claimedTests.add(name), name + " already has a @Run or @Check method");
    }
}
