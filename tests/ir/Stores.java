import org.longship.ir.*;

/** Stores that go, and stores that merge. */
@Deterministic
class Stores {
    static final class Cell {
        int value;
        Object next;

        Cell(int value, Object next) {
            this.value = value;
            this.next = next;
        }
    }

    static Cell cell = new Cell(0, null);
    static Cell other = cell;
    static Cell kept;
    static byte[] bytes = new byte[64];

    @Test
    @IR(failOn = {IRNode.STORE_OF_CLASS, "Cell"})
    @FailsWith("-XX:DisablePhases=store-elimination")
    static void aNewObjectIsZeroAlready() {
        kept = new Cell(0, null);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.STORE, "1"})
    @FailsWith("-XX:DisablePhases=store-elimination")
    static int anOverwrittenStore(int x) {
        Cell target = cell;
        target.value = 1;
        target.value = x;
        return other.value;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.STORE, "2"})
    static int aStoreThatAnAliasSees(int x) {
        Cell target = cell;
        Cell alias = other;
        int before = alias.value;
        target.value = x;
        int seen = alias.value;
        target.value = 1;
        return seen + (before & 0);
    }

    @Test
    @Arguments(values = {Argument.NUMBER_42, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.STORE_L, "1", IRNode.STORE, "1", IRNode.RANGE_CHECK_TRAP, "2"}, failOn = IRNode.REVERSE_BYTES_L)
    @FailsWith("-XX:DisablePhases=store-merging")
    static void littleEndian(int at, long x) {
        byte[] out = bytes;
        out[at] = (byte) x;
        out[at + 1] = (byte) (x >> 8);
        out[at + 2] = (byte) (x >> 16);
        out[at + 3] = (byte) (x >> 24);
        out[at + 4] = (byte) (x >> 32);
        out[at + 5] = (byte) (x >> 40);
        out[at + 6] = (byte) (x >> 48);
        out[at + 7] = (byte) (x >> 56);
    }

    @Test
    @Arguments(values = {Argument.NUMBER_42, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.STORE_I, "1", IRNode.STORE, "1", IRNode.REVERSE_BYTES_I, "1"})
    @FailsWith("-XX:DisablePhases=range-check-widening")
    static void bigEndian(int at, int x) {
        byte[] out = bytes;
        out[at++] = (byte) (x >>> 24);
        out[at++] = (byte) (x >>> 16 & 0xff);
        out[at++] = (byte) (x >>> 8 & 0xff);
        out[at] = (byte) x;
    }

    @Test
    @IR(counts = {IRNode.STORE_L, "1", IRNode.STORE, "1"})
    @FailsWith("-XX:DisablePhases=store-merging")
    static char[] constants() {
        return new char[] {'n', 'u', 'l', '\uffff'};
    }
}
