package org.longship.ir.internal;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.longship.ir.Warmup;
import org.longship.ir.internal.Journal.State;

/** The main class of the VM in which tests run. */
public final class TestVm {
    private final Journal journal;
    private final Suite suite;
    private final Plan plan;
    private Object instance;

    private TestVm(Journal journal, Suite suite) {
        this.journal = journal;
        this.suite = suite;
        this.plan = new Plan(suite);
    }

    /** The arguments of {@link #main} that have it run these exercises in order. */
    static List<String> arguments(Journal journal, Suite suite, List<Exercise> exercises) {
        List<String> arguments =
                new ArrayList<>(List.of(journal.file().toString(), Integer.toString(suite.defaultWarmup())));
        arguments.add(suite.testClass().getName());
        suite.helpers().forEach(helper -> arguments.add(helper.getName()));
        arguments.add("--");
        exercises.forEach(exercise -> arguments.add(exercise.entry().getName()));
        return arguments;
    }

    public static void main(String[] arguments) throws IOException {
        List<String> words = List.of(arguments);
        int divider = words.indexOf("--");
        Journal journal = new Journal(Path.of(words.get(0)));
        try {
            List<Class<?>> classes = new ArrayList<>();
            for (String name : words.subList(2, divider)) {
                classes.add(Class.forName(name, false, ClassLoader.getSystemClassLoader()));
            }
            Suite suite = new Suite(classes.removeFirst(), classes, Integer.parseInt(words.get(1)));
            new TestVm(journal, suite).run(words.subList(divider + 1, words.size()));
            journal.write(Journal.WHOLE_VM, State.PASSED, "");
        } catch (ReflectiveOperationException | RuntimeException | Error e) {
            journal.write(Journal.WHOLE_VM, State.FAILED, Failure.describe(e));
        }
        // A test may have left threads running.
        System.exit(0);
    }

    private void run(List<String> names) throws ReflectiveOperationException, IOException {
        // A test that stays in tier 0 until it is compiled on purpose has the whole warm-up in its profile.
        List<Method> heldBack = new ArrayList<>(plan.methods);
        for (Exercise exercise : plan.exercises.values()) {
            if (exercise.isStandalone()) {
                exercise.tests().forEach(test -> heldBack.remove(test.method()));
                exercise.tests().forEach(test -> Vm.dontInline(test.method()));
            }
        }
        heldBack.forEach(Vm::dontCompile);
        Directives.apply(suite);
        Directives.initialize(suite.testClass());
        instance = plan.needsInstance() ? ArgumentSource.constructorOf(suite.testClass()).newInstance() : null;
        for (String name : names) {
            run(plan.exercises.get(name));
        }
    }

    private void run(Exercise exercise) throws IOException {
        for (TestMethod test : exercise.tests()) {
            journal.write(test.name(), State.STARTED, "");
        }
        Settings.RANDOM.setSeed((long) Settings.seed() << 32 ^ exercise.entry().getName().hashCode());
        Map<String, List<String>> violations = new HashMap<>();
        String failure = null;
        String stage = "during the warm-up: ";
        try {
            for (int left = exercise.isStandalone() ? 0 : warmup(exercise); left > 0; left--) {
                exercise.warmUp(instance);
            }
            stage = "";
            if (exercise.isStandalone()) {
                exercise.finish(instance);
            }
            for (TestMethod test : exercise.tests()) {
                if (!test.isSkipped() && !(exercise.isStandalone() && test.activeRules().isEmpty())) {
                    violations.put(test.name(), compile(test));
                }
            }
            if (!exercise.isStandalone()) {
                stage = "after the compilation: ";
                exercise.finish(instance);
            }
        } catch (ReflectiveOperationException | RuntimeException | Error e) {
            failure = stage + Failure.describe(e);
        }
        for (TestMethod test : exercise.tests()) {
            List<String> lines = new ArrayList<>(violations.getOrDefault(test.name(), List.of()));
            State passed = test.activeRules().isEmpty() ? State.PASSED_WITHOUT_RULES : State.PASSED;
            State state = failure != null ? State.FAILED : lines.isEmpty() ? passed : State.BROKE_RULE;
            if (failure != null) {
                lines.add(failure);
            }
            journal.write(test.name(), state, String.join("\n", lines));
        }
    }

    private int warmup(Exercise exercise) {
        Warmup own = exercise.entry().getAnnotation(Warmup.class);
        return own != null ? own.value() : Settings.warmup(suite.defaultWarmup());
    }

    /** Returns the lines that tell of broken rules. */
    private static List<String> compile(TestMethod test) {
        List<Rule> rules = test.activeRules();
        Compilation compilation;
        try {
            compilation = new Compilation(test.method());
        } catch (IllegalStateException bailout) {
            if (rules.isEmpty() && Vm.flag("StressBailout").equals("switch:true")) {
                return List.of();
            }
            throw new Failure(bailout.getMessage());
        }
        return rules.stream().flatMap(rule -> rule.violations(compilation).stream()).toList();
    }
}
