package org.longship.ir.internal;

import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Matches the names in rules against the subjects of nodes. A name is whole identifiers, and may leave out qualifiers
 * from the left: {@code size}, {@code ArrayList.size}, {@code java.util.ArrayList::size}.
 */
final class Names {
    private static final Map<String, String> PRIMITIVES = Map.of("Z", "boolean", "B", "byte", "C", "char", "S", "short",
            "I", "int", "J", "long", "F", "float", "D", "double");

    private static final String IDENTIFIER = "\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*";
    private static final Pattern NAME =
            Pattern.compile("(" + IDENTIFIER + "|<init>)(\\.(\\p{javaJavaIdentifierPart}+|<init>))*");

    private static final Pattern VECTOR = Pattern.compile("(Load|Store|MaskedStore|Broadcast|Constant|Insert|First"
            + "|MaskedLoad|Row|Call|Unsigned|Saturating|Concatenate|LookUpBytes|Permute|MultiplyAddHalves"
            + "|MaskBits|Add|Subtract|Multiply|Divide|Min|Max|And|AndNot|Or|Xor|ShiftLeft|ShiftRight|UnsignedShiftRight"
            + "|Negate|Abs|SquareRoot|Floor|Ceiling|RoundToEven|ReverseBytes|FusedMultiplyAdd|Compare|Blend|Extend"
            + "|Truncate|Numeric|FromFloat16|ToFloat16|Reverse|UpperHalf)( (I8|I16|I32|I64|F32|F64)( \\d+)?)?");

    private Names() {}

    /** For a class, a field or a method. */
    static Predicate<Node> whole(String name) {
        Predicate<String> test = matcher(name);
        return node -> test.test(node.subject().substring(node.subject().indexOf(' ') + 1));
    }

    /** For the class that declares a field. */
    static Predicate<Node> holder(String name) {
        Predicate<String> test = matcher(name);
        return node -> test.test(node.subject().substring(0, Math.max(0, node.subject().lastIndexOf('.'))));
    }

    /** For the innermost element type of an array class. */
    static Predicate<Node> element(String name) {
        Predicate<String> test = matcher(name);
        return node -> {
            String element = node.subject().substring(node.subject().lastIndexOf('[') + 1);
            String className = element.replaceFirst("^L(.*);$", "$1");
            return test.test(PRIMITIVES.getOrDefault(element, className));
        };
    }

    /** For an operation on vectors. */
    static Predicate<Node> vector(String name) {
        Malformed.unless(VECTOR.matcher(name).matches(), "\"" + name + "\" is not an operation on vectors");
        return node -> (node.subject() + " ").startsWith(name + " ");
    }

    private static Predicate<String> matcher(String name) {
        String wanted = dotted(name.strip().replace("::", "."));
        Malformed.unless(NAME.matcher(wanted).matches(), "\"" + name + "\" is not a name; patterns are not supported");
        return subject -> ("." + dotted(subject)).endsWith("." + wanted);
    }

    private static String dotted(String name) {
        return name.replace('/', '.').replace('$', '.');
    }
}
