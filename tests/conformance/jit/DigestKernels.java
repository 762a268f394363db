// Trap: the kernels of digests, checksums and Base64 have a path for each width and each kind of tail, and work in steps on long
// input. Between two steps they may make way for a safepoint, and must then have changed nothing.
// run: -Xbatch
// run: -Xbatch -XX:UseAVX=2 -XX:CompileThresholdScaling=0.1
// run: -Xbatch -XX:UseAVX=0
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class DigestKernels {
    static final Random RANDOM = new Random(12);
    static final List<String> DIGESTS = List.of("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA3-224",
            "SHA3-256", "SHA3-384", "SHA3-512", "SHAKE128-256", "SHAKE256-512");
    static final List<Checksum> CHECKSUMS = List.of(new CRC32(), new CRC32C(), new Adler32());
    static final byte[] DATA = new byte[2_500_000];

    static volatile boolean isOver;

    static long mix(long sum, byte[] bytes) {
        return sum * 1_000_003 + Arrays.hashCode(bytes);
    }

    static void digest(String name) throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance(name);
        long sum = 0;
        for (int size = 0; size < 530; size++) {
            digest.update(DATA, size, RANDOM.nextBoolean() ? 0 : RANDOM.nextInt(200));
            digest.update(DATA, RANDOM.nextInt(64), size);
            sum = mix(sum, digest.digest());
        }
        digest.update(DATA, 3, 300_000);
        System.out.println(name + " " + mix(sum, digest.digest()));
    }

    static void checksum(Checksum checksum) {
        ByteBuffer direct = ByteBuffer.allocateDirect(2000).put(DATA, 0, 2000);
        long sum = 0;
        for (int size = 0; size < 1400; size++) {
            int from = RANDOM.nextInt(64);
            checksum.update(DATA, from, size);
            checksum.update(RANDOM.nextInt());
            checksum.update(direct.limit(from + size).position(from));
            sum = sum * 31 + checksum.getValue();
        }
        // The largest bytes are the first to overflow a sum.
        byte[] ones = new byte[DATA.length];
        Arrays.fill(ones, (byte) -1);
        checksum.update(ones);
        System.out.println(checksum.getClass().getName() + " " + sum + " " + checksum.getValue());
    }

    static void base64(String name, Base64.Encoder encoder, Base64.Decoder decoder) {
        long sum = 0;
        for (int size = 0; size < 400; size++) {
            byte[] bytes = Arrays.copyOfRange(DATA, size, 2 * size);
            byte[] text = encoder.encode(bytes);
            sum = mix(sum, text);
            if (!Arrays.equals(decoder.decode(text), bytes)) System.out.println(name + " did not give back " + size + " bytes");
            sum = sum * 31 + encoder.encode(ByteBuffer.wrap(DATA, RANDOM.nextInt(64), size)).hashCode();
        }
        // Every byte as a letter, at each place of a group and of a vector. Nothing may be written beyond what was valid.
        byte[] valid = encoder.encode(Arrays.copyOf(DATA, 150));
        for (int trial = 0; trial < 8 * 256; trial++) {
            byte[] text = valid.clone();
            text[RANDOM.nextInt(text.length)] = (byte) trial;
            byte[] output = Arrays.copyOf(DATA, 230);
            try {
                sum += decoder.decode(text, output);
            } catch (IllegalArgumentException refused) {
                sum += refused.getMessage().hashCode();
            }
            sum = mix(sum, output);
        }
        System.out.println(name + " " + sum);
    }

    static long longInputs() throws GeneralSecurityException {
        long sum = 0;
        for (String name : List.of("MD5", "SHA-256", "SHA3-256")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            digest.update(DATA, 0, 700_000);
            sum = mix(sum, digest.digest());
        }
        for (Checksum checksum : CHECKSUMS) {
            checksum.update(DATA);
            sum = sum * 31 + checksum.getValue();
        }
        byte[] text = Base64.getEncoder().encode(DATA);
        sum = mix(mix(sum, text), Base64.getDecoder().decode(text));
        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        gcm.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(DATA, 0, 16, "AES"), new GCMParameterSpec(128, DATA, 16, 12));
        gcm.updateAAD(DATA);
        Cipher chaCha = Cipher.getInstance("ChaCha20-Poly1305");
        chaCha.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(DATA, 0, 32, "ChaCha20"), new IvParameterSpec(DATA, 32, 12));
        chaCha.updateAAD(DATA, 0, 700_000);
        return mix(mix(sum, gcm.doFinal(DATA)), chaCha.doFinal());
    }

    public static void main(String[] args) throws Exception {
        RANDOM.nextBytes(DATA);
        // The later digests are loaded when the code that they share has been compiled for the earlier ones. MD2 has no kernel.
        for (String name : DIGESTS) digest(name);
        System.out.println("MD2 " + mix(0, MessageDigest.getInstance("MD2").digest(Arrays.copyOf(DATA, 500))));
        CHECKSUMS.forEach(DigestKernels::checksum);
        base64("basic", Base64.getEncoder(), Base64.getDecoder());
        base64("URL", Base64.getUrlEncoder().withoutPadding(), Base64.getUrlDecoder());
        base64("MIME", Base64.getMimeEncoder(), Base64.getMimeDecoder());

        System.out.println("long inputs " + longInputs());
        Thread stopper = Thread.ofPlatform().start(() -> {
            while (!isOver) Thread.getAllStackTraces();
        });
        System.out.println("among safepoints " + longInputs());
        isOver = true;
        stopper.join();
    }
}
