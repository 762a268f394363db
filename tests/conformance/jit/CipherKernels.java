// Trap: each cipher's kernel has a path for batches, single vectors, blocks and bytes, and carries state from call to call.
// Sizes run past two batches of the widest vectors. Messages come in pieces, at odd offsets, in place and in overlapping ranges.
// run: -Xbatch
// run: -Xbatch -XX:UseAVX=2
// run: -Xbatch -XX:UseAVX=0
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Supplier;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class CipherKernels {
    static final Random RANDOM = new Random(11);
    static final int MARGIN = 80;
    static final int[] AES_KEYS = {16, 24, 32};

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** A counter whose last bytes are about to wrap, some of the time. */
    static byte[] counter() {
        byte[] counter = bytes(16);
        Arrays.fill(counter, 16 - 4 * RANDOM.nextInt(5), 16, (byte) -1);
        counter[15] -= (byte) RANDOM.nextInt(80);
        return counter;
    }

    static byte[] inPieces(Cipher cipher, byte[] input) throws GeneralSecurityException {
        byte[] output = new byte[input.length + MARGIN];
        int read = 0;
        int written = 0;
        while (RANDOM.nextInt(4) != 0) {
            int count = RANDOM.nextInt(Math.min(input.length - read, RANDOM.nextBoolean() ? 20 : 2000) + 1);
            written += cipher.update(input, read, count, output, written);
            read += count;
        }
        written += cipher.doFinal(input, read, input.length - read, output, written);
        return Arrays.copyOf(output, written);
    }

    static byte[] inOneArray(Cipher cipher, byte[] input, int shift) throws GeneralSecurityException {
        byte[] both = bytes(input.length + 3 * MARGIN);
        int from = MARGIN + RANDOM.nextInt(16);
        System.arraycopy(input, 0, both, from, input.length);
        byte[] before = both.clone();
        int to = from + shift;
        int end = to + cipher.doFinal(both, from, input.length, both, to);
        if (!Arrays.equals(both, 0, to, before, 0, to) || !Arrays.equals(both, end, both.length, before, end, both.length)) {
            System.out.println(cipher.getAlgorithm() + " wrote outside its output, for " + input.length + " bytes");
        }
        return Arrays.copyOfRange(both, to, end);
    }

    static byte[] offHeap(Cipher cipher, byte[] input) throws GeneralSecurityException {
        ByteBuffer output = ByteBuffer.allocateDirect(input.length + MARGIN);
        byte[] result = new byte[cipher.doFinal(ByteBuffer.allocateDirect(input.length).put(input).flip(), output)];
        output.flip().get(result);
        return result;
    }

    static byte[] someWay(Cipher cipher, byte[] input) throws GeneralSecurityException {
        return switch (RANDOM.nextInt(6)) {
            case 0 -> cipher.doFinal(input);
            case 1 -> inOneArray(cipher, input, 0);
            case 2 -> inOneArray(cipher, input, RANDOM.nextInt(80) - 40);
            case 3 -> offHeap(cipher, input);
            default -> inPieces(cipher, input);
        };
    }

    /** Sizes are multiples of the unit, and leave out few of them up to 1,200 bytes. */
    static void check(String name, int[] keySizes, int unit, Supplier<AlgorithmParameterSpec> parameters)
            throws GeneralSecurityException {
        boolean isAuthenticated = name.contains("GCM") || name.contains("Poly1305");
        long sum = 0;
        for (int size = 0; size < 300_000; size += size < 1200 ? unit * (unit == 1 ? 1 + size / 300 : 1) : size / unit * unit + unit) {
            SecretKeySpec key = new SecretKeySpec(bytes(keySizes[RANDOM.nextInt(keySizes.length)]), name.split("[/-]")[0]);
            AlgorithmParameterSpec spec = parameters.get();
            byte[] associated = bytes(RANDOM.nextInt(RANDOM.nextBoolean() ? 20 : 400));
            Cipher[] ciphers = {Cipher.getInstance(name), Cipher.getInstance(name)};
            ciphers[0].init(Cipher.ENCRYPT_MODE, key, spec);
            ciphers[1].init(Cipher.DECRYPT_MODE, key, spec);
            if (isAuthenticated) {
                ciphers[0].updateAAD(associated);
                ciphers[1].updateAAD(associated);
            }
            byte[] plain = bytes(size);
            byte[] sealed = someWay(ciphers[0], plain);
            sum = sum * 1_000_003 + Arrays.hashCode(sealed);
            if (isAuthenticated && RANDOM.nextInt(10) == 0) {
                sealed[RANDOM.nextInt(sealed.length)] ^= 4;
                try {
                    ciphers[1].doFinal(sealed);
                    System.out.println(name + " accepted a forgery of " + size + " bytes");
                } catch (AEADBadTagException refused) {
                    sum++;
                }
            } else if (!Arrays.equals(someWay(ciphers[1], sealed), plain)) {
                System.out.println(name + " did not give back " + size + " bytes");
            }
        }
        System.out.println(name + " " + sum);
    }

    public static void main(String[] args) throws GeneralSecurityException {
        check("AES/ECB/NoPadding", AES_KEYS, 16, () -> null);
        check("AES/CBC/NoPadding", AES_KEYS, 16, () -> new IvParameterSpec(bytes(16)));
        check("AES/CFB/NoPadding", AES_KEYS, 160, () -> new IvParameterSpec(bytes(16)));
        check("AES/CTR/NoPadding", AES_KEYS, 1, () -> new IvParameterSpec(counter()));
        check("AES/GCM/NoPadding", AES_KEYS, 1, () -> new GCMParameterSpec(128, bytes(RANDOM.nextBoolean() ? 12 : 1 + RANDOM.nextInt(200))));
        check("ChaCha20", new int[] {32}, 7, () -> new ChaCha20ParameterSpec(bytes(12), RANDOM.nextInt(40) - 20));
        check("ChaCha20-Poly1305", new int[] {32}, 1, () -> new IvParameterSpec(bytes(12)));
        // The same modes over a cipher that has no kernel.
        check("DES/ECB/NoPadding", new int[] {8}, 400, () -> null);
        check("DES/CBC/NoPadding", new int[] {8}, 400, () -> new IvParameterSpec(bytes(8)));
        check("DES/CTR/NoPadding", new int[] {8}, 401, () -> new IvParameterSpec(bytes(8)));
    }
}
