import org.longship.ir.*;

/** Each name in {@link IRNode} that no other test counts finds its nodes, and no others. */
@Deterministic
class NodeNames {
    static class Fields {
        boolean z;
        byte b;
        short s;
        char c;
        int i;
        long l;
        float f;
        double d;
        Object p;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.ADD, "1", IRNode.ADD_I, "1", IRNode.SUB, "1", IRNode.SUB_I, "1", IRNode.MUL, "1", IRNode.MUL_I, "1",
        IRNode.DIV, "1", IRNode.DIV_I, "1", IRNode.MOD, "1", IRNode.MOD_I, "1", IRNode.NEG, "1", IRNode.NEG_I, "1"
    })
    static int[] intArithmetic(int x, int y) {
        return new int[] {x + y, x - y, x * y, x / (y | 1), y % (x | 1), -x};
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.ADD, "1", IRNode.ADD_L, "1", IRNode.SUB, "1", IRNode.SUB_L, "1", IRNode.MUL, "1", IRNode.MUL_L, "1",
        IRNode.DIV, "1", IRNode.DIV_L, "1", IRNode.MOD, "1", IRNode.MOD_L, "1", IRNode.NEG, "1", IRNode.NEG_L, "1"
    })
    static long[] longArithmetic(long x, long y) {
        return new long[] {x + y, x - y, x * y, x / (y | 1), y % (x | 1), -x};
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.ADD, "1", IRNode.ADD_F, "1", IRNode.SUB, "1", IRNode.SUB_F, "1", IRNode.MUL, "1", IRNode.MUL_F, "1",
        IRNode.DIV, "1", IRNode.DIV_F, "1", IRNode.MOD, "1", IRNode.MOD_F, "1", IRNode.NEG, "1", IRNode.NEG_F, "1"
    })
    static float[] floatArithmetic(float x, float y) {
        return new float[] {x + y, x - y, x * y, x / y, x % y, -x};
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.ADD, "1", IRNode.ADD_D, "1", IRNode.SUB, "1", IRNode.SUB_D, "1", IRNode.MUL, "1", IRNode.MUL_D, "1",
        IRNode.DIV, "1", IRNode.DIV_D, "1", IRNode.MOD, "1", IRNode.MOD_D, "1", IRNode.NEG, "1", IRNode.NEG_D, "1"
    })
    static double[] doubleArithmetic(double x, double y) {
        return new double[] {x + y, x - y, x * y, x / y, x % y, -x};
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.AND, "1", IRNode.AND_I, "1", IRNode.OR, "1", IRNode.OR_I, "1", IRNode.XOR, "1", IRNode.XOR_I, "1",
        IRNode.LSHIFT, "1", IRNode.LSHIFT_I, "1", IRNode.RSHIFT, "1", IRNode.RSHIFT_I, "1", IRNode.URSHIFT, "1",
        IRNode.URSHIFT_I, "1"
    })
    static int[] intBits(int x, int y, int n) {
        return new int[] {x & y, x | y, x ^ y, x << n, x >> n, x >>> n};
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.AND, "1", IRNode.AND_L, "1", IRNode.OR, "1", IRNode.OR_L, "1", IRNode.XOR, "1", IRNode.XOR_L, "1",
        IRNode.LSHIFT, "1", IRNode.LSHIFT_L, "1", IRNode.RSHIFT, "1", IRNode.RSHIFT_L, "1", IRNode.URSHIFT, "1",
        IRNode.URSHIFT_L, "1"
    })
    static long[] longBits(long x, long y, int n) {
        return new long[] {x & y, x | y, x ^ y, x << n, x >> n, x >>> n};
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.CONV_I2L, "1", IRNode.CONV_I2F, "1", IRNode.CONV_I2D, "1", IRNode.CONV_L2I, "1",
        IRNode.CONV_L2F, "1", IRNode.CONV_L2D, "1", IRNode.CONV_F2I, "1", IRNode.CONV_F2L, "1",
        IRNode.CONV_F2D, "1", IRNode.CONV_D2I, "1", IRNode.CONV_D2L, "1", IRNode.CONV_D2F, "1"
    })
    static Object[] conversions(int i, long l, float f, double d) {
        return new Object[] {new int[] {(int) l, (int) f, (int) d}, new long[] {i, (long) f, (long) d},
            new float[] {i, l, (float) d}, new double[] {i, l, f}};
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {
        IRNode.MOV_F2I, "1", IRNode.MOV_I2F, "1", IRNode.MOV_D2L, "1", IRNode.MOV_L2D, "1", IRNode.ABS_F, "1",
        IRNode.CONV_I2F, "0"
    })
    static Object[] rawBits(int i, long l, float f, double d) {
        return new Object[] {new int[] {Float.floatToRawIntBits(f)}, new long[] {Double.doubleToRawLongBits(d)},
            new float[] {Math.abs(Float.intBitsToFloat(i))}, new double[] {Double.longBitsToDouble(l)}};
    }

    @Test
    @Arguments(values = {Argument.DEFAULT, Argument.DEFAULT})
    @IR(counts = {
        IRNode.LOAD, "9", IRNode.LOAD_UB, "1", IRNode.LOAD_B, "1", IRNode.LOAD_S, "1", IRNode.LOAD_US, "1",
        IRNode.LOAD_I, "1", IRNode.LOAD_L, "1", IRNode.LOAD_F, "1", IRNode.LOAD_D, "1", IRNode.LOAD_P, "1",
        IRNode.STORE, "9", IRNode.STORE_B, "2", IRNode.STORE_C, "2", IRNode.STORE_I, "1", IRNode.STORE_L, "1",
        IRNode.STORE_F, "1", IRNode.STORE_D, "1", IRNode.STORE_P, "1"
    })
    static void accesses(Fields from, Fields to) {
        to.z = from.z;
        to.b = from.b;
        to.s = from.s;
        to.c = from.c;
        to.i = from.i;
        to.l = from.l;
        to.f = from.f;
        to.d = from.d;
        to.p = from.p;
    }

    @Test
    @IR(counts = {
        IRNode.ALLOC, "1", IRNode.ALLOC_OF, "NodeNames.Fields", "1", IRNode.ALLOC_OF, "ields", "0",
        IRNode.ALLOC_ARRAY, "2", IRNode.ALLOC_ANY, "3", IRNode.ALLOC_ARRAY_OF, "long", "1",
        IRNode.ALLOC_ARRAY_OF, "java.lang.Object", "1", IRNode.ALLOC_ARRAY_OF, "int", "0"
    })
    static boolean allocations() {
        return isKept(new Object[] {new Fields(), new long[2]});
    }

    @Test
    @IR(counts = {
        IRNode.ALLOC_ARRAY, "2", IRNode.ALLOC_ARRAY_OF, "byte", "1"
    })
    static byte[][] severalDimensions() {
        return new byte[20][3];
    }

    @Test
    @IR(counts = {IRNode.ALLOC_ARRAY_OF, "byte", "3"})
    static byte[][] fewRowsAreMadeOneByOne() {
        return new byte[2][3];
    }

    @DontInline
    static boolean isKept(Object object) {
        return object != null;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH, Argument.DEFAULT, Argument.DEFAULT})
    @IR(counts = {
        IRNode.CMP_F, "1", IRNode.CMP_D, "1", IRNode.CMP_P, "1", IRNode.CMP_I, "0"
    })
    static int comparisons(float f, double d, Object one, Object other) {
        return (f > 1 ? 1 : 0) + (d > 1 ? 2 : 0) + (one != other ? 4 : 0);
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(counts = {
        IRNode.CMP_UL, "1"
    })
    static long aLongIndex(long index) {
        return java.util.Objects.checkIndex(index, 100L);
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(counts = {
        IRNode.CAST_II, "> 0"
    })
    static int aLengthIsNotNegative(int length) {
        return new int[length].length;
    }

    @Setup
    static Object[] manyClasses(SetupInfo info) {
        Object[] objects = {"", 1, 2L, 3f, 4d, 'c', new Object(), new int[0]};
        return new Object[] {objects[info.invocationCounter() % objects.length]};
    }

    @Test
    @Arguments(setup = "manyClasses")
    @IR(counts = {
        IRNode.SUBTYPE_CHECK, "1", IRNode.LOAD, "0"
    })
    static boolean aSubtypeTest(Object object) {
        return object instanceof Comparable;
    }

    @Test
    @Warmup(0)
    @IR(counts = {
        IRNode.UNLOADED_TRAP, "1", IRNode.TRAP, "1"
    })
    static Object aClassThatIsNotLoaded() {
        return new java.util.concurrent.Phaser();
    }
}
