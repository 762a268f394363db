// Trap: the library's private methods get arguments here that its public ones never or seldom pass: ranges that overlap or do not
// exist, counters about to wrap, and limbs at their limits. The expected output is that of their own code, which HotSpot runs with -Xint.
// java: --add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED --add-opens=java.base/sun.security.provider=ALL-UNNAMED --add-opens=java.base/sun.security.util.math.intpoly=ALL-UNNAMED
// run: -Xbatch
// run: -Xbatch -XX:UseAVX=2
// run: -Xbatch -XX:UseAVX=0
// run: -Xbatch -XX:-UseAES -XX:-UseSHA
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.crypto.spec.SecretKeySpec;

public class KernelContracts {
    static final Random RANDOM = new Random(15);
    static final String CIPHERS = "com.sun.crypto.provider.";
    static final String FIELDS = "sun.security.util.math.intpoly.";

    static <T extends AccessibleObject> T opened(T member) {
        member.setAccessible(true);
        return member;
    }

    static boolean takes(Executable executable, Object[] arguments) {
        Class<?>[] types = executable.getParameterTypes();
        return types.length == arguments.length && (types.length == 0 || types[0].isPrimitive() || types[0].isInstance(arguments[0]));
    }

    static Object make(String name, Object... arguments) throws ReflectiveOperationException {
        var constructors = Stream.of(Class.forName(name).getDeclaredConstructors());
        return opened(constructors.filter(it -> takes(it, arguments)).findAny().orElseThrow()).newInstance(arguments);
    }

    /** Calls a method of an object, or a static one of a class. Gives the class of the exception if there is one. */
    static Object call(Object target, String name, Object... arguments) throws ReflectiveOperationException {
        Class<?> holder = target instanceof Class<?> type ? type : target.getClass();
        Method method = Stream.of(holder.getDeclaredMethods())
                .filter(it -> it.getName().equals(name) && takes(it, arguments)).findAny().orElseThrow();
        try {
            return opened(method).invoke(target, arguments);
        } catch (InvocationTargetException thrown) {
            return thrown.getCause().getClass().getName();
        }
    }

    static long mix(long sum, Object... values) {
        return sum * 1_000_003 + Arrays.deepHashCode(values);
    }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static int index() {
        return RANDOM.nextInt(12) == 0 ? RANDOM.nextInt(3000) - 500 : RANDOM.nextInt(40);
    }

    static void mode(String name, String method) throws ReflectiveOperationException {
        Object mode = make(CIPHERS + name, make(CIPHERS + "AESCrypt"));
        call(mode, "init", method.endsWith("Decrypt"), "AES", bytes(24), name.startsWith("Electronic") ? null : bytes(16));
        long sum = 0;
        for (int trial = 0; trial < 400; trial++) {
            byte[] input = bytes(1200);
            byte[] output = RANDOM.nextBoolean() ? input : bytes(1200);
            int count = RANDOM.nextInt(RANDOM.nextBoolean() ? 4 : 72) * 16 + (RANDOM.nextInt(6) == 0 ? RANDOM.nextInt(31) - 15 : 0);
            sum = mix(sum, call(mode, method, input, index(), count, output, index()), input, output);
        }
        System.out.println(name + "." + method + " " + sum);
    }

    static void galoisCounterMode() throws ReflectiveOperationException {
        Object aes = make(CIPHERS + "AESCrypt");
        call(aes, "init", false, "AES", bytes(16));
        long sum = 0;
        for (int trial = 0; trial < 200; trial++) {
            byte[] counter = bytes(16);
            Arrays.fill(counter, RANDOM.nextBoolean() ? 12 : 15, 15, (byte) -1);
            Object gctr = make(CIPHERS + "GCTR", aes, counter);
            Object ghash = make(CIPHERS + "GHASH", (Object) bytes(16));
            byte[] input = bytes(2200);
            byte[] output = RANDOM.nextBoolean() ? input : bytes(2200);
            int from = index();
            int to = RANDOM.nextBoolean() ? from : index();
            boolean encrypts = RANDOM.nextBoolean();
            Object count = call(Class.forName(CIPHERS + "GaloisCounterMode"), "implGCMCrypt0", input, from, RANDOM.nextInt(2160),
                    encrypts ? output : input, encrypts ? to : from, output, to, gctr, ghash);
            byte[] next = new byte[16];
            call(gctr, "doFinal", next, 0, 15, next, 0);
            sum = mix(sum, count, output, next, call(ghash, "digest"));
        }
        System.out.println("GCM " + sum);
    }

    /** The largest keys and blocks make the largest sums. */
    static void poly1305() throws ReflectiveOperationException {
        long sum = 0;
        for (int size = 0; size < 1100; size += 8) {
            byte[] key = bytes(32);
            byte[] message = bytes(size);
            if (RANDOM.nextBoolean()) Arrays.fill(key, (byte) -1);
            if (RANDOM.nextBoolean()) Arrays.fill(message, (byte) -RANDOM.nextInt(2));
            Object mac = make(CIPHERS + "Poly1305");
            call(mac, "engineInit", new SecretKeySpec(key, "Poly1305"), null);
            call(mac, "engineUpdate", message, 0, size);
            call(mac, "engineUpdate", message, 0, size);
            sum = mix(sum, call(mac, "engineDoFinal"));
        }
        System.out.println("Poly1305 " + sum);
    }

