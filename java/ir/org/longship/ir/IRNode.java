package org.longship.ir;

/**
 * The nodes that an {@link IR} rule can name. A suffix gives the type: {@code _I} int, {@code _L} long, {@code _F}
 * float,
 * {@code _D} double, {@code _P} reference; and for memory {@code _B} byte, {@code _UB} boolean, {@code _S} short,
 * {@code _US} char. A store of a boolean is a {@code STORE_B}, and one of a short or a char a {@code STORE_C}.
 */
public final class IRNode {
    // Allocation

    /** Of an object that is not an array. */
    public static final String ALLOC = "IRNode.ALLOC";
    /** The same, followed by the name of its class. */
    public static final String ALLOC_OF = "IRNode.ALLOC_OF";
    /** Of an array. One of several dimensions counts twice, because its lengths are passed in an array. */
    public static final String ALLOC_ARRAY = "IRNode.ALLOC_ARRAY";
    /** The same, followed by the name of its innermost element type. */
    public static final String ALLOC_ARRAY_OF = "IRNode.ALLOC_ARRAY_OF";
    /** Of either kind, or of an exception that an instruction throws. A method that is called may allocate too. */
    public static final String ALLOC_ANY = "IRNode.ALLOC_ANY";

    // Loads

    /**
     * A read of a field or an array element, or one by {@code Unsafe}; never of an array's length or of the VM's own
     * data.
     */
    public static final String LOAD = "IRNode.LOAD";
    public static final String LOAD_B = "IRNode.LOAD_B";
    public static final String LOAD_UB = "IRNode.LOAD_UB";
    public static final String LOAD_S = "IRNode.LOAD_S";
    public static final String LOAD_US = "IRNode.LOAD_US";
    public static final String LOAD_I = "IRNode.LOAD_I";
    public static final String LOAD_L = "IRNode.LOAD_L";
    public static final String LOAD_F = "IRNode.LOAD_F";
    public static final String LOAD_D = "IRNode.LOAD_D";
    public static final String LOAD_P = "IRNode.LOAD_P";
    /** Followed by the name of a field. */
    public static final String LOAD_OF_FIELD = "IRNode.LOAD_OF_FIELD";
    /** Followed by the name of the class that declares the field. */
    public static final String LOAD_OF_CLASS = "IRNode.LOAD_OF_CLASS";

    // Stores

    /**
     * A write of a field or an array element, or one by {@code Unsafe}; never of an array's length or of the VM's own
     * data.
     */
    public static final String STORE = "IRNode.STORE";
    public static final String STORE_B = "IRNode.STORE_B";
    public static final String STORE_C = "IRNode.STORE_C";
    public static final String STORE_I = "IRNode.STORE_I";
    public static final String STORE_L = "IRNode.STORE_L";
    public static final String STORE_F = "IRNode.STORE_F";
    public static final String STORE_D = "IRNode.STORE_D";
    public static final String STORE_P = "IRNode.STORE_P";
    /** Followed by the name of a field. */
    public static final String STORE_OF_FIELD = "IRNode.STORE_OF_FIELD";
    /** Followed by the name of the class that declares the field. */
    public static final String STORE_OF_CLASS = "IRNode.STORE_OF_CLASS";

    // Arithmetic

    /** The subtraction of a constant is an addition. */
    public static final String ADD = "IRNode.ADD";
    public static final String ADD_I = "IRNode.ADD_I";
    public static final String ADD_L = "IRNode.ADD_L";
    public static final String ADD_F = "IRNode.ADD_F";
    public static final String ADD_D = "IRNode.ADD_D";
    /** The subtraction of an integer from zero is a {@link #NEG}. */
    public static final String SUB = "IRNode.SUB";
    public static final String SUB_I = "IRNode.SUB_I";
    public static final String SUB_L = "IRNode.SUB_L";
    public static final String SUB_F = "IRNode.SUB_F";
    public static final String SUB_D = "IRNode.SUB_D";
    public static final String MUL = "IRNode.MUL";
    public static final String MUL_I = "IRNode.MUL_I";
    public static final String MUL_L = "IRNode.MUL_L";
    public static final String MUL_F = "IRNode.MUL_F";
    public static final String MUL_D = "IRNode.MUL_D";
    public static final String UDIV_I = "IRNode.UDIV_I";
    public static final String UDIV_L = "IRNode.UDIV_L";
    public static final String MUL_HI_L = "IRNode.MUL_HI_L";
    public static final String UMUL_HI_L = "IRNode.UMUL_HI_L";
    public static final String DIV = "IRNode.DIV";
    public static final String DIV_I = "IRNode.DIV_I";
    public static final String DIV_L = "IRNode.DIV_L";
    public static final String DIV_F = "IRNode.DIV_F";
    public static final String DIV_D = "IRNode.DIV_D";
    public static final String MOD = "IRNode.MOD";
    public static final String MOD_I = "IRNode.MOD_I";
    public static final String MOD_L = "IRNode.MOD_L";
    public static final String MOD_F = "IRNode.MOD_F";
    public static final String MOD_D = "IRNode.MOD_D";
    public static final String NEG = "IRNode.NEG";
    public static final String NEG_I = "IRNode.NEG_I";
    public static final String NEG_L = "IRNode.NEG_L";
    public static final String NEG_F = "IRNode.NEG_F";
    public static final String NEG_D = "IRNode.NEG_D";
    public static final String ABS_F = "IRNode.ABS_F";
    public static final String ABS_D = "IRNode.ABS_D";
    public static final String MIN_F = "IRNode.MIN_F";
    public static final String MIN_D = "IRNode.MIN_D";
    public static final String MAX_F = "IRNode.MAX_F";
    public static final String MAX_D = "IRNode.MAX_D";
    public static final String SQRT_D = "IRNode.SQRT_D";
    /** {@code Math.floor}, {@code ceil} or {@code rint}. */
    public static final String ROUND_DOUBLE_MODE = "IRNode.ROUND_DOUBLE_MODE";

