import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.longship.ir.*;

/** The optional kernels that public methods lead to. */
class OptionalKernels {
    static final byte[] INPUT = new byte[1024];
    static final byte[] OUTPUT = new byte[1024];
    static final byte[] TEXT = Base64.getEncoder().encode(new byte[60]);
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(100);
    static final CRC32 CRC = new CRC32();
    static final CRC32C CASTAGNOLI = new CRC32C();
    static final Adler32 ADLER = new Adler32();
    static MessageDigest digest;

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Md5", "> 0"}, failOn = {IRNode.CALL_OF_METHOD, "implCompressMultiBlock0"})
    static void aDigest() throws GeneralSecurityException {
        if (digest == null) digest = MessageDigest.getInstance("MD5");
        digest.update(INPUT, 0, 256);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Crc32", "1", IRNode.KERNEL_OF, "Crc32c", "1", IRNode.KERNEL_OF, "Adler32", "1",
            IRNode.KERNEL_OF, "Crc32Byte", "1", IRNode.KERNEL_OF, "Adler32Byte", "1"}, failOn = IRNode.CALL,
            applyIfCPUFeature = {"clmul", "true"})
    @FailsWith("-XX:DisableIntrinsic=CRC32C.updateBytes")
    static void checksums() {
        CRC.update(INPUT, 1, 100);
        CASTAGNOLI.update(INPUT, 1, 100);
        ADLER.update(INPUT, 1, 100);
        CRC.update(7);
        ADLER.update(7);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Crc32OffHeap", "1", IRNode.KERNEL_OF, "Crc32cOffHeap", "1",
            IRNode.KERNEL_OF, "Adler32OffHeap", "1"}, applyIfCPUFeature = {"clmul", "true"})
    static void checksumsOffHeap() {
        CRC.update(DIRECT.clear());
        CASTAGNOLI.update(DIRECT.clear());
        ADLER.update(DIRECT.clear());
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Base64Encode", "1", IRNode.KERNEL_OF, "Base64Decode", "1"},
            failOn = {IRNode.CALL_OF_METHOD, "encodeBlock", IRNode.CALL_OF_METHOD, "decodeBlock"},
            applyIfCPUFeature = {"avx2", "true"})
    static void base64() {
        Base64.getEncoder().encode(TEXT, OUTPUT);
        Base64.getDecoder().decode(TEXT, OUTPUT);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "SortInts", "1", IRNode.KERNEL_OF, "SortLongs", "1",
            IRNode.KERNEL_OF, "SortFloats", "1", IRNode.KERNEL_OF, "SortDoubles", "1"}, failOn = {IRNode.CALL_OF_METHOD, "sort"},
            applyIfCPUFeature = {"avx2", "true"})
    static void sorts() {
        Arrays.sort(new int[] {3, 1, 2});
        Arrays.sort(new long[] {3, 1, 2});
        Arrays.sort(new float[] {3, 1, 2});
        Arrays.sort(new double[] {3, 1, 2});
    }
}
