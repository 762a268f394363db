import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.stream.Stream;
import org.longship.ir.*;

/**
 * The library's private methods for cryptography, which constant method handles reach. A call through a handle cannot trap, so beside
 * each kernel one call of the method remains for the cases that it declines.
 */
class CryptoKernels {
    static final String CIPHERS = "com.sun.crypto.provider.";
    static final String DIGESTS = "sun.security.provider.";
    static final String FIELDS = "sun.security.util.math.intpoly.";
    static final byte[] INPUT = new byte[1024];
    static final byte[] OUTPUT = new byte[1024];

    public static void main(String[] arguments) {
        TestFramework framework = new TestFramework().addFlags("-XX:PerMethodTrapLimit=0");
        for (String prefix : new String[] {CIPHERS, DIGESTS, FIELDS}) {
            framework.addFlags("--add-opens=java.base/" + prefix.substring(0, prefix.length() - 1) + "=ALL-UNNAMED");
        }
        framework.start();
    }

    /** Each handle makes some calls, with all their arguments bound. They are made in the VM that has the packages open. */
    static final class Calls {
        static final short[] SHORTS = new short[256];
        static final int[] INTS = new int[256];
        static final MethodHandle AES_BLOCKS;
        static final MethodHandle AES_MODES;
        static final MethodHandle OTHER_CIPHERS;
        static final MethodHandle DIGESTS_WITH_SHA_INSTRUCTIONS;
        static final MethodHandle OTHER_DIGESTS;
        static final MethodHandle SEVERAL_BLOCKS;
        static final MethodHandle CURVES;
        static final MethodHandle LATTICES;

        static {
            try {
                Class<?> kem = type(CIPHERS + "ML_KEM");
                Class<?> dsa = type(DIGESTS + "ML_DSA");
                AES_BLOCKS = all(
                        call(aes(), "implEncryptBlock", INPUT, 0, OUTPUT, 0),
                        call(aes(), "implDecryptBlock", INPUT, 0, OUTPUT, 0));
                AES_MODES = all(
                        mode("ElectronicCodeBook", "implECBEncrypt", null),
                        mode("ElectronicCodeBook", "implECBDecrypt", null),
                        mode("CipherBlockChaining", "implEncrypt", new byte[16]),
                        mode("CipherBlockChaining", "implDecrypt", new byte[16]),
                        mode("CounterMode", "implCrypt", new byte[16]),
                        call(type(CIPHERS + "GaloisCounterMode"), "implGCMCrypt0", INPUT, 0, 512, OUTPUT, 0, OUTPUT, 0,
                                make(CIPHERS + "GCTR", aes(), new byte[16]), make(CIPHERS + "GHASH", (Object) new byte[16])));
                OTHER_CIPHERS = all(
                        call(type(CIPHERS + "GHASH"), "processBlocks", INPUT, 0, 4, new long[2], new long[18]),
                        call(type(CIPHERS + "ChaCha20Cipher"), "implChaCha20Block", new int[16], OUTPUT),
                        call(make(CIPHERS + "Poly1305"), "processMultipleBlocks", INPUT, 0, 0, new long[5], new long[5]));
                DIGESTS_WITH_SHA_INSTRUCTIONS = all(
                        digest("SHA"),
                        digest("SHA2$SHA256"));
                OTHER_DIGESTS = all(
                        digest("MD5"),
                        digest("SHA5$SHA512"),
                        digest("SHA3$SHA256"),
                        call(type(DIGESTS + "SHA3"), "keccak", (Object) new long[25]),
                        call(type(DIGESTS + "SHA3Parallel"), "doubleKeccak", new long[25], new long[25]));
                SEVERAL_BLOCKS = all(
                        call(make(DIGESTS + "SHA5$SHA384"), "implCompressMultiBlock0", INPUT, 0, 300));
                CURVES = all(
                        call(field("MontgomeryIntegerPolynomialP256"), "mult", new long[5], new long[5], new long[5]),
                        call(field("IntegerPolynomial25519"), "mult", new long[10], new long[10], new long[10]),
                        call(field("IntegerPolynomial25519"), "square", new long[10], new long[10]));
                LATTICES = all(
                        call(kem, "implKyberNtt", SHORTS, SHORTS),
                        call(kem, "implKyberInverseNtt", SHORTS, SHORTS),
                        call(kem, "implKyberNttMult", SHORTS, SHORTS, SHORTS, SHORTS),
                        call(dsa, "implDilithiumAlmostNtt", INTS, INTS),
                        call(dsa, "implDilithiumAlmostInverseNtt", INTS, INTS),
                        call(dsa, "implDilithiumNttMult", INTS, INTS, INTS),
                        call(dsa, "implDilithiumMontMulByConstant", INTS, 3),
                        call(dsa, "implDilithiumDecomposePoly", INTS, new int[256], new int[256], 190464, 22),
                        call(kem, "implKyberBarrettReduce", (Object) SHORTS),
                        call(kem, "implKyber12To16", INPUT, 0, SHORTS, 256));
            } catch (Throwable problem) {
                throw new AssertionError(problem);
            }
        }
    }

