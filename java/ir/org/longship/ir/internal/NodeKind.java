package org.longship.ir.internal;

import java.util.function.Function;
import java.util.function.Predicate;
import org.longship.ir.CompilePhase;

/**
 * What one {@code IRNode} constant stands for.
 *
 * @param byName null unless the constant is followed by a name; else makes the further test for that name
 */
record NodeKind(Predicate<Node> test, Lifetime lifetime, Function<String, Predicate<Node>> byName) {
    /** The phases in which such nodes can exist. A rule about another phase would hold whatever the compiler did. */
    enum Lifetime {
        ALWAYS(CompilePhase.AFTER_PARSING, CompilePhase.PRINT_IDEAL, CompilePhase.FINAL_CODE),
        ALLOCATION(CompilePhase.AFTER_PARSING, CompilePhase.BEFORE_MACRO_EXPANSION, CompilePhase.FINAL_CODE),
        UNTIL_EXPANSION(
                CompilePhase.AFTER_PARSING, CompilePhase.BEFORE_MACRO_EXPANSION, CompilePhase.BEFORE_MACRO_EXPANSION),
        FROM_EXPANSION(CompilePhase.AFTER_MACRO_EXPANSION, CompilePhase.PRINT_IDEAL, CompilePhase.FINAL_CODE),
        UNTIL_SCHEDULING(CompilePhase.AFTER_PARSING, CompilePhase.PRINT_IDEAL, CompilePhase.PRINT_IDEAL);

        private final CompilePhase first;
        private final CompilePhase usual;
        private final CompilePhase last;

        Lifetime(CompilePhase first, CompilePhase usual, CompilePhase last) {
            this.first = first;
            this.usual = usual;
            this.last = last;
        }

        CompilePhase resolve(String node, CompilePhase asked) {
            CompilePhase phase = asked == CompilePhase.DEFAULT ? usual : asked;
            Malformed.unless(
                    phase.compareTo(first) >= 0 && phase.compareTo(last) <= 0,
                    node + " exists only from " + first + " to " + last + ", not in " + phase);
            return phase;
        }
    }

    boolean takesName() {
        return byName != null;
    }

    Predicate<Node> matcher(String name) {
        return takesName() ? test.and(byName.apply(name)) : test;
    }
}
