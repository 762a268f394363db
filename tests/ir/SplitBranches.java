import org.longship.ir.*;

/** A test after a merge goes from the paths on which its outcome is known. */
@Deterministic
@FailsWith("-XX:DisablePhases=split-branches,selects")
class SplitBranches {
    static int calls;

    @DontInline
    static void effect() {
        calls++;
    }

    static int find(int key) {
        if ((key & 1) == 0) {
            effect();
            return -1;
        }
        return key >>> 4;
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.IF, "1"})
    static int aResultThatIsTestedAndUsed(int key) {
        int index = find(key);
        if (index >= 0) {
            effect();
        }
        return index * 3;
    }

    @Test
    @Arguments(values = {Argument.RANDOM_EACH, Argument.RANDOM_EACH})
    @IR(counts = {IRNode.IF, "1"})
    static int theSameTestTwice(int x, int y) {
        int result = y;
        if (x < y) {
            effect();
            result = x;
        }
        if (x >= y) {
            effect();
        }
        return result;
    }
}
