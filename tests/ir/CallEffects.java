import org.longship.ir.*;

/** What is known of memory survives the calls that cannot change it. */
class CallEffects {
    record Range(int low) {}

    static int counter;
    static Runnable unknown = () -> counter++;

    int size = 3;
    volatile int first;
    volatile int second;

    @DontInline
    static void count(int step) {
        if (step < 0) {
            throw new IllegalArgumentException("step " + step);
        }
        counter += step;
    }

    @DontInline
    void grow() {
        size++;
    }

    @DontInline
    static void anything() {
        unknown.run();
    }

    @Test
    @IR(counts = {IRNode.LOAD_OF_FIELD, "size", "1"})
    @FailsWith("-XX:DisablePhases=call effects")
    int aCalleeThatWritesOtherFields() {
        int before = size;
        count(1);
        return before * size;
    }

    @Test
    @IR(counts = {IRNode.LOAD_OF_FIELD, "size", "2"})
    int aCalleeThatWritesTheField() {
        int before = size;
        grow();
        return size - before;
    }

    @Test
    @IR(counts = {IRNode.LOAD_OF_FIELD, "size", "2"})
    int aCalleeThatIsNotKnown() {
        int before = size;
        anything();
        return size - before;
    }

    @Setup
    static Object[] range() {
        return new Object[] {new Range(4)};
    }

    @Test
    @Arguments(setup = "range")
    @IR(counts = {IRNode.LOAD_OF_FIELD, "low", "1"})
    @FailsWith("-XX:DisablePhases=call effects")
    static int aRecordNeverChanges(Range range) {
        int before = range.low;
        anything();
        return before * range.low;
    }

    @Test
    @IR(counts = {IRNode.MEMBAR_VOLATILE, "1"})
    @FailsWith("-XX:DisablePhases=fences")
    void oneFenceServesTwoStores() {
        first = 1;
        second = 2;
    }

    @Test
    @IR(counts = {IRNode.MEMBAR_VOLATILE, "2"})
    void aVolatileLoadNeedsTheFence() {
        first = 1;
        second = second + 1;
    }

    @Test
    @IR(failOn = IRNode.MEMBAR_VOLATILE)
    @FailsWith("-XX:DisablePhases=fences")
    static CallEffects anUnpublishedObjectNeedsNoFence() {
        CallEffects made = new CallEffects();
        made.first = 7;
        return made;
    }
}
