// Trap: code that took a call site's target for a constant must stop when the target changes, running frames included.
// A site that changes all the time must not be compiled for ever, and a guard that was always true may turn false.
// run:
// run: -Xbatch -XX:TypeProfileLevel=222 -XX:PerMethodSpecTrapLimit=0 -XX:TypeProfileWidth=0
// run: -Xbatch -XX:CompileThresholdScaling=0.02 -XX:TypeProfileLevel=222 -XX:PerMethodTrapLimit=0
import java.lang.invoke.*;

public class CallSiteChanges {
    static final MutableCallSite MUTABLE = new MutableCallSite(constant(1));
    static final VolatileCallSite VOLATILE = new VolatileCallSite(constant(1));
    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle THROUGH_MUTABLE = MUTABLE.dynamicInvoker();
    static final MethodHandle THROUGH_VOLATILE = VOLATILE.dynamicInvoker();
    static final MethodHandle SWITCHED = POINT.guardWithTest(constant(3), constant(4));
    static final MethodHandle GUARDED = MethodHandles.guardWithTest(
            MethodHandles.identity(boolean.class),
            MethodHandles.dropArguments(constant(5), 0, boolean.class),
            MethodHandles.dropArguments(constant(6), 0, boolean.class));

    static MethodHandle constant(int value) {
        return MethodHandles.constant(int.class, value);
    }

    static long changedInTheLoop(int period) throws Throwable {
        long sum = 0;
        for (int i = 1; i <= 400_000; i++) {
            sum += (int) THROUGH_MUTABLE.invokeExact();
            if (i % period == 0) {
                MUTABLE.setTarget(constant(i % 1000));
            }
        }
        return sum;
    }

    static long guards() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 400_000; i++) {
            sum += (int) SWITCHED.invokeExact() * 10 + (int) GUARDED.invokeExact(i < 300_000 || i % 2 == 0);
            if (i == 200_000) {
                SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
            }
        }
        return sum;
    }

    static void changedByAnotherThread() throws Throwable {
        Thread changer = new Thread(() -> {
            java.util.concurrent.locks.LockSupport.parkNanos(300_000_000);
            VOLATILE.setTarget(constant(0));
        });
        changer.start();
        while ((int) THROUGH_VOLATILE.invokeExact() != 0) {
            continue;
        }
        changer.join();
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(changedInTheLoop(130_001));
        System.out.println(changedInTheLoop(9_001));
        System.out.println(changedInTheLoop(37));
        System.out.println(guards());
        changedByAnotherThread();
        System.out.println("the spinning thread has seen the new target");
    }
}