    static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName(name);
    }

    static boolean takes(Executable executable, Object[] arguments) {
        Class<?>[] types = executable.getParameterTypes();
        return types.length == arguments.length && (types.length == 0 || types[0].isPrimitive() || types[0].isInstance(arguments[0]));
    }

    static Object make(String name, Object... arguments) throws ReflectiveOperationException {
        Constructor<?> constructor =
                Stream.of(type(name).getDeclaredConstructors()).filter(it -> takes(it, arguments)).findAny().orElseThrow();
        constructor.setAccessible(true);
        return constructor.newInstance(arguments);
    }

    /** The call of an object's method, or of a static one of a class. */
    static MethodHandle call(Object target, String name, Object... arguments) throws IllegalAccessException {
        Class<?> start = target instanceof Class<?> type ? type : target.getClass();
        Method method = Stream.<Class<?>>iterate(start, type -> type != null, Class::getSuperclass)
                .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
                .filter(it -> it.getName().equals(name) && takes(it, arguments)).findFirst().orElseThrow();
        method.setAccessible(true);
        MethodHandle handle = MethodHandles.lookup().unreflect(method);
        MethodHandle bound = Modifier.isStatic(method.getModifiers()) ? handle : handle.bindTo(target);
        return MethodHandles.insertArguments(bound, 0, arguments).asType(MethodType.methodType(void.class));
    }

    static MethodHandle all(MethodHandle... calls) {
        return Stream.of(calls).reduce(MethodHandles::foldArguments).orElseThrow();
    }

    static Object aes() throws Throwable {
        Object aes = make(CIPHERS + "AESCrypt");
        call(aes, "init", false, "AES", new byte[16]).invokeExact();
        return aes;
    }

    static MethodHandle mode(String name, String method, byte[] vector) throws Throwable {
        Object mode = make(CIPHERS + name, aes());
        call(mode, "init", false, "AES", new byte[16], vector).invokeExact();
        return call(mode, method, INPUT, 0, 64, OUTPUT, 0);
    }

    static MethodHandle digest(String name) throws ReflectiveOperationException {
        return call(make(DIGESTS + name), "implCompress0", INPUT, 0);
    }

    static Object field(String name) throws ReflectiveOperationException {
        return type(FIELDS + name).getField("ONE").get(null);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "AesEncryptBlock", "1", IRNode.KERNEL_OF, "AesDecryptBlock", "1"}, applyIfCPUFeature = {"aes", "true"})
    @FailsWith("-XX:DisableIntrinsic=implEncryptBlock")
    static void aesBlocks() throws Throwable {
        Calls.AES_BLOCKS.invokeExact();
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "AesEcbEncrypt", "1", IRNode.KERNEL_OF, "AesEcbDecrypt", "1",
            IRNode.KERNEL_OF, "AesCbcEncrypt", "1", IRNode.KERNEL_OF, "AesCbcDecrypt", "1",
            IRNode.KERNEL_OF, "AesCtr", "1", IRNode.KERNEL_OF, "AesGcm", "1"},
            applyIfCPUFeature = {"aes", "true"})
    @FailsWith("-XX:DisableIntrinsic=implGCMCrypt0")
    static void aesModes() throws Throwable {
        Calls.AES_MODES.invokeExact();
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Ghash", "1", IRNode.KERNEL_OF, "ChaCha20", "1", IRNode.KERNEL_OF, "Poly1305", "1"}, applyIfCPUFeature = {"clmul", "true"})
    static void otherCiphers() throws Throwable {
        Calls.OTHER_CIPHERS.invokeExact();
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Sha1", "1", IRNode.KERNEL_OF, "Sha256", "1"},
            applyIfCPUFeature = {"sha", "true"})
    static void digestsWithShaInstructions() throws Throwable {
        Calls.DIGESTS_WITH_SHA_INSTRUCTIONS.invokeExact();
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Md5", "1", IRNode.KERNEL_OF, "Sha512", "1", IRNode.KERNEL_OF, "Sha3", "1",
            IRNode.KERNEL_OF, "Keccak", "1", IRNode.KERNEL_OF, "KeccakPair", "1"},
            applyIfCPUFeature = {"avx2", "true"})
    @FailsWith("-XX:DisableIntrinsic=MD5.implCompress0")
    static void otherDigests() throws Throwable {
        Calls.OTHER_DIGESTS.invokeExact();
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Sha512", "1"}, applyIfCPUFeature = {"avx2", "true"})
    static void severalBlocks() throws Throwable {
        Calls.SEVERAL_BLOCKS.invokeExact();
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "P256Multiply", "1", IRNode.KERNEL_OF, "Curve25519Multiply", "1",
            IRNode.KERNEL_OF, "Curve25519Square", "1"})
    static void curves() throws Throwable {
        Calls.CURVES.invokeExact();
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "MlKemNtt", "1", IRNode.KERNEL_OF, "MlKemInverseNtt", "1",
            IRNode.KERNEL_OF, "MlKemMultiply", "1", IRNode.KERNEL_OF, "MlDsaNtt", "1",
            IRNode.KERNEL_OF, "MlDsaInverseNtt", "1", IRNode.KERNEL_OF, "MlDsaMultiply", "1",
            IRNode.KERNEL_OF, "MlDsaScale", "1", IRNode.KERNEL_OF, "MlDsaDecompose", "1",
            IRNode.KERNEL_OF, "MlKemReduce", "1", IRNode.KERNEL_OF, "MlKemUnpack", "1"}, applyIfCPUFeature = {"avx2", "true"})
    static void lattices() throws Throwable {
        Calls.LATTICES.invokeExact();
    }
}
