import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.longship.ir.*;

/** The intrinsics for arrays, strings and big numbers. */
@Deterministic
class BulkIntrinsics {
    static byte[] bytes = new byte[100];
    static long[] longs = new long[100];
    static String[] names = {"a", "b", "c"};
    static String text = "the quick brown fox jumps over the lazy dog";
    static String wide = text + '\u20ac';
    static String wider = wide + '!';
    static char[] chars = text.toCharArray();
    static char[] wideChars = wide.toCharArray();
    static BigInteger large = BigInteger.TEN.pow(200);

    static final class Sheep implements Cloneable {
        long wool;

        @Override
        public Sheep clone() throws CloneNotSupportedException {
            return (Sheep) super.clone();
        }
    }

    static Sheep sheep = new Sheep();

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(counts = {IRNode.KERNEL_OF, "CopyBytes", "1"}, failOn = IRNode.CALL)
    @FailsWith("-XX:DisableIntrinsic=arraycopy")
    static void aCopy(int count) {
        System.arraycopy(longs, 1, longs, 0, count);
    }

    @Test
    @IR(counts = {IRNode.LOAD_I, "2", IRNode.STORE_I, "2"}, failOn = {IRNode.CALL, IRNode.KERNEL})
    @FailsWith("-XX:DisableIntrinsic=System.arraycopy")
    static void aShortCopy() {
        System.arraycopy(bytes, 3, bytes, 5, 7);
    }

    @Test
    @IR(counts = {IRNode.ALLOC_ARRAY, "1", IRNode.KERNEL_OF, "CopyArray", "1"}, failOn = IRNode.CALL)
    @FailsWith("-XX:DisableIntrinsic=newArray")
    static int aCopyOfTheSameClass() {
        return Arrays.copyOf(names, 5).length;
    }

    static Class<?> component() {
        return Sheep.class;
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(counts = {IRNode.ALLOC_ARRAY_OF, "BulkIntrinsics$Sheep", "1"}, failOn = {IRNode.CALL, IRNode.CLASS_CHECK_TRAP})
    @FailsWith("-XX:DisableIntrinsic=newArray")
    static Sheep[] anArrayOfAClassThatIsLearntLate(int length) {
        Class<?>[] holder = {component()};
        return (Sheep[]) Array.newInstance(holder[0], length);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "CopyBytes", "2"}, failOn = {IRNode.CALL, IRNode.WRITE_BARRIER})
    @FailsWith("-XX:DisableIntrinsic=clone")
    static long clones() throws CloneNotSupportedException {
        return names.clone().length + sheep.clone().wool;
    }

    static class Cell implements Cloneable {
        String name = "cell";

        Cell divide() throws CloneNotSupportedException {
            return (Cell) clone();
        }
    }

    static class Neuron extends Cell {
        long charge = 70;
    }

    static Cell[] cells = {new Cell(), new Neuron()};

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.KERNEL_OF, "CloneInstance", "1"})
    @FailsWith("-XX:DisableIntrinsic=clone")
    static long clonesOfAnyClass(int which) throws CloneNotSupportedException {
        Cell original = cells[which & 1], copy = original.divide();
        return copy == original ? -1 : copy.name.length() + (copy instanceof Neuron neuron ? neuron.charge : 0);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.KERNEL_OF, "Fill", "1"}, failOn = {IRNode.CALL, IRNode.LOOP})
    @FailsWith("-XX:MaxVectorSize=8")
    static byte aFill(byte value) {
        Arrays.fill(bytes, 3, 90, value);
        return bytes[50];
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Hash", "1", IRNode.KERNEL_OF, "Mismatch", "1"})
    @FailsWith("-XX:MaxVectorSize=8")
    static int hashAndMismatch() {
        return Arrays.hashCode(chars) + Arrays.mismatch(longs, new long[100]);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "IndexOfByte", ">= 1", IRNode.KERNEL_OF, "SearchBytes", ">= 1"})
    @IR(counts = {IRNode.KERNEL_OF, "IndexOfChar", ">= 1", IRNode.KERNEL_OF, "SearchBytesInChars", ">= 1"})
    @FailsWith("-XX:MaxVectorSize=8")
    static int searches() {
        return text.indexOf('z') + text.indexOf("lazy") + wide.indexOf('z') + wide.indexOf("lazy");
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Inflate", "1", IRNode.KERNEL_OF, "Compress", "1", IRNode.KERNEL_OF, "Mismatch", "1"})
    @FailsWith("-XX:MaxVectorSize=8")
    static boolean thereAndBack() {
        return new String(text.toCharArray()).equals(text);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "CountPositives", "1"})
    @FailsWith("-XX:MaxVectorSize=8")
    static int encoding() {
        return text.getBytes(StandardCharsets.UTF_8).length;
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Mismatch", "> 0"}, failOn = IRNode.CALL)
    @FailsWith("-XX:DisableIntrinsic=compareValues,vectorizedMismatch")
    static int anOrderOfWideStrings() {
        return wide.compareTo(wider);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "MismatchBytesWithChars", "1"})
    @FailsWith("-XX:DisableIntrinsic=compareToUTF16Values")
    static int anOrderOfMixedStrings() {
        return text.compareTo(wide);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "CopyBytes", "1"})
    @FailsWith("-XX:DisableIntrinsic=toBytes")
    static String aWideString() {
        return new String(wideChars);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Mismatch", "1"}, failOn = IRNode.CALL)
    static boolean equalChars() {
        return Arrays.equals(chars, wideChars);
    }

    @Test
    @IR(counts = {IRNode.KERNEL_OF, "Multiply", "1"})
    @FailsWith("-XX:DisableIntrinsic=implMultiplyToLen")
    static int aProduct() {
        return large.multiply(large.negate()).bitLength();
    }
}
