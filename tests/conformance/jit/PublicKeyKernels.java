// Trap: the kernels of curves, lattices and RSA must agree with the library on every carry. Seeded keys and signatures show that.
// run: -Xbatch
// run: -Xbatch -XX:UseAVX=2
// run: -Xbatch -XX:UseAVX=0
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.spec.AlgorithmParameterSpec;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.NamedParameterSpec;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.crypto.KEM;
import javax.crypto.KeyAgreement;

public class PublicKeyKernels {
    static SecureRandom random;

    static KeyPair generate(String algorithm, AlgorithmParameterSpec parameters)
            throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        generator.initialize(parameters, random);
        return generator.generateKeyPair();
    }

    static KeyPair generate(String name) throws GeneralSecurityException {
        return name.startsWith("secp")
                ? generate("EC", new ECGenParameterSpec(name))
                : generate(name, new NamedParameterSpec(name));
    }

    static void sign(String algorithm, String keys) throws GeneralSecurityException {
        KeyPair pair = generate(keys);
        Signature signature = Signature.getInstance(algorithm);
        signature.initSign(pair.getPrivate(), random);
        signature.update(pair.getPublic().getEncoded());
        byte[] proof = signature.sign();
        signature.initVerify(pair.getPublic());
        signature.update(pair.getPublic().getEncoded());
        System.out.println(keys + " signature " + Arrays.hashCode(proof) + " " + signature.verify(proof));
    }

    static void agree(String algorithm, String keys) throws GeneralSecurityException {
        KeyAgreement agreement = KeyAgreement.getInstance(algorithm);
        agreement.init(generate(keys).getPrivate());
        agreement.doPhase(generate(keys).getPublic(), true);
        System.out.println(keys + " secret " + Arrays.hashCode(agreement.generateSecret()));
    }

    static void encapsulate(String keys) throws GeneralSecurityException {
        KeyPair pair = generate(keys);
        KEM kem = KEM.getInstance("ML-KEM");
        KEM.Encapsulated sent = kem.newEncapsulator(pair.getPublic(), random).encapsulate();
        byte[] secret = kem.newDecapsulator(pair.getPrivate()).decapsulate(sent.encapsulation()).getEncoded();
        System.out.println(keys + " " + Arrays.hashCode(sent.encapsulation()) + " " + Arrays.hashCode(secret));
    }

    /** Long runs of equal bits make carries go far. */
    static BigInteger number(Random bits, int length) {
        BigInteger ones = BigInteger.ONE.shiftLeft(length).subtract(BigInteger.ONE);
        return switch (bits.nextInt(4)) {
            case 0 -> ones.subtract(new BigInteger(bits.nextInt(length), bits));
            case 1 -> new BigInteger(bits.nextInt(length), bits);
            default -> new BigInteger(length, bits);
        };
    }

    static void powers() {
        Random bits = new Random(14);
        long sum = 0;
        for (int length = 32; length < 4400; length += length < 2200 ? 32 : 320) {
            for (int trial = 0; trial < 3; trial++) {
                BigInteger modulus = number(bits, length).setBit(0).setBit(length - 1 - trial);
                sum = sum * 31 + number(bits, length).modPow(number(bits, 40), modulus).hashCode();
            }
        }
        System.out.println("powers " + sum);
    }

    public static void main(String[] args) throws GeneralSecurityException {
        random = SecureRandom.getInstance("SHA1PRNG");
        random.setSeed(13);
        for (int round = 0; round < 2; round++) {
            sign("SHA256withECDSA", "secp256r1");
            sign("Ed25519", "Ed25519");
            agree("ECDH", "secp256r1");
            agree("X25519", "X25519");
            for (String keys : List.of("ML-KEM-512", "ML-KEM-768", "ML-KEM-1024")) encapsulate(keys);
            for (String keys : List.of("ML-DSA-44", "ML-DSA-65", "ML-DSA-87")) sign("ML-DSA", keys);
        }
        powers();
    }
}
