// Shared code that has been specialized for its callers stays right when a caller changes what it passes.
// run:
// run: -Xbatch
// run: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:+DeoptimizeALot -XX:StressGCInterval=4m
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

public class ContextProfiles {
    static final int[] DATA = IntStream.range(0, 40).map(i -> i * 7919 % 101).toArray();
    static final IntUnaryOperator[] OPERATORS = {
        x -> x + 1, x -> x * 3, x -> x ^ 5, x -> -x, x -> x >> 1, x -> 1000 / (x - 41), x -> x > 90 ? x : 0
    };

    interface Tree {
        int value(int x);
    }

    record Sum(Tree left, Tree right) implements Tree {
        @Override
        public int value(int x) {
            return left.value(x) + right.value(x + 1);
        }
    }

    record Leaf(IntUnaryOperator operator) implements Tree {
        @Override
        public synchronized int value(int x) {
            return operator.applyAsInt(x);
        }
    }

    static Tree tree(int depth, int seed) {
        return depth == 0 ? new Leaf(OPERATORS[seed % 5]) : new Sum(tree(depth - 1, seed * 3 + 1), tree(depth - 1, seed + 2));
    }

    static long fold(IntUnaryOperator operator, double scale, long a, long b, long c, long d, long onStack) {
        long sum = a + b + c + d;
        for (int value : DATA) {
            sum = sum * 31 + operator.applyAsInt(value);
        }
        return sum + (long) scale + onStack;
    }

    static long guarded(IntUnaryOperator operator) {
        try {
            return fold(operator, 2.5, 1, 2, 3, 4, 5);
        } catch (ArithmeticException | NullPointerException e) {
            return Arrays.stream(e.getStackTrace()).filter(frame -> frame.getMethodName().equals("fold")).count();
        }
    }

    static long folds(IntUnaryOperator first, IntUnaryOperator second) {
        return guarded(first) - guarded(second) + guarded(OPERATORS[4]);
    }

    static long pipeline(IntUnaryOperator operator, int bound) {
        return Arrays.stream(DATA).map(operator).filter(x -> x < bound).map(OPERATORS[1]).map(operator).sum();
    }

    static long sorted(Comparator<Integer> order) {
        List<Integer> list = new ArrayList<>(List.of(5, 3, 9, 1, 7, 2, 8, 6, 4, 0, 11, 10));
        list.sort(order.thenComparing(Comparator.naturalOrder()));
        return list.hashCode();
    }

    static long evaluated(Tree tree, int x) {
        return tree.value(x);
    }

    static long phase(int phase) {
        IntUnaryOperator changing = phase == 4 ? null : OPERATORS[(phase * 5) % OPERATORS.length];
        Comparator<Integer> order = phase % 2 == 0 ? Comparator.comparingInt(x -> x % 3) : Comparator.reverseOrder();
        Tree tree = tree(phase == 2 ? 8 : 4, phase);
        long sum = 0;
        for (int i = 0; i < 3500; i++) {
            sum = sum * 31 + folds(OPERATORS[i % 5], OPERATORS[0]) + folds(OPERATORS[2], i % 50 == 0 ? changing : OPERATORS[3]);
            sum += pipeline(OPERATORS[phase], phase < 3 ? 1000 : 50) + sorted(order) + evaluated(tree, i);
        }
        return sum;
    }

    public static void main(String[] args) throws InterruptedException {
        for (int phase = 0; phase < 5; phase++) {
            int other = 4 - phase;
            long[] result = new long[1];
            Thread beside = Thread.ofPlatform().start(() -> result[0] = phase(other));
            long own = phase(phase);
            beside.join();
            System.out.println(phase + ": " + own + " " + result[0]);
        }
    }
}
