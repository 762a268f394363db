// Nests, protected members, sealed classes and loader constraints, between classes that javac would not let meet.
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class AccessRules {
    static final MethodTypeDesc GET = MethodTypeDesc.of(CD_Object);
    static final ClassDesc TOKEN = ClassDesc.of("Token");
    static final MethodTypeDesc TAKE = MethodTypeDesc.of(CD_void, TOKEN);

    /** Defines what it has been given, and asks its parent for the rest. */
    static class Loader extends ClassLoader {
        final Map<String, byte[]> files = new HashMap<>();
        final List<Boolean> wasLocked = new ArrayList<>();
        Loader(ClassLoader parent) { super(parent); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            wasLocked.add(Thread.holdsLock(this));
            Class<?> loaded = findLoadedClass(name);
            byte[] bytes = files.get(name);
            return loaded != null ? loaded : bytes != null ? defineClass(name, bytes, 0, bytes.length) : getParent().loadClass(name);
        }

        ClassDesc add(String name, ClassDesc parent, Consumer<ClassBuilder> members) {
            files.put(name, ClassFile.of().build(ClassDesc.of(name), c -> members.accept(c.withFlags(ACC_PUBLIC).withSuperclass(parent))));
            return ClassDesc.of(name);
        }

        void run(String name, ClassDesc parent, Consumer<ClassBuilder> members, Consumer<CodeBuilder> code) {
            add(name, parent, members.andThen(c -> c.withMethodBody("run", GET, ACC_PUBLIC | ACC_STATIC, code.andThen(CodeBuilder::areturn))));
            show(name, () -> loadClass(name).getMethod("run").invoke(null));
        }
    }

    static void show(String label, Callable<Object> body) {
        Object outcome;
        try { outcome = body.call(); } catch (InvocationTargetException e) { outcome = e.getCause().getClass(); } catch (Throwable e) { outcome = e.getClass(); }
        System.out.println(label + ": " + outcome);
    }

    static Loader fresh() { return new Loader(AccessRules.class.getClassLoader()); }
    static Consumer<ClassBuilder> method(String name, int flags) { return c -> c.withMethodBody(name, GET, flags, b -> b.ldc(name).areturn()); }
    static Consumer<ClassBuilder> take(int flags) { return c -> c.withMethodBody("take", TAKE, flags, CodeBuilder::return_); }

    public static void main(String[] args) throws Exception {
        Consumer<ClassBuilder> none = c -> { };
        Loader one = fresh();
        ClassDesc host = one.add("p.Host", CD_Object, method("secret", ACC_PRIVATE | ACC_STATIC).andThen(method("shared", ACC_PROTECTED | ACC_STATIC)).andThen(method("own", ACC_PROTECTED))
            .andThen(c -> c.with(NestMembersAttribute.ofSymbols(ClassDesc.of("p.Member"), ClassDesc.of("q.Afar"), ClassDesc.of("p.Silent"), ClassDesc.of("p.Lost")))));
        for (String name : List.of("p.Member", "p.Unlisted", "q.Afar")) one.run(name, CD_Object, c -> c.with(NestHostAttribute.of(host)), b -> b.invokestatic(host, "secret", GET));
        one.run("p.Silent", CD_Object, none, b -> b.invokestatic(host, "secret", GET));
        one.run("p.Lost", CD_Object, c -> c.with(NestHostAttribute.of(ClassDesc.of("p.Missing"))), b -> b.invokestatic(host, "secret", GET));
        ClassDesc sibling = one.add("q.Sibling", host, none), closed = one.add("p.Closed", CD_Object, c -> c.withFlags(0));
        one.run("q.StaticThroughSibling", host, none, b -> b.invokestatic(sibling, "shared", GET));
        one.run("q.InstanceThroughSibling", host, none, b -> b.aconst_null().invokevirtual(sibling, "own", GET));
        one.run("q.InstanceThroughParent", host, none, b -> b.aconst_null().invokevirtual(host, "own", GET));
        one.run("q.TypeNamesClosed", CD_Object, none, b -> b.ldc(MethodTypeDesc.of(closed)));
        one.run("q.HandleOfSecret", CD_Object, none, b -> b.ldc(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, host, "secret", GET)));
        one.run("q.ThroughHandleSubclass", CD_Object, none, b -> b.aconst_null().invokevirtual(ClassDesc.of("java.lang.invoke.DirectMethodHandle"), "invokeExact", GET));
        one.run("q.InvokeBasic", CD_Object, none, b -> b.aconst_null().invokevirtual(CD_MethodHandle, "invokeBasic", GET));
        one.run("q.ExtendsInternal", ClassDesc.of("jdk.internal.event.Event"), none, CodeBuilder::aconst_null);
        ClassDesc sealed = one.add("p.Sealed", CD_Object, c -> c.with(PermittedSubclassesAttribute.ofSymbols(ClassDesc.of("q.Open"), ClassDesc.of("q.Shy"), ClassDesc.of("p.Foreign"))));
        one.run("q.Open", sealed, none, CodeBuilder::aconst_null);
        one.run("q.Shy", sealed, c -> c.withFlags(0), CodeBuilder::aconst_null);
        new Loader(one).run("p.Foreign", sealed, none, CodeBuilder::aconst_null);
        Loader asked = fresh();
        Class.forName("java.util.Stack", false, asked);
        System.out.println("locked while the VM asks: " + asked.wasLocked);

        // The parent and the child each have a Token, and load it before or after their code meets.
        for (int early = 0; early < 4; early++) {
            for (String way : List.of("Call", "Field", "Override", "Implement", "NeverRun")) {
                Loader parent = fresh(), child = new Loader(parent);
                for (Loader loader : List.of(parent, child)) loader.add("Token", CD_Object, none);
                ClassDesc calls = parent.add("Calls", CD_Object, take(ACC_PUBLIC | ACC_STATIC).andThen(c -> c.withField("token", TOKEN, ACC_PUBLIC | ACC_STATIC)));
                ClassDesc base = parent.add("Base", CD_Object, take(ACC_PUBLIC));
                ClassDesc face = parent.add("Face", CD_Object, take(ACC_PUBLIC).andThen(c -> c.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT)));
                if ((early & 1) != 0) Class.forName("Token", false, parent);
                if ((early & 2) != 0) Class.forName("Token", false, child);
                Class.forName("Calls", true, child);
                String name = way + early;
                switch (way) {
                    case "Call" -> child.run(name, CD_Object, none, b -> b.aconst_null().invokestatic(calls, "take", TAKE).aconst_null());
                    case "Field" -> child.run(name, CD_Object, none, b -> b.getstatic(calls, "token", TOKEN));
                    case "Override" -> child.run(name, base, take(ACC_PUBLIC), CodeBuilder::aconst_null);
                    case "Implement" -> child.run(name, CD_Object, take(ACC_PUBLIC).andThen(c -> c.withInterfaceSymbols(face)), CodeBuilder::aconst_null);
                    default -> child.run(name, CD_Object, none, b -> b.iconst_0().ifThen(t -> t.aconst_null().invokestatic(calls, "take", TAKE)).aconst_null());
                }
                show("  parent's", () -> Class.forName("Token", false, parent));
                show("  child's", () -> Class.forName("Token", false, child));
            }
        }
    }
}
