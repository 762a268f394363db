package org.longship.ir.internal;

import java.math.BigDecimal;
import java.util.List;

/** A condition on a number, such as {@code <= 1}. */
record Comparison(String operator, BigDecimal bound) {
    /** An operator comes before those that are prefixes of it. */
    private static final List<String> OPERATORS = List.of("<=", ">=", "!=", "<", ">", "=");

    static Comparison parse(String text) {
        String rest = text.strip();
        String operator = OPERATORS.stream().filter(rest::startsWith).findFirst().orElse("");
        try {
            return new Comparison(operator, new BigDecimal(rest.substring(operator.length()).strip()));
        } catch (NumberFormatException e) {
            throw new Malformed("\"" + text + "\" is not a number with an optional =, !=, <, <=, > or >=");
        }
    }

    /** Refuses what no count or every count satisfies, since such a rule tests nothing. */
    static Comparison parseCount(String text) {
        Comparison count = parse(text);
        Malformed.unless(count.bound.signum() >= 0 && count.bound.scale() == 0, "\"" + text + "\" is not a count");
        boolean isDecided = count.bound.signum() == 0 && List.of(">=", "<").contains(count.operator);
        Malformed.unless(!isDecided, "\"" + text + "\" does not depend on the count");
        return count;
    }

    boolean holdsFor(BigDecimal value) {
        int order = value.compareTo(bound);
        return switch (operator) {
            case "<=" -> order <= 0;
            case ">=" -> order >= 0;
            case "!=" -> order != 0;
            case "<" -> order < 0;
            case ">" -> order > 0;
            default -> order == 0;
        };
    }

    @Override
    public String toString() {
        return (operator + " " + bound).strip();
    }
}
