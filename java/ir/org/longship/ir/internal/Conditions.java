package org.longship.ir.internal;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import org.longship.ir.IR;

/** The {@code applyIf} attributes of a rule. */
final class Conditions {
    private static final String PROCESSOR = System.getProperty("os.arch").equals("aarch64") ? "aarch64" : "x64";
    private static final Set<String> THIS_PLATFORM = Set.of("linux", PROCESSOR, "64-bit", "little-endian");
    private static final Set<String> OTHER_PLATFORMS =
            Set.of("aix", "mac", "windows", "x64", "aarch64", "arm", "ppc", "riscv64", "s390", "x86", "32-bit", "big-endian");
    private static final Set<String> X64_FEATURES = Set.of(
            "sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "lzcnt", "bmi1", "bmi2", "fma", "f16c", "avx",
            "avx2", "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "aes", "clmul", "sha");
    private static final Set<String> OTHER_FEATURES = Set.of("asimd", "sve", "sve2", "rvv");

    private Conditions() {}

    /** Evaluates every pair, even where the answer is settled, so that a mistake in one shows under any flags. */
    static boolean hold(IR rule) {
        return !one("applyIf", rule.applyIf(), Conditions::flag).contains(false)
                & !one("applyIfNot", rule.applyIfNot(), Conditions::flag).contains(true)
                & all("applyIfAnd", rule.applyIfAnd(), Conditions::flag)
                & any("applyIfOr", rule.applyIfOr(), Conditions::flag)
                & !one("applyIfCPUFeature", rule.applyIfCPUFeature(), Conditions::feature).contains(false)
                & all("applyIfCPUFeatureAnd", rule.applyIfCPUFeatureAnd(), Conditions::feature)
                & any("applyIfCPUFeatureOr", rule.applyIfCPUFeatureOr(), Conditions::feature)
                & !one("applyIfPlatform", rule.applyIfPlatform(), Conditions::platform).contains(false)
                & all("applyIfPlatformAnd", rule.applyIfPlatformAnd(), Conditions::platform)
                & any("applyIfPlatformOr", rule.applyIfPlatformOr(), Conditions::platform);
    }

    static boolean truth(String name, String text) {
        Malformed.unless(isTruth(text), name + " is true or false, not \"" + text + "\"");
        return Boolean.parseBoolean(text);
    }

    private static boolean isTruth(String text) {
        return text.equals("true") || text.equals("false");
    }

    private static List<Boolean> one(String attribute, String[] pairs, BiPredicate<String, String> test) {
        Malformed.unless(pairs.length == 0 || pairs.length == 2, attribute + " takes one name and one value");
        return answers(attribute, pairs, test);
    }

    private static boolean all(String attribute, String[] pairs, BiPredicate<String, String> test) {
        return !answers(attribute, pairs, test).contains(false);
    }

    private static boolean any(String attribute, String[] pairs, BiPredicate<String, String> test) {
        return pairs.length == 0 || answers(attribute, pairs, test).contains(true);
    }

    private static List<Boolean> answers(String attribute, String[] pairs, BiPredicate<String, String> test) {
        Malformed.unless(pairs.length % 2 == 0, attribute + " takes pairs of a name and a value");
        List<Boolean> answers = new ArrayList<>();
        for (int i = 0; i < pairs.length; i += 2) {
            answers.add(test.test(pairs[i].strip(), pairs[i + 1].strip()));
        }
        return answers;
    }

    private static boolean flag(String name, String expected) {
        String typed = Vm.flag(name);
        Malformed.unless(typed != null, "Longship has no flag -XX:" + name);
        String actual = typed.substring(typed.indexOf(':') + 1);
        if (typed.startsWith("switch:")) {
            return truth(name, expected) == Boolean.parseBoolean(actual);
        }
        if (typed.startsWith("number:") && !expected.isEmpty()) {
            Comparison comparison = Comparison.parse(expected);
            return !actual.isEmpty() && comparison.holdsFor(new BigDecimal(actual));
        }
        return typed.startsWith("list:") ? List.of(actual.split(",")).contains(expected) : actual.equals(expected);
    }

    private static boolean feature(String name, String expected) {
        Malformed.unless(X64_FEATURES.contains(name) || OTHER_FEATURES.contains(name), "unknown processor feature \"" + name + "\"");
        return truth(name, expected) == Vm.hasCpuFeature(name);
    }

    private static boolean platform(String name, String expected) {
        boolean isOurs = THIS_PLATFORM.contains(name);
        Malformed.unless(isOurs || OTHER_PLATFORMS.contains(name), "unknown platform \"" + name + "\"");
        return truth(name, expected) == isOurs;
    }
}
