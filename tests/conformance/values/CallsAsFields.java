// Values keep their fields through calls that are not inlined, whatever happens to the callee or the caller meanwhile.
// run: -Xint
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:-Inline
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,CallsAsFields*::on* -Xmn1m
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,CallsAsFields*::on* -XX:CompileCommand=exclude,*Excluded::*
// run: -XX:CompileThresholdScaling=0.05 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,CallsAsFields*::on* -XX:+DeoptimizeALot
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:-Inline -XX:+StressCallingConvention
public class CallsAsFields {
    value record Empty() {}
    value record Narrow(boolean flag, byte low, char letter, short high, float ratio) {
        Narrow onNext(int by) { return new Narrow(!flag, (byte) (low - by), (char) (letter + by), (short) (high - 77 * by), ratio / 2 + by); }
    }
    value record Tagged(String tag, long number, double real, Integer boxed, int[] shared) {}
    value record Huge(Narrow first, Narrow second) {}

    interface Stage {
        default Tagged onPass(Tagged value, Narrow by) { return value; }
    }
    record Plain() implements Stage {}
    record Dropping() implements Stage {
        @Override public Tagged onPass(Tagged value, Narrow by) { return by.flag() ? null : value; }
    }
    value record Adding(long amount) implements Stage {
        @Override public Tagged onPass(Tagged value, Narrow by) {
            return value == null ? onMake(by.low()) : new Tagged(value.tag(), value.number() + amount, by.ratio(), value.boxed(), new int[] {by.high()});
        }
    }
    record Excluded() implements Stage {
        @Override public Tagged onPass(Tagged value, Narrow by) { return onMake(by.letter()); }
    }

    static class Hook { long onValue() { return 1; } }
    static class LateHook extends Hook { @Override long onValue() { return 2; } }

    static Hook hook = new Hook();
    static Tagged kept;

    static Tagged onMake(int i) { return new Tagged("t" + (i & 15), i * 31L, i / 4.0, i % 5 == 0 ? null : i, new int[] {i}); }

    /** Loading a class invalidates the caller, to which the result then returns. */
    static Tagged onSurprise(int i, Hook[] next) throws ReflectiveOperationException {
        hook = next[0] != null ? next[0] : (Hook) Class.forName("CallsAsFields$" + (i < 15_000 ? "Hook" : "LateHook")).getDeclaredConstructor().newInstance();
        return new Tagged("s", i, -i, i, new int[] {-i});
    }

    static Tagged onThrow(Tagged value, int i) {
        if (i % 4 == 0) throw new IllegalStateException();
        kept = value;
        return new Tagged(value.tag(), i, value.real(), null, value.shared());
    }

    static long onMany(Empty empty, int a, Tagged first, double b, Narrow second, long c, Huge third, Tagged fourth, Integer fifth) {
        return (empty == null ? 1 : 2) + a + digest(first) + (long) b + second.high() + c + third.second().low() + digest(fourth) + fifth;
    }

    static Tagged onDescend(Tagged value, int depth) {
        return depth == 0 ? value : onDescend(new Tagged(value.tag(), value.number() + depth, value.real(), depth, new int[40]), depth - 1);
    }

    static long digest(Tagged value) {
        return value == null ? -1 : value.tag().length() + value.number() * 3 + (long) value.real() + (value.boxed() == null ? 7 : value.boxed()) + value.shared()[0];
    }

    static long round(Stage[] stages, Hook[] next, int i) throws ReflectiveOperationException {
        Narrow narrow = new Narrow(i % 3 == 0, (byte) i, (char) -i, (short) (i * 9), i).onNext(3).onNext(i % 7);
        Tagged value = onMake(i);
        long sum = digest(onSurprise(i, next)) + hook.onValue();
        for (Stage stage : stages) sum += digest(value = stage.onPass(value, narrow));
        try {
            sum += digest(onThrow(onMake(-i), i)) + digest(kept);
        } catch (IllegalStateException e) {
            sum += narrow.letter();
        }
        return sum + digest(onDescend(onMake(i), 5))
                + onMany(i % 2 == 0 ? null : new Empty(), i, value, 0.5 * i, narrow, -i, new Huge(null, narrow), onMake(i + 1), i + 1000);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Stage[] stages = {new Excluded(), new Plain(), new Dropping(), new Adding(5), new Plain(), new Dropping()};
        Stage[] early = java.util.Arrays.copyOfRange(stages, 1, stages.length);
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            sum = sum * 31 + round(i < 10_000 ? early : stages, new Hook[] {i % 100 == 0 ? null : hook}, i);
            if (i % 5000 == 4999) System.out.println(sum);
        }
    }
}
