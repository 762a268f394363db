package org.longship.ir.internal;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** What system properties say about a run. */
public final class Settings {
    /** It is seeded anew for each test, so that a test gets the same numbers when it runs alone. */
    public static final Random RANDOM = new Random(0);

    private static final int DEFAULT_TIMEOUT_SECONDS = 600;

    private Settings() {}

    /** Throws {@link Malformed} if a property has a value that it cannot have. */
    static void validate() {
        seed();
        warmup(0);
        timeoutSeconds();
        verifiesRules();
    }

    static boolean selectsTest(String name) {
        return (list("Test").isEmpty() || list("Test").contains(name)) && !list("Exclude").contains(name);
    }

    static boolean selectsScenario(int index) {
        return list("Scenarios").isEmpty() || list("Scenarios").contains(Integer.toString(index));
    }

    static int seed() {
        return number("Seed", 0);
    }

    static int warmup(int otherwise) {
        return number("Warmup", otherwise);
    }

    static int timeoutSeconds() {
        return number("Timeout", DEFAULT_TIMEOUT_SECONDS);
    }

    static boolean verifiesRules() {
        return Conditions.truth("-DVerifyIR", System.getProperty("VerifyIR", "true"));
    }

    private static List<String> list(String property) {
        String[] items = System.getProperty(property, "").split(",");
        return Arrays.stream(items).map(String::strip).filter(item -> !item.isEmpty()).toList();
    }

    private static int number(String property, int otherwise) {
        String text = System.getProperty(property);
        if (text == null) {
            return otherwise;
        }
        Malformed.unless(text.matches("[0-9]{1,9}"), "-D" + property + " takes a whole number, not \"" + text + "\"");
        return Integer.parseInt(text);
    }
}
