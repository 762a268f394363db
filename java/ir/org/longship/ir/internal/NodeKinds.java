package org.longship.ir.internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.longship.ir.internal.NodeKind.Lifetime;

/** The meaning of each {@code IRNode} constant in terms of the compiler's operations. */
final class NodeKinds {
    private static final String PREFIX = "IRNode.";
    private static final Map<String, String> TYPES =
            Map.of("I", "Int", "L", "Long", "F", "Float", "D", "Double", "P", "Reference");
    private static final Map<String, NodeKind> KINDS = new HashMap<>();

    static {
        defineAllocations();
        defineAccesses();
        defineArithmetic();
        defineControl();
        defineCalls();
        defineTraps();
    }

    private NodeKinds() {}

    static boolean exists(String constant) {
        return KINDS.containsKey(constant);
    }

    static NodeKind named(String constant) {
        Malformed.unless(
                exists(constant), "\"" + constant + "\" is not an IRNode constant; patterns are not supported");
        return KINDS.get(constant);
    }

    private static void defineAllocations() {
        Predicate<Node> instance = kind("NewInstance").or(runtimeCall("NewInstance"));
        Predicate<Node> array = kind("NewArray").or(runtimeCall("NewMultiArray"));
        define("ALLOC", instance, Lifetime.ALLOCATION);
        KINDS.put(PREFIX + "ALLOC_OF", new NodeKind(instance, Lifetime.ALLOCATION, Names::whole));
        define("ALLOC_ARRAY", array, Lifetime.ALLOCATION);
        KINDS.put(PREFIX + "ALLOC_ARRAY_OF", new NodeKind(array, Lifetime.ALLOCATION, Names::element));
        define("ALLOC_ANY", instance.or(array).or(runtimeCall("CreateException")), Lifetime.ALLOCATION);
    }

    private static void defineAccesses() {
        // Only an access to Java's own data has a storage.
        Predicate<Node> isJava = storage("").negate();
        Predicate<Node> load = kind("Load").and(isJava);
        Predicate<Node> store = kind("Store").and(isJava);
        Map.of("LOAD", load, "STORE", store).forEach((name, access) -> {
            define(name, access);
            Map.of("I", "I32", "L", "I64", "F", "F32", "D", "F64", "P", "Compressed")
                    .forEach((suffix, storage) -> define(name + "_" + suffix, access.and(storage(storage))));
            defineNamed(name + "_OF_FIELD", access, Names::whole);
            defineNamed(name + "_OF_CLASS", access, Names::holder);
        });
        Map.of("B", "I8", "UB", "U8", "S", "I16", "US", "U16")
                .forEach((suffix, storage) -> define("LOAD_" + suffix, load.and(storage(storage))));
        define("STORE_B", store.and(storage("I8", "U8")));
        define("STORE_C", store.and(storage("I16", "U16")));
        define("ATOMIC", kind("Atomic").and(isJava));
        define("MEMBAR", kind("Fence"));
        define("MEMBAR_VOLATILE", kind("Fence").and(has(Node::subject, "StoreLoad", "Full")));
        define("WRITE_BARRIER", kind("WriteBarrier"), Lifetime.FROM_EXPANSION);
        define("FAST_LOCK", kind("MonitorEnter"), Lifetime.UNTIL_EXPANSION);
        define("FAST_UNLOCK", kind("MonitorExit"), Lifetime.UNTIL_EXPANSION);
    }

    private static void defineArithmetic() {
        defineFamily("ADD", kind("Add"), "ILFD", Node::value);
        defineFamily("SUB", kind("Subtract"), "ILFD", Node::value);
        defineFamily("MUL", kind("Multiply"), "ILFD", Node::value);
        defineFamily("DIV", kind("Divide"), "ILFD", Node::value);
        Predicate<Node> floatRemainder = kind("Kernel").and(has(Node::subject, "RemainderFloat", "RemainderDouble"));
        defineFamily("MOD", kind("Remainder").or(floatRemainder), "ILFD", Node::value);
        defineFamily("NEG", kind("Negate"), "ILFD", Node::value);
        defineFamily("ABS", kind("Abs"), "FD", Node::value);
        defineFamily("MIN", kind("Min"), "FD", Node::value);
        defineFamily("MAX", kind("Max"), "FD", Node::value);
        defineFamily("SQRT", kind("SquareRoot"), "D", Node::value);
        defineFamily("UDIV", kind("UnsignedDivide"), "IL", Node::value);
        define("MUL_HI_L", kind("MultiplyHigh"));
        define("UMUL_HI_L", kind("UnsignedMultiplyHigh"));
        define("ROUND_DOUBLE_MODE", kind("Floor", "Ceiling", "RoundToEven"));

        defineFamily("AND", kind("And"), "IL", Node::value);
        defineFamily("OR", kind("Or"), "IL", Node::value);
        defineFamily("XOR", kind("Xor"), "IL", Node::value);
        defineFamily("LSHIFT", kind("ShiftLeft"), "IL", Node::value);
        defineFamily("RSHIFT", kind("ShiftRight"), "IL", Node::value);
        defineFamily("URSHIFT", kind("UnsignedShiftRight"), "IL", Node::value);
        define("COMPRESS_BITS", kind("ExtractBits"));
        define("EXPAND_BITS", kind("DepositBits"));
        defineFamily("FMA", kind("FusedMultiplyAdd"), "FD", Node::value);
        define("ROTATE_LEFT", kind("RotateLeft"));
        defineFamily("POPCOUNT", kind("BitCount"), "IL", Node::operand);
        defineFamily("COUNT_LEADING_ZEROS", kind("LeadingZeros"), "IL", Node::operand);
        defineFamily("COUNT_TRAILING_ZEROS", kind("TrailingZeros"), "IL", Node::operand);
        defineFamily("REVERSE_BYTES", kind("ReverseBytes"), "IL", Node::value);

        TYPES.forEach((from, operand) -> TYPES.forEach((to, value) -> {
            Predicate<Node> between = has(Node::operand, operand).and(has(Node::value, value));
            define("CONV_" + from + "2" + to, kind("Numeric", "ZeroExtend").and(between));
            define("MOV_" + from + "2" + to, kind("Bits").and(between));
        }));
        define("VECTOR", kind("Vector"));
        defineNamed("VECTOR_OF", kind("Vector"), Names::vector);
        define("CAST_II", kind("Cast").and(has(Node::value, "Int")), Lifetime.UNTIL_EXPANSION);
    }

