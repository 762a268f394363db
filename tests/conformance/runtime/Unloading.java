// java: -Xmx64m
// Classes are unloaded although hot code has met them, and are not while anything can still use them.
import module java.base;

public class Unloading {
    public abstract static class Shape implements IntSupplier { public abstract int sides(); }

    public static class Guest extends Shape implements Runnable, Function<Runnable, Object> {
        static final int[] TABLE = {3, 4};
        static final Object BALLAST = new byte[2000];
        @Override public int sides() { return TABLE[1]; }
        @Override public int getAsInt() { return "guest".length() + sides(); }
        @Override public void run() { throw new IllegalStateException(); }
        @Override public Object apply(Runnable inside) { return stay(inside); }
        static Object stay(Runnable inside) { inside.run(); return "still " + TABLE[0]; }
    }

    static final byte[] GUEST;
    static {
        try (InputStream in = Unloading.class.getResourceAsStream("Unloading$Guest.class")) { GUEST = in.readAllBytes(); } catch (IOException e) { throw new UncheckedIOException(e); }
    }

    static Class<?> guest(boolean isHidden) throws Exception {
        if (isHidden) return MethodHandles.lookup().defineHiddenClass(GUEST, true).lookupClass();
        return new ClassLoader(Unloading.class.getClassLoader()) { Class<?> define() { return defineClass(null, GUEST, 0, GUEST.length); } }.define();
    }

    static Shape make(Class<?> type) throws Exception { return (Shape) type.getConstructor().newInstance(); }

    static int use(Shape shape) { return shape.sides() + ((IntSupplier) shape).getAsInt() + (shape instanceof Runnable ? 1 : 0); }

    static boolean isCleared(Reference<?> reference, int tries) throws Exception {
        for (int i = 0; i < tries && !reference.refersTo(null); i++) { System.gc(); Thread.sleep(10); }
        return reference.refersTo(null);
    }

    static Object kept;
    interface Keeper { Object keep(Class<?> type) throws Throwable; }

    static Reference<?> visit(boolean isHidden, Keeper keeper) throws Throwable {
        Class<?> type = guest(isHidden);
        Shape shape = make(type);
        for (int i = 0; i < 20_000; i++) if (use(shape) != 14) throw new AssertionError();
        kept = keeper.keep(type);
        return new WeakReference<>(type);
    }

    static void check(String label, Keeper keeper, Function<Object, Object> later) throws Throwable {
        Reference<?> type = visit(false, keeper);
        System.out.print(label + ": " + (kept != null && isCleared(type, 2)) + " " + later.apply(kept));
        kept = null;
        System.out.println(" " + isCleared(type, 200));
    }

    @SuppressWarnings("unchecked")
    static Object park(Class<?> type) throws Exception {
        var inside = new CountDownLatch(1);
        var leave = new Semaphore(0);
        var guest = new AtomicReference<>((Function<Runnable, Object>) make(type));
        var result = new FutureTask<>(() -> guest.getAndSet(null).apply(() -> { inside.countDown(); leave.acquireUninterruptibly(); }));
        Thread.startVirtualThread(result);
        inside.await();
        return (Supplier<Object>) () -> {
            leave.release();
            try { return result.get(); } catch (InterruptedException | ExecutionException e) { return e; }
        };
    }

    public static void main(String[] args) throws Throwable {
        check("nothing", type -> null, kept -> "");
        check("instance", Unloading::make, kept -> use((Shape) kept));
        check("loader", Class::getClassLoader, kept -> "");
        check("stack trace", type -> { try { ((Runnable) make(type)).run(); return null; } catch (IllegalStateException e) { return e; } }, kept -> ((Throwable) kept).getStackTrace()[0].getMethodName());
        check("parked frame", Unloading::park, kept -> ((Supplier<?>) kept).get());
        System.out.println("hidden: " + isCleared(visit(true, type -> null), 200));

        int count = args.length > 0 ? Integer.parseInt(args[0]) : 1000;
        long sum = 0;
        for (int i = 0; i < count; i++) {
            Shape shape = make(guest(i % 2 == 0));
            for (int calls = i % 250 < 2 ? 6000 : 3; calls > 0; calls--) sum += use(shape);
            if (i % 200 == 0 && args.length == 0) System.gc();
            if (i % 5000 == 0 && args.length > 0) System.err.println(Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS")).toList());
        }
        System.out.println(sum);
    }
}
