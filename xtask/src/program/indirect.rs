//! The helpers through which a program recurses and uses `invokedynamic`.

/// Each lambda captures its method's arguments, and they all share the call in `apply`.
const COMBINE: &str = "static long combine(int choice, long left, long right, Object object) {
return switch (choice & 3) {
case 0 -> apply(x -> x + right, left);
case 1 -> apply(x -> object == null ? x : x ^ right, left);
case 2 -> apply(Long::reverseBytes, left);
default -> apply(((java.util.function.LongUnaryOperator) x -> x * 3).andThen(x -> x - right), left);
};
}

static long apply(java.util.function.LongUnaryOperator function, long argument) {
return function.applyAsLong(argument);
}";

const CLASSIFY: &str = "static int classify(Object object, int number) {
return switch (object) {
case null -> number;
case Left left when number > 0 -> 1;
case Base base -> (int) base.state();
default -> 2;
};
}";

/// Two methods that call themselves and each other, at most 7 deep. A null object or a divisor of 0 throws at the bottom, and a
/// frame halfway up catches only the latter.
const DESCEND: &str = "static long descend(int depth, long value, int divisor, Shape shape) {
if (depth <= 0) return value / divisor + shape.state();
if (depth % 3 != 0) return descend(depth - 1, value * 5 + depth, divisor, shape) ^ value;
return rebound(depth - 1, value, divisor, shape) + descend(depth - 2, ~value, divisor | 1, shape);
}

static long rebound(int depth, long value, int divisor, Shape shape) {
try {
return descend(depth, value + 1, divisor, shape);
} catch (ArithmeticException e) {
return value;
}
}";

/// Each with the text by which a program shows that it needs it.
pub(super) const HELPERS: [(&str, &str); 3] = [("combine(", COMBINE), ("classify(", CLASSIFY), ("descend(", DESCEND)];