    // Bits

    public static final String AND = "IRNode.AND";
    public static final String AND_I = "IRNode.AND_I";
    public static final String AND_L = "IRNode.AND_L";
    public static final String OR = "IRNode.OR";
    public static final String OR_I = "IRNode.OR_I";
    public static final String OR_L = "IRNode.OR_L";
    public static final String XOR = "IRNode.XOR";
    public static final String XOR_I = "IRNode.XOR_I";
    public static final String XOR_L = "IRNode.XOR_L";
    public static final String LSHIFT = "IRNode.LSHIFT";
    public static final String LSHIFT_I = "IRNode.LSHIFT_I";
    public static final String LSHIFT_L = "IRNode.LSHIFT_L";
    public static final String RSHIFT = "IRNode.RSHIFT";
    public static final String RSHIFT_I = "IRNode.RSHIFT_I";
    public static final String RSHIFT_L = "IRNode.RSHIFT_L";
    public static final String URSHIFT = "IRNode.URSHIFT";
    public static final String URSHIFT_I = "IRNode.URSHIFT_I";
    public static final String URSHIFT_L = "IRNode.URSHIFT_L";
    /** A rotation to the right is one to the left. */
    public static final String ROTATE_LEFT = "IRNode.ROTATE_LEFT";
    public static final String POPCOUNT_I = "IRNode.POPCOUNT_I";
    public static final String POPCOUNT_L = "IRNode.POPCOUNT_L";
    public static final String COUNT_LEADING_ZEROS_I = "IRNode.COUNT_LEADING_ZEROS_I";
    public static final String COUNT_LEADING_ZEROS_L = "IRNode.COUNT_LEADING_ZEROS_L";
    public static final String COUNT_TRAILING_ZEROS_I = "IRNode.COUNT_TRAILING_ZEROS_I";
    public static final String COUNT_TRAILING_ZEROS_L = "IRNode.COUNT_TRAILING_ZEROS_L";
    public static final String REVERSE_BYTES_I = "IRNode.REVERSE_BYTES_I";
    public static final String REVERSE_BYTES_L = "IRNode.REVERSE_BYTES_L";
    public static final String COMPRESS_BITS = "IRNode.COMPRESS_BITS";
    public static final String EXPAND_BITS = "IRNode.EXPAND_BITS";
    public static final String FMA_F = "IRNode.FMA_F";
    public static final String FMA_D = "IRNode.FMA_D";

    // Conversions

    public static final String CONV_I2L = "IRNode.CONV_I2L";
    public static final String CONV_I2F = "IRNode.CONV_I2F";
    public static final String CONV_I2D = "IRNode.CONV_I2D";
    public static final String CONV_L2I = "IRNode.CONV_L2I";
    public static final String CONV_L2F = "IRNode.CONV_L2F";
    public static final String CONV_L2D = "IRNode.CONV_L2D";
    public static final String CONV_F2I = "IRNode.CONV_F2I";
    public static final String CONV_F2L = "IRNode.CONV_F2L";
    public static final String CONV_F2D = "IRNode.CONV_F2D";
    public static final String CONV_D2I = "IRNode.CONV_D2I";
    public static final String CONV_D2L = "IRNode.CONV_D2L";
    public static final String CONV_D2F = "IRNode.CONV_D2F";
    public static final String MOV_F2I = "IRNode.MOV_F2I";
    public static final String MOV_I2F = "IRNode.MOV_I2F";
    public static final String MOV_D2L = "IRNode.MOV_D2L";
    public static final String MOV_L2D = "IRNode.MOV_L2D";
    /** An {@code int} with the narrower range that a test has proved. */
    public static final String CAST_II = "IRNode.CAST_II";

    // Comparisons and control

