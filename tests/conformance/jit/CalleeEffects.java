// A caller sees all that a callee writes: on paths that had never run, in classes that load late, and before it throws.
public class CalleeEffects {
    static final int ROUNDS = 40_000;

    static class Walker {
        void step(CalleeEffects state) {
            state.steps++;
        }
    }

    static class LateWalker extends Walker {
        @Override
        void step(CalleeEffects state) {
            state.watched += 100;
        }
    }

    static class LateConstant {
        static int value = ++shared.watched;
    }

    record Pair(int left, int right) {
        Pair(int left) {
            this(left, depth(3) + left);
        }
    }

    static final CalleeEffects shared = new CalleeEffects();
    static Walker walker = new Walker();
    static int mode;

    int watched;
    int steps;
    final int[] elements = new int[2];

    /** Recursion keeps these from being inlined to the end. */
    static int depth(int n) {
        return n == 0 ? 0 : 1 + depth(n - 1);
    }

    int rarelyWrites(int n) {
        if (n > 0) return 1 + rarelyWrites(n - 1);
        if (mode == 1) watched += elements[1]++ + 1;
        return 0;
    }

    int writesAndThrows(int n) {
        if (n > 0) return 1 + writesAndThrows(n - 1);
        if (mode == 2) {
            watched += 7;
            throw new IllegalStateException();
        }
        return 0;
    }

    int walks(int n) {
        if (n > 0) return 1 + walks(n - 1);
        if (mode == 3) walker = lateWalker();
        walker.step(this);
        return 0;
    }

    int onlyWalks(int n) {
        if (n > 0) return 1 + onlyWalks(n - 1);
        walker.step(this);
        return 0;
    }

    int initializes(int n) {
        return n > 0 ? 1 + initializes(n - 1) : mode == 4 ? LateConstant.value : 0;
    }

    static Walker lateWalker() {
        try {
            return (Walker) Class.forName("CalleeEffects$LateWalker").getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    int change(int which) {
        int before = watched + elements[1];
        switch (which) {
            case 0 -> rarelyWrites(9);
            case 1 -> walks(9);
            case 2 -> onlyWalks(9);
            default -> initializes(9);
        }
        return watched + elements[1] - before;
    }

    int changeInLoop() {
        int sum = 0;
        for (int i = 0; i < 4; i++) sum += watched + onlyWalks(9) + rarelyWrites(9) + new Pair(i).right;
        return sum;
    }

    int changeWhenThrown() {
        int before = watched;
        try {
            writesAndThrows(9);
        } catch (IllegalStateException e) {
            return before - watched;
        }
        return watched - before;
    }

    public static void main(String[] args) {
        for (int phase : new int[] {0, 1, 2, 0, 2, 4, 3, 0}) {
            mode = phase;
            long hash = 0;
            for (int i = 0; i < ROUNDS; i++) {
                hash = hash * 31 + shared.change(i & 3) + 3 * shared.changeInLoop() + 5 * shared.changeWhenThrown();
            }
            System.out.println(phase + " " + hash + " " + shared.watched + " " + shared.steps);
        }
    }
}