    static Object field(String name) throws ReflectiveOperationException {
        Field one = Class.forName(FIELDS + name).getDeclaredField("ONE");
        return opened(one).get(null);
    }

    static long[] limbs(int count, long least, long greatest) {
        long[] limbs = new long[count];
        int style = RANDOM.nextInt(4);
        Arrays.setAll(limbs, index -> switch (style == 3 ? RANDOM.nextInt(3) : style) {
            case 0 -> least;
            case 1 -> greatest;
            default -> RANDOM.nextLong(least, greatest);
        });
        return limbs;
    }

    static void p256() throws ReflectiveOperationException {
        Object field = field("MontgomeryIntegerPolynomialP256");
        long sum = 0;
        for (int trial = 0; trial < 1000; trial++) {
            long[] a = limbs(5, 0, (1L << 52) - 1);
            long[] b = trial % 4 == 0 ? a : limbs(5, 0, (1L << 52) - 1);
            a[4] >>= 4;
            call(field, "mult", a, b, a);
            sum = mix(sum, (Object) a);
        }
        System.out.println("P-256 " + sum);
    }

    /** A number has many forms in signed limbs, so this looks at its value and at how large they are. */
    static void curve25519() throws ReflectiveOperationException {
        Object field = field("IntegerPolynomial25519");
        BigInteger modulus = BigInteger.TWO.pow(255).subtract(BigInteger.valueOf(19));
        long sum = 0;
        long largest = 0;
        for (int trial = 0; trial < 1000; trial++) {
            long[] a = limbs(10, -1L << 27, 1L << 27);
            if (trial % 2 == 0) {
                call(field, "square", a, a);
            } else {
                call(field, "mult", a, limbs(10, -1L << 27, 1L << 27), a);
            }
            BigInteger value = BigInteger.ZERO;
            for (int index = a.length - 1; index >= 0; index--) {
                value = value.shiftLeft(26).add(BigInteger.valueOf(a[index]));
                largest = Math.max(largest, Math.abs(a[index]));
            }
            sum = mix(sum, value.mod(modulus));
        }
        System.out.println("Curve25519 " + sum + " " + (largest < (1 << 25) + (1 << 10)));
    }

    static short[] shorts() {
        long[] limbs = limbs(256, -3329, 3329);
        short[] shorts = new short[limbs.length];
        for (int index = 0; index < limbs.length; index++) shorts[index] = (short) limbs[index];
        return shorts;
    }

    static int[] ints() {
        return Arrays.stream(limbs(256, -8380417, 8380417)).mapToInt(limb -> (int) limb).toArray();
    }

    static void lattices() throws ReflectiveOperationException {
        Class<?> kem = Class.forName(CIPHERS + "ML_KEM");
        Class<?> dsa = Class.forName("sun.security.provider.ML_DSA");
        long sum = 0;
        for (int trial = 0; trial < 60; trial++) {
            short[][] a = {shorts(), shorts(), shorts()};
            sum = mix(sum, call(kem, "implKyberNtt", a[0], null), call(kem, "implKyberInverseNtt", a[1], null),
                    call(kem, "implKyberNttMult", a[2], a[2], shorts(), null), a);
            int[][] b = {ints(), ints(), ints(), ints()};
            sum = mix(sum, call(dsa, "implDilithiumAlmostNtt", b[0], null), call(dsa, "implDilithiumAlmostInverseNtt", b[1], null),
                    call(dsa, "implDilithiumNttMult", b[2], ints(), b[2]),
                    call(dsa, "implDilithiumMontMulByConstant", b[3], RANDOM.nextInt(8380417)), b);
        }
        System.out.println("lattices " + sum);
    }

    /** Every short, and every coefficient of ML-DSA that is near a place where its high part changes. */
    static void coefficients() throws ReflectiveOperationException {
        Class<?> kem = Class.forName(CIPHERS + "ML_KEM");
        long sum = 0;
        for (int high = 0; high < 256; high++) {
            short[] shorts = new short[256];
            for (int low = 0; low < 256; low++) shorts[low] = (short) (high << 8 | low);
            sum = mix(sum, call(kem, "implKyberBarrettReduce", (Object) shorts), shorts);
            sum = mix(sum, call(kem, "implKyber12To16", bytes(400), RANDOM.nextInt(30), shorts, high), shorts);
        }
        Class<?> dsa = Class.forName("sun.security.provider.ML_DSA");
        for (int[] parameters : new int[][] {{190464, 22}, {523776, 8}}) {
            for (int center = -2 * 8380416; center <= 2 * 8380416; center += parameters[0] / 2) {
                int start = center - 128;
                int[][] parts = {IntStream.range(start, start + 256).toArray(), new int[256], new int[256]};
                sum = mix(sum, call(dsa, "implDilithiumDecomposePoly", parts[0], parts[1], parts[2], parameters[0], parameters[1]), parts);
            }
        }
        System.out.println("coefficients " + sum);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        mode("ElectronicCodeBook", "implECBEncrypt");
        mode("ElectronicCodeBook", "implECBDecrypt");
        mode("CipherBlockChaining", "implEncrypt");
        mode("CipherBlockChaining", "implDecrypt");
        mode("CounterMode", "implCrypt");
        galoisCounterMode();
        poly1305();
        p256();
        curve25519();
        lattices();
        coefficients();
    }
}