    private static void defineControl() {
        // A comparison is part of the branch or the select that uses it.
        Predicate<Node> comparison = kind("If", "Select");
        Predicate<Node> isUnsigned = has(Node::subject, "Below", "BelowOrEqual", "Above", "AboveOrEqual");
        defineFamily("CMP", comparison.and(isUnsigned.negate()), "ILFDP", Node::operand);
        define("CMP_U", comparison.and(isUnsigned).and(has(Node::operand, "Int")));
        define("CMP_UL", comparison.and(isUnsigned).and(has(Node::operand, "Long")));
        defineFamily("CMOVE", kind("Select"), "ILP", Node::value);
        define("IF", kind("If", "IfSubtype"));
        define("SWITCH", kind("Switch"));
        define("SUBTYPE_CHECK", kind("IfSubtype"), Lifetime.UNTIL_EXPANSION);
        define("LOOP", kind("Loop"), Lifetime.UNTIL_SCHEDULING);
        define("PHI", kind("Phi"));
        define("SAFEPOINT", kind("Poll"));
        define("ENTRY_POLL", kind("EntryPoll"));
    }

    private static void defineCalls() {
        Map.of("CALL", "", "STATIC_CALL", "static ", "DYNAMIC_CALL", "dynamic ").forEach((name, binding) -> {
            Predicate<Node> call = kind("Call").and(node -> node.subject().startsWith(binding));
            define(name, call);
            defineNamed(name + "_OF_METHOD", call, Names::whole);
        });
        define("KERNEL", kind("Kernel"));
        defineNamed("KERNEL_OF", kind("Kernel"), Names::whole);
        define("BLACKHOLE", kind("Consume"));
    }

    private static void defineTraps() {
        define("TRAP", kind("Trap"));
        define("UNSTABLE_IF_TRAP", trap("Unreached"));
        define("NULL_CHECK_TRAP", trap("NullCheck", "UnexpectedNull"));
        define("RANGE_CHECK_TRAP", trap("RangeCheck", "WidenedRangeCheck"));
        define("PREDICATE_TRAP", trap("LoopPredicate"));
        define("CLASS_CHECK_TRAP", trap("ClassCast", "UnexpectedClass", "SpeculatedClass"));
        define("SPECULATE_CLASS_CHECK_TRAP", trap("SpeculatedClass"));
        define("VALUE_OPERAND_TRAP", trap("ValueOperand"));
        define("DIV_BY_ZERO_TRAP", trap("DivisionByZero"));
        define("INTRINSIC_TRAP", trap("Intrinsic"));
        define("UNLOADED_TRAP", trap("Unresolved"));
    }

    private static void define(String name, Predicate<Node> test) {
        define(name, test, Lifetime.ALWAYS);
    }

    private static void define(String name, Predicate<Node> test, Lifetime lifetime) {
        KINDS.put(PREFIX + name, new NodeKind(test, lifetime, null));
    }

    private static void defineNamed(String name, Predicate<Node> test, Function<String, Predicate<Node>> byName) {
        KINDS.put(PREFIX + name, new NodeKind(test, Lifetime.ALWAYS, byName));
    }

    /** Defines the name, and the name with each of the one-letter suffixes. */
    private static void defineFamily(String name, Predicate<Node> test, String suffixes, Function<Node, String> type) {
        define(name, test);
        List.of(suffixes.split(""))
                .forEach(suffix -> define(name + "_" + suffix, test.and(has(type, TYPES.get(suffix)))));
    }

    private static Predicate<Node> kind(String... kinds) {
        return has(Node::kind, kinds);
    }

    private static Predicate<Node> storage(String... storages) {
        return has(Node::storage, storages);
    }

    private static Predicate<Node> runtimeCall(String... calls) {
        return kind("Runtime").and(has(node -> node.subject().split(" ")[0], calls));
    }

    private static Predicate<Node> trap(String... reasons) {
        return kind("Trap").and(has(Node::subject, reasons));
    }

    private static Predicate<Node> has(Function<Node, String> field, String... values) {
        Set<String> wanted = Set.of(values);
        return node -> wanted.contains(field.apply(node));
    }
}
