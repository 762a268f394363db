// Methods whose monitorenter and monitorexit instructions are not in pairs (JVMS 2.11.10).
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class StructuredLocking {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    static final ClassDesc SELF = ClassDesc.of("C"), RUNNABLE = ClassDesc.of("java.lang.Runnable");
    static final Runnable FAIL = () -> { throw new ArithmeticException(); }, NOTHING = () -> { };
    static CodeBuilder enter(CodeBuilder b) { return b.aload(0).monitorenter(); }
    static CodeBuilder exit(CodeBuilder b) { return b.aload(0).monitorexit(); }
    static CodeBuilder call(CodeBuilder b) { return b.aload(1).invokeinterface(RUNNABLE, "run", MTD_void); }
    static String outcome(MethodHandle run, Object lock, Runnable action) { try { run.invoke(lock, action); return "returned"; } catch (Throwable e) { return e.getClass().getSimpleName(); } }

    /** Builds void run(Runnable), and calls it with and without a failing action, with and without the lock held. */
    static void run(String label, int flags, UnaryOperator<CodeBuilder> code) throws Throwable {
        byte[] bytes = ClassFile.of().build(SELF, c -> c.withFlags(ACC_PUBLIC)
            .withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, b -> b.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
            .withMethodBody("run", MethodTypeDesc.of(CD_void, RUNNABLE), ACC_PUBLIC | flags, b -> code.apply(b).return_()));
        Class<?> made = new ClassLoader() { Class<?> define() { return defineClass("C", bytes, 0, bytes.length); } }.define();
        MethodHandle run = MethodHandles.publicLookup().unreflect(made.getMethod("run", Runnable.class));
        Object lock = made.getConstructor().newInstance();
        Set<List<Object>> seen = new LinkedHashSet<>();
        for (int i = 0; i < 300; i++) {
            Runnable action = i % 2 == 0 ? NOTHING : FAIL;
            seen.add(List.of(outcome(run, lock, action), Thread.holdsLock(lock)));
            synchronized (lock) { seen.add(List.of(outcome(run, lock, action), Thread.holdsLock(lock))); }
        }
        Thread.startVirtualThread(() -> p(label, seen, outcome(run, lock, () -> { Thread.yield(); System.gc(); }), Thread.holdsLock(lock))).join();
    }

    public static void main(String[] args) throws Throwable {
        run("no handler", 0, b -> exit(call(enter(b))));
        run("never released", 0, b -> call(enter(enter(b))));
        run("never taken", 0, b -> call(exit(b)));
        run("released twice", 0, b -> exit(exit(call(enter(b)))));
        run("synchronized, and taken again", ACC_SYNCHRONIZED, b -> call(enter(b)));
        run("synchronized, and lost", ACC_SYNCHRONIZED, b -> call(exit(b)));
        run("null", 0, b -> b.aconst_null().monitorenter());
    }
}
