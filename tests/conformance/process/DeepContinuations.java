import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** Frames that a virtual thread has not thawed yet keep their values, locks, bindings, handlers and places in traces. */
public class DeepContinuations {
    static final ScopedValue<String> NAME = ScopedValue.newInstance();

    static class Step {
        long apply(long value) {
            return value + 1;
        }
    }

    /** Loading it makes the code of waiting frames wrong. */
    static class LateStep extends Step {
        @Override
        long apply(long value) {
            return value + 2;
        }
    }

    static Step step = new Step();

    static long descend(int depth, int pauseEvery, LongUnaryOperator bottom) {
        if (depth == 0) return bottom.applyAsLong(0);
        long[] own = {depth};
        double half = depth / 2.0;
        if (depth % pauseEvery == 0) Thread.yield();
        long below = descend(depth - 1, pauseEvery, bottom);
        if (depth % pauseEvery == 1) Thread.yield();
        return step.apply(below) + own[0] + (long) (2 * half);
    }

    static long frames(StackTraceElement[] trace) {
        return List.of(trace).stream().filter(frame -> frame.getMethodName().equals("descend")).count();
    }

    static long pause() {
        Thread.yield();
        return 0;
    }

    static long guarded(int levels) {
        try {
            return descend(150, 40, zero -> levels == 0 ? 1 / pause() : guarded(levels - 1));
        } catch (ArithmeticException e) {
            if (levels < 3) throw e;
            return frames(e.getStackTrace());
        }
    }

    static void run(List<Object> results) {
        long sum = 0;
        for (int round = 0; round < 300; round++) sum += descend(600, 7 + round, zero -> pause()) + guarded(4);
        results.add(sum);
        results.add(descend(900, 50, zero -> {
            pause();
            System.gc();
            return StackWalker.getInstance().walk(all -> all.filter(it -> it.getMethodName().equals("descend")).count());
        }));
        Object lock = new Object();
        synchronized (lock) {
            ScopedValue.where(NAME, "bound").run(() -> results.add(descend(900, 300, zero -> {
                pause();
                return NAME.get().length() + (Thread.holdsLock(lock) ? 100 : 0);
            })));
        }
        results.add(descend(900, 300, zero -> {
            pause();
            try {
                step = (Step) Class.forName("DeepContinuations$LateStep").getDeclaredConstructor().newInstance();
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
            return 0;
        }));
    }

    static volatile boolean isAtBottom, isSeen;

    public static void main(String[] args) throws InterruptedException {
        List<Object> results = new ArrayList<>();
        Thread.ofVirtual().start(() -> run(results)).join();
        results.forEach(System.out::println);

        Thread busy = Thread.ofVirtual().start(() -> descend(500, 100, zero -> {
            pause();
            isAtBottom = true;
            while (!isSeen) Thread.onSpinWait();
            return 0;
        }));
        while (!isAtBottom) Thread.sleep(1);
        System.out.println(frames(busy.getStackTrace()));
        isSeen = true;
        busy.join();
    }
}
