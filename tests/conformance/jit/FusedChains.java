// Chains of StringBuilder calls give the same text when compiled, and when they then meet what compiled code leaves out.
import java.util.function.IntFunction;

public class FusedChains {
    static final int ROUNDS = 30_000;
    static final long[] EDGES = {0, 9, 10, 99, 100, -1, -10, -99, -100, Integer.MAX_VALUE, Integer.MIN_VALUE,
        999_999_999_999_999_999L, 1_000_000_000_000_000_000L, Long.MAX_VALUE, Long.MIN_VALUE};

    static String text = "caf\u00e9";
    static char letter = '\u00ff';
    static int capacity = 4;
    static int[] table = {5, 6};
    static int calls;
    static StringBuilder kept;

    static String numbers(int i) {
        long edge = EDGES[i % EDGES.length];
        return new StringBuilder().append(edge).append('/').append((int) edge).append("").toString();
    }

    static String texts(int i) {
        return new StringBuilder(text).append(text).append(i & 7).toString();
    }

    static String appended(int i) {
        return new StringBuilder().append("<").append((Object) text).append(letter).append(i & 7).toString();
    }

    static String reserved(int i) {
        return new StringBuilder(capacity).append(i & 7).append(table[i & 1]).toString();
    }

    static String withAnEffect(int i) {
        return new StringBuilder().append(calls++ & 3).append(text).append(calls++ & i & 3).toString();
    }

    static String usedAgain(int i) {
        StringBuilder builder = new StringBuilder().append(i & 7);
        String first = builder.toString();
        if (text == null) kept = builder;
        return builder.append(first).toString();
    }

    static String outcome(IntFunction<String> chain, int i) {
        try {
            return chain.apply(i);
        } catch (RuntimeException e) {
            return e.getClass().getName();
        }
    }

    static void run(String phase, int rounds) {
        IntFunction<?>[] chains = {(IntFunction<String>) FusedChains::numbers, FusedChains::texts, FusedChains::appended,
            FusedChains::reserved, FusedChains::withAnEffect, FusedChains::usedAgain};
        StringBuilder line = new StringBuilder(phase);
        for (IntFunction<?> chain : chains) {
            int hash = 0;
            for (int i = 0; i < rounds; i++) hash = hash * 31 + outcome(it -> (String) chain.apply(it), i).hashCode();
            line.append(' ').append(hash);
        }
        System.out.println(line + " " + calls + " " + kept);
    }

    public static void main(String[] args) {
        run("plain", ROUNDS);
        letter = '\u0100';
        table = new int[1];
        run("a wide letter and a short table", ROUNDS);
        text = "\u20ac";
        capacity = -1;
        run("wide text and a bad capacity", ROUNDS);
        text = null;
        run("null", 100);
        text = "long".repeat(1 << 20);
        run("long", 2);
    }
}
