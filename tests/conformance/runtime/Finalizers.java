// run:
// run: -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Finalizers*::*
// An object is finalized once if, and only if, Object's constructor has run for it or it is a clone. Also in hot code.
import module java.base;

@SuppressWarnings("removal")
public class Finalizers {
    static final AtomicInteger FINALIZED = new AtomicInteger();
    static volatile Object sink;

    static class Base implements Cloneable {
        Base(boolean fails) { if (fails) throw new IllegalStateException(); }
        Object copy() throws CloneNotSupportedException { return clone(); }
    }
    static class Counted extends Base {
        Counted(boolean fails) { super(fails); }
        Counted(int divisor) { super(1 / divisor == 0); }
        @Override protected void finalize() { FINALIZED.incrementAndGet(); throw new Error("ignored"); }
    }
    static class Heir extends Counted { Heir() { super(false); } }
    static class OptsOut extends Counted { OptsOut() { super(false); } @Override protected void finalize() { } }
    static class Holder {
        final WeakReference<Object> weak = new WeakReference<>(this);
        final int[] part = {7};
        @Override protected void finalize() { if (part[0] == 7 && weak != null) FINALIZED.incrementAndGet(); }
    }

    static void count(String label, int times, int expected, Callable<Object> make) throws Exception {
        FINALIZED.set(0);
        for (int i = 0; i < times; i++) try { make.call(); } catch (RuntimeException e) { sink = e; }
        for (int i = 0; i < 2 || i < 200 && FINALIZED.get() < expected; i++) { System.gc(); System.runFinalization(); Thread.sleep(5); }
        System.out.println(label + " " + FINALIZED);
    }

    public static void main(String[] args) throws Exception {
        Constructor<Base> base = Base.class.getDeclaredConstructor(boolean.class);
        count("before any subclass is loaded", 30_000, 0, () -> base.newInstance(false));
        count("plain", 30_000, 30_000, () -> new Counted(false));
        count("the superclass's constructor throws", 100, 100, () -> new Counted(true));
        count("Object's constructor is not reached", 100, 0, () -> new Counted(0));
        count("inherited", 100, 100, Heir::new);
        count("overridden by an empty one", 100, 0, OptsOut::new);
        count("reflection", 100, 100, () -> Heir.class.getDeclaredConstructor().newInstance());
        Heir original = new Heir();
        count("clones", 20_000, 20_000, original::copy);
        count("what it refers to is intact", 1000, 1000, Holder::new);
        FINALIZED.set(0);
        for (int i = 0; i < 100_000_000 && FINALIZED.get() == 0; i++) sink = i % 1000 == 0 ? new Holder() : new byte[100];
        System.out.println("by allocation alone " + (FINALIZED.get() > 0));
        Reference.reachabilityFence(original);
    }
}
