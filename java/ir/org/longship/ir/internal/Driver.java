package org.longship.ir.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.longship.ir.Scenario;
import org.longship.ir.internal.Journal.Entry;
import org.longship.ir.internal.Journal.State;

/** Runs test classes, each in a VM of its own for each scenario, and judges what comes back. */
public final class Driver {
    /** The driver of {@code longship irtest}, or null if some other program runs. */
    static Driver shared;

    final Tally tally = new Tally();
    /** The test classes that it has been asked to run. */
    final Set<Class<?>> seen = new HashSet<>();

    private final List<String> commandLineFlags;

    Driver(List<String> commandLineFlags) {
        this.commandLineFlags = commandLineFlags;
    }

    public static void start(Suite suite, List<String> flags, List<Scenario> scenarios) {
        if (shared != null) {
            shared.run(suite, flags, scenarios);
            return;
        }
        if (!System.getProperty("java.vm.name").startsWith("Longship")) {
            throw new IllegalStateException("IR tests run only on Longship; use `longship irtest FILE.java`");
        }
        Settings.validate();
        Driver driver = new Driver(Stream.of(Vm.options().split("\0")).filter(option -> !option.isEmpty()).toList());
        driver.run(suite, flags, scenarios);
        System.out.println(driver.tally);
        if (driver.tally.hasFailures()) {
            throw new AssertionError(suite.testClass().getName() + ": " + driver.tally);
        }
    }

    private void run(Suite suite, List<String> ownFlags, List<Scenario> scenarios) {
        seen.add(suite.testClass());
        Plan plan = new Plan(suite);
        plan.mistakes.forEach((name, mistake) -> tally.fail(name, "malformed test: " + mistake));
        if (!plan.mistakes.isEmpty()) {
            return;
        }
        List<Exercise> exercises = new ArrayList<>();
        for (Exercise exercise : plan.exercises.values()) {
            List<TestMethod> selected =
                    exercise.tests().stream().filter(test -> Settings.selectsTest(test.name())).toList();
            selected.stream()
                    .filter(TestMethod::isSkipped)
                    .forEach(test -> tally.skip(suite.testClass().getName() + "." + test.name()));
            if (!selected.stream().allMatch(TestMethod::isSkipped)) {
                exercises.add(exercise);
            }
        }
        // An order that follows from no name brings out tests that lean on each other.
        Collections.shuffle(exercises, new Random(Settings.seed()));
        if (scenarios.isEmpty()) {
            runScenario(suite, exercises, ownFlags, ownFlags.isEmpty() ? "" : " [" + String.join(" ", ownFlags) + "]");
        }
        for (Scenario scenario : scenarios) {
            if (Settings.selectsScenario(scenario.getIndex())) {
                List<String> flags = joined(ownFlags, scenario.getFlags());
                String shown = flags.isEmpty() ? "" : ": " + String.join(" ", flags);
                runScenario(suite, exercises, flags, " [scenario " + scenario.getIndex() + shown + "]");
            }
        }
    }

    private void runScenario(Suite suite, List<Exercise> exercises, List<String> flags, String label) {
        String prefix = suite.testClass().getName() + ".";
        Map<String, Entry> outcomes = outcomes(suite, exercises, flags, label);
        Map<String, List<TestMethod>> testsByFlag = new TreeMap<>();
        for (TestMethod test : wantedTests(exercises)) {
            Entry outcome = outcomes.get(test.name());
            if (outcome == null) {
                continue;
            }
            if (outcome.state() != State.PASSED && outcome.state() != State.PASSED_WITHOUT_RULES) {
                tally.fail(prefix + test.name() + label, outcome.report());
                continue;
            }
            tally.pass();
            if (outcome.state() == State.PASSED) {
                test.failsWith().forEach(flag -> testsByFlag.computeIfAbsent(flag, _ -> new ArrayList<>()).add(test));
            }
        }
        testsByFlag.forEach((flag, tests) -> {
            String longLabel = label + " [@FailsWith " + flag + "]";
            List<Exercise> needed =
                    exercises.stream().filter(exercise -> !Collections.disjoint(exercise.tests(), tests)).toList();
            Map<String, Entry> without = outcomes(suite, needed, joined(flags, List.of(flag)), longLabel);
            for (TestMethod test : tests) {
                Entry outcome = without.get(test.name());
                if (outcome != null && outcome.state() == State.BROKE_RULE) {
                    tally.pass();
                } else if (outcome != null) {
                    String report = outcome.state() == State.FAILED ? outcome.report() : "every rule still holds";
                    tally.fail(prefix + test.name() + longLabel, report);
                }
            }
        });
    }

    private static List<TestMethod> wantedTests(List<Exercise> exercises) {
        return exercises.stream()
                .flatMap(exercise -> exercise.tests().stream())
                .filter(test -> !test.isSkipped() && Settings.selectsTest(test.name()))
                .sorted(Comparator.comparing(TestMethod::name))
                .toList();
    }

    /**
     * Runs the exercises. A test that ends its VM fails, and the rest go on in a new one. A VM that goes wrong outside
     * any test counts as a failure of the class, and the tests that it did not get to have no outcome.
     */
    private Map<String, Entry> outcomes(Suite suite, List<Exercise> exercises, List<String> flags, String label) {
        Map<String, Entry> outcomes = new HashMap<>();
        List<Exercise> left = new ArrayList<>(exercises);
        while (!left.isEmpty()) {
            ChildVm child = ChildVm.run(suite, joined(commandLineFlags, flags), left);
            boolean endedInTest = child.entries().values().stream().anyMatch(entry -> entry.state() == State.STARTED);
            outcomes.putAll(child.entries());
            Entry cutShort = new Entry(State.FAILED, child.mishap());
            outcomes.replaceAll((name, entry) -> entry.state() == State.STARTED ? cutShort : entry);
            if (child.mishap() != null && !endedInTest) {
                tally.fail(suite.testClass().getName() + label, child.mishap());
                break;
            }
            left.removeIf(exercise -> outcomes.containsKey(exercise.tests().getFirst().name()));
        }
        return outcomes;
    }

    private static List<String> joined(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
