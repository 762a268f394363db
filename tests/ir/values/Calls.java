import org.longship.ir.*;

/** Value objects that go through calls as their fields. */
@Deterministic
class Calls {
    value record Complex(double real, double imaginary) {
        @DontInline
        Complex times(Complex other) {
            return new Complex(real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real);
        }
    }

    value record Entry(String key, int count) {}

    interface Step {
        Entry after(Entry entry);
    }

    static final Step[] STEPS = {
        entry -> new Entry(entry.key(), entry.count() + 1), entry -> entry, entry -> null, entry -> new Entry("other", 0),
        entry -> new Entry("a", 1), entry -> new Entry("b", 2), entry -> new Entry("c", 3), entry -> new Entry("d", 4),
    };

    @DontInline
    static int countOf(Entry entry) {
        return entry == null ? -1 : entry.count();
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-InlineTypePassFieldsAsArgs")
    static int anArgumentThatMayBeNull(int count) {
        return countOf(count % 3 == 0 ? null : new Entry("key", count));
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY)
    @FailsWith("-XX:-InlineTypePassFieldsAsArgs")
    static double aReceiverAndAResult(int x) {
        return new Complex(x, 1).times(new Complex(2, x)).times(new Complex(0, 1)).real();
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = IRNode.ALLOC_ANY, counts = {IRNode.DYNAMIC_CALL, "1"})
    @FailsWith("-XX:-InlineTypePassFieldsAsArgs")
    static int throughAnInterface(int x) {
        Entry next = STEPS[x & 7].after(new Entry("key", x));
        return next == null ? 0 : next.count() + next.key().length();
    }
}
