// The verifier's finer rules in old and new class files, final fields by version, structured locking, and the first line
// of each VerifyError.
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;
import static java.lang.classfile.attribute.StackMapFrameInfo.SimpleVerificationTypeInfo.*;

public class CodeRules {
    static final ClassDesc SELF = ClassDesc.of("C"), LIST = ClassDesc.of("java.util.AbstractList");
    public static final Object A = new Object(), B = new Object();

    static Class<?> define(int version, ClassDesc parent, Consumer<ClassBuilder> members) {
        byte[] bytes = ClassFile.of(StackMapsOption.DROP_STACK_MAPS).build(SELF, c -> members.accept(c.withVersion(version, 0).withFlags(ACC_PUBLIC).withSuperclass(parent)));
        return new ClassLoader() { Class<?> define() { return defineClass("C", bytes, 0, bytes.length); } }.define();
    }

    static void check(String label, ClassDesc parent, String name, String descriptor, Consumer<CodeBuilder> code) {
        for (int version : new int[] {49, 50, 69}) {
            String outcome = "passes";
            try {
                define(version, parent, c -> c.withMethodBody(name, MethodTypeDesc.ofDescriptor(descriptor), 0, code)).getDeclaredFields();
            } catch (LinkageError e) {
                outcome = e.getClass().getSimpleName() + ": " + e.getMessage().lines().findFirst().orElseThrow();
            }
            System.out.println(label + ", " + version + ": " + outcome);
        }
    }

    static void check(String label, String descriptor, Consumer<CodeBuilder> code) { check(label, CD_Object, "m", descriptor, code); }

    static void run(String label, int version, Consumer<CodeBuilder> code) throws Exception {
        Method run = define(version, CD_Object, c -> c.withField("k", CD_int, ACC_STATIC | ACC_FINAL).withMethodBody("run", MethodTypeDesc.of(CD_long), ACC_PUBLIC | ACC_STATIC, code)).getMethod("run");
        Set<String> outcomes = new TreeSet<>();
        for (int i = 0; i < 300; i++) {
            try { outcomes.add("" + run.invoke(null)); } catch (InvocationTargetException e) { outcomes.add(e.getCause().getClass().getName()); }
        }
        System.out.println(label + ": " + outcomes + " " + Thread.holdsLock(A) + " " + Thread.holdsLock(B));
    }

    static CodeBuilder lock(CodeBuilder b, String name) { return b.getstatic(ClassDesc.of("CodeRules"), name, CD_Object); }
    static StackMapTableAttribute frame(Label at, List<StackMapFrameInfo.VerificationTypeInfo> locals, StackMapFrameInfo.VerificationTypeInfo... stack) {
        return StackMapTableAttribute.of(List.of(StackMapFrameInfo.of(at, locals, List.of(stack))));
    }

    public static void main(String[] args) throws Exception {
        var self = StackMapFrameInfo.ObjectVerificationTypeInfo.of(SELF);
        var thrown = StackMapFrameInfo.ObjectVerificationTypeInfo.of(CD_Throwable);
        check("swap splits a long", "()V", b -> b.lconst_0().swap().return_());
        check("dup_x1 under half a double", "()V", b -> b.dconst_0().iconst_0().dup_x1().return_());
        check("dup2_x1 of a long", "()V", b -> b.iconst_0().lconst_0().dup2_x1().return_());
        check("pop2 across a long", "()V", b -> b.lconst_0().iconst_0().pop2().return_());
        check("iinc of a float", "(F)V", b -> b.iinc(1, 1).return_());
        check("value from a void method", "()V", b -> b.iconst_0().ireturn());
        check("element of a nested array", "([[I)[I", b -> b.aload(1).iconst_0().aaload().areturn());
        check("element of null", "()Ljava/lang/String;", b -> b.aconst_null().iconst_0().aaload().areturn());
        check("array as Serializable", "([I)Ljava/io/Serializable;", b -> b.aload(1).areturn());
        check("array as Runnable", "([I)Ljava/lang/Runnable;", b -> b.aload(1).areturn());
        check("clone of an array through Object", "([I)Ljava/lang/Object;", b -> b.aload(1).invokevirtual(CD_Object, "clone", MethodTypeDesc.of(CD_Object)).areturn());
        check("own protected field", LIST, "m", "(LC;)I", b -> b.aload(1).getfield(LIST, "modCount", CD_int).ireturn());
        check("a sibling's protected field", LIST, "m", "(Ljava/util/ArrayList;)I", b -> b.aload(1).getfield(LIST, "modCount", CD_int).ireturn());
        check("protected constructor", LIST, "m", "()V", b -> b.new_(LIST).invokespecial(LIST, INIT_NAME, MTD_void).return_());
        check("another class's constructor", "()V", b -> b.new_(CD_String).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
        check("grandparent's constructor", LIST, INIT_NAME, "()V", b -> b.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
        check("invokespecial of a stranger", "()V", b -> b.aload(0).invokespecial(CD_String, "length", MethodTypeDesc.of(CD_int)).return_());
        check("invokespecial on a stranger", "()V", b -> b.ldc("s").invokespecial(CD_Object, "notify", MTD_void).return_());
        check("cast of an uninitialized object", "()V", b -> b.new_(CD_Object).checkcast(CD_String).return_());
        check("dead code without a frame", "()V", b -> b.return_().nop().return_());
        check("handler sees an overwritten local", "(I)I", b -> {
            Label start = b.newBoundLabel(), handler = b.newLabel();
            b.fconst_0().fstore(1).iconst_0().ireturn().labelBinding(handler).iload(1).ireturn().exceptionCatchAll(start, handler, handler).with(frame(handler, List.of(self, INTEGER), thrown));
        });
        check("branch skips super()", CD_Object, INIT_NAME, "(I)V", b -> {
            Label end = b.newLabel();
            b.iload(1).ifeq(end).aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).labelBinding(end).return_().with(frame(end, List.of()));
        });

        for (int version : new int[] {49, 52, 53}) run("final static written in version " + version, version, b -> b.iconst_3().putstatic(SELF, "k", CD_int).getstatic(SELF, "k", CD_int).i2l().lreturn());
        run("returns with two monitors", 69, b -> lock(lock(b, "A").monitorenter(), "B").monitorenter().lconst_1().lreturn());
        run("returns with the older one", 69, b -> lock(lock(lock(b, "A").monitorenter(), "B").monitorenter(), "B").monitorexit().lconst_1().lreturn());
        run("returns with the newer one", 69, b -> lock(lock(lock(b, "A").monitorenter(), "B").monitorenter(), "A").monitorexit().lconst_1().lreturn());
        run("throws with a monitor", 69, b -> lock(b, "A").monitorenter().lconst_1().lconst_0().ldiv().lreturn());
        run("throws after the exit", 69, b -> lock(lock(b, "A").monitorenter(), "A").monitorexit().lconst_1().lconst_0().ldiv().lreturn());
        run("enters and exits in loops", 49, b -> {
            Label enter = b.iconst_3().istore(0).newBoundLabel();
            Label exit = lock(b, "A").monitorenter().iinc(0, -1).iload(0).ifne(enter).newBoundLabel();
            lock(b, "A").monitorexit().iinc(0, 1).iload(0).iconst_3().if_icmplt(exit).lconst_1().lreturn();
        });
    }
}
