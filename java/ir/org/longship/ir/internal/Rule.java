package org.longship.ir.internal;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.longship.ir.CompilePhase;
import org.longship.ir.IR;

/** One {@link IR} annotation, checked for sense. */
final class Rule {
    private static final int MAX_NODES_SHOWN = 20;

    /** That the number of some nodes in one phase satisfies {@code count}. */
    private record Constraint(String text, Predicate<Node> matcher, Comparison count, CompilePhase phase) {}

    private final int number;
    private final boolean applies;
    private final List<Constraint> constraints = new ArrayList<>();

    /** The rules of a test are numbered from 1. */
    Rule(int number, IR rule) {
        this.number = number;
        try {
            Malformed.unless(rule.failOn().length + rule.counts().length > 0, "it has neither failOn nor counts");
            Malformed.unless(rule.phase().length > 0, "it has no phase");
            read(rule.failOn(), false, rule.phase());
            read(rule.counts(), true, rule.phase());
            applies = Conditions.hold(rule);
        } catch (Malformed e) {
            throw new Malformed("@IR rule " + number + ": " + e.getMessage());
        }
    }

    /** Whether its conditions hold in this VM. */
    boolean applies() {
        return applies;
    }

    private void read(String[] attribute, boolean hasCounts, CompilePhase[] phases) {
        for (Iterator<String> words = List.of(attribute).iterator(); words.hasNext(); ) {
            String node = words.next();
            NodeKind kind = NodeKinds.named(node);
            String name = kind.takesName() ? following(words, node, "a name") : null;
            Predicate<Node> matcher = kind.matcher(name);
            String text = name == null ? node : node + ", \"" + name + "\"";
            Comparison count = Comparison.parseCount(hasCounts ? following(words, node, "a count") : "0");
            text = hasCounts ? "counts = {" + text + ", \"" + count + "\"}" : "failOn = {" + text + "}";
            for (CompilePhase phase : phases) {
                constraints.add(new Constraint(text, matcher, count, kind.lifetime().resolve(node, phase)));
            }
        }
    }

    private static String following(Iterator<String> words, String node, String what) {
        String word = words.hasNext() ? words.next() : null;
        Malformed.unless(word != null && !NodeKinds.exists(word), node + " must be followed by " + what);
        return word;
    }

    /** The lines that tell how the rule is broken; none if it holds. */
    List<String> violations(Compilation compilation) {
        List<String> lines = new ArrayList<>();
        for (Constraint constraint : constraints) {
            List<Node> found = compilation.nodesAt(constraint.phase).stream().filter(constraint.matcher).toList();
            if (constraint.count.holdsFor(BigDecimal.valueOf(found.size()))) {
                continue;
            }
            lines.add("@IR rule " + number + ": " + constraint.text + ": found " + found.size() + " in "
                    + constraint.phase);
            found.stream().limit(MAX_NODES_SHOWN).forEach(node -> lines.add("    " + node));
            if (found.size() > MAX_NODES_SHOWN) {
                lines.add("    and " + (found.size() - MAX_NODES_SHOWN) + " more");
            }
        }
        return lines;
    }
}
