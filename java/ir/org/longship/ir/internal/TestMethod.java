package org.longship.ir.internal;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.longship.ir.CompLevel;
import org.longship.ir.FailsWith;
import org.longship.ir.IR;
import org.longship.ir.Test;

/** A {@link Test} method with its rules, and the flags under which they must fail. */
record TestMethod(Method method, List<Rule> rules, List<String> failsWith) {
    static TestMethod of(Method method) {
        Malformed.unless(Directives.hasBytecode(method), "a test cannot be abstract or native");
        List<Rule> rules = new ArrayList<>();
        for (IR rule : method.getAnnotationsByType(IR.class)) {
            rules.add(new Rule(rules.size() + 1, rule));
        }
        FailsWith own = method.getAnnotation(FailsWith.class);
        Malformed.unless(own == null || !rules.isEmpty(), "@FailsWith needs an @IR rule that could fail");
        FailsWith flags = own != null ? own : method.getDeclaringClass().getAnnotation(FailsWith.class);
        return new TestMethod(method, rules, flags == null || rules.isEmpty() ? List.of() : List.of(flags.value()));
    }

    String name() {
        return method.getName();
    }

    boolean isSkipped() {
        return Objects.requireNonNull(method.getAnnotation(Test.class)).compLevel() == CompLevel.SKIP;
    }

    /** The rules that are to be checked in this VM. */
    List<Rule> activeRules() {
        return Settings.verifiesRules() ? rules.stream().filter(Rule::applies).toList() : List.of();
    }
}