    /** A signed comparison of {@code int}s, in an {@link #IF} or a {@link #CMOVE}. */
    public static final String CMP_I = "IRNode.CMP_I";
    /** An unsigned one, such as a range check. */
    public static final String CMP_U = "IRNode.CMP_U";
    public static final String CMP_L = "IRNode.CMP_L";
    public static final String CMP_UL = "IRNode.CMP_UL";
    public static final String CMP_F = "IRNode.CMP_F";
    public static final String CMP_D = "IRNode.CMP_D";
    public static final String CMP_P = "IRNode.CMP_P";
    /** A choice between two values without a branch, by the type of those values. */
    public static final String CMOVE = "IRNode.CMOVE";
    public static final String CMOVE_I = "IRNode.CMOVE_I";
    public static final String CMOVE_L = "IRNode.CMOVE_L";
    public static final String CMOVE_P = "IRNode.CMOVE_P";
    /** A two-way branch, which may be a check. */
    public static final String IF = "IRNode.IF";
    public static final String SWITCH = "IRNode.SWITCH";
    /** A test of a class that one comparison cannot decide. */
    public static final String SUBTYPE_CHECK = "IRNode.SUBTYPE_CHECK";
    public static final String LOOP = "IRNode.LOOP";
    public static final String PHI = "IRNode.PHI";
    /** A poll in a loop. */
    public static final String SAFEPOINT = "IRNode.SAFEPOINT";
    /** The stack check and poll at the entry of the method. */
    public static final String ENTRY_POLL = "IRNode.ENTRY_POLL";

    // Calls

    /** Of a Java method, native ones included. */
    public static final String CALL = "IRNode.CALL";
    /** Followed by the name of a method. */
    public static final String CALL_OF_METHOD = "IRNode.CALL_OF_METHOD";
    /** One whose target is known, whether or not that is a static method. */
    public static final String STATIC_CALL = "IRNode.STATIC_CALL";
    public static final String STATIC_CALL_OF_METHOD = "IRNode.STATIC_CALL_OF_METHOD";
    /** One that is dispatched on its receiver. */
    public static final String DYNAMIC_CALL = "IRNode.DYNAMIC_CALL";
    public static final String DYNAMIC_CALL_OF_METHOD = "IRNode.DYNAMIC_CALL_OF_METHOD";
    /** A call of one of the VM's routines for intrinsics, which is no {@link #CALL}. */
    public static final String KERNEL = "IRNode.KERNEL";
    /** Followed by the name of the routine, such as {@code CopyBytes}, as {@code -XX:+PrintIdeal} shows it. */
    public static final String KERNEL_OF = "IRNode.KERNEL_OF";
    /** What is left of a {@code blackhole} method or of {@code reachabilityFence}. */
    public static final String BLACKHOLE = "IRNode.BLACKHOLE";

    // Vectors

    /** Any operation on vectors. No other name counts one. */
    public static final String VECTOR = "IRNode.VECTOR";
    /**
     * The same, followed by the operation, and then perhaps its lane and the number of lanes: {@code "Add"},
     * {@code "Add I32"} or {@code "Add I32 8"}.
     */
    public static final String VECTOR_OF = "IRNode.VECTOR_OF";

    // Locks and barriers

    public static final String FAST_LOCK = "IRNode.FAST_LOCK";
    public static final String FAST_UNLOCK = "IRNode.FAST_UNLOCK";
    /** A fence of any kind, even one that takes no instruction. */
    public static final String MEMBAR = "IRNode.MEMBAR";
    /** The fence that keeps a volatile store from later loads, or one that the program asks for. */
    public static final String MEMBAR_VOLATILE = "IRNode.MEMBAR_VOLATILE";
    /** An atomic update by {@code Unsafe} or a {@code VarHandle}. */
    public static final String ATOMIC = "IRNode.ATOMIC";
    /** The collector's barrier after the store of a reference. */
    public static final String WRITE_BARRIER = "IRNode.WRITE_BARRIER";

    // Traps, which leave optimized code for tier 0

    public static final String TRAP = "IRNode.TRAP";
    /** In place of a branch or a case that the profile has never seen taken. */
    public static final String UNSTABLE_IF_TRAP = "IRNode.UNSTABLE_IF_TRAP";
    public static final String NULL_CHECK_TRAP = "IRNode.NULL_CHECK_TRAP";
    public static final String RANGE_CHECK_TRAP = "IRNode.RANGE_CHECK_TRAP";
    /** For a test before a loop that stands for the checks in it. */
    public static final String PREDICATE_TRAP = "IRNode.PREDICATE_TRAP";
    /** For a failed cast, or a class that the profile does not have. */
    public static final String CLASS_CHECK_TRAP = "IRNode.CLASS_CHECK_TRAP";
    /** Those of them that bet on the class of an argument, a parameter or a result. */
    public static final String SPECULATE_CLASS_CHECK_TRAP = "IRNode.SPECULATE_CLASS_CHECK_TRAP";
    /** For a value object as an operand of {@code ==}, where addresses are compared. */
    public static final String VALUE_OPERAND_TRAP = "IRNode.VALUE_OPERAND_TRAP";
    public static final String DIV_BY_ZERO_TRAP = "IRNode.DIV_BY_ZERO_TRAP";
    /** For a case that an intrinsic leaves to the method's own code. */
    public static final String INTRINSIC_TRAP = "IRNode.INTRINSIC_TRAP";
    /** In place of code that names something which is not resolved yet. */
    public static final String UNLOADED_TRAP = "IRNode.UNLOADED_TRAP";

    private IRNode() {}
}
