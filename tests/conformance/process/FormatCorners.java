// Class files that repeat what may stand once, or pass a limit by one.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.constant.*;
import java.lang.module.*;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.Consumer;

public class FormatCorners extends ClassLoader {
    static byte[] build(String name, Consumer<CodeBuilder> body, ClassElement... elements) {
        return ClassFile.of().build(ClassDesc.of(name), type -> {
            type.withFlags(ACC_PUBLIC).withMethodBody("run", MTD_void, ACC_PUBLIC | ACC_STATIC, body.andThen(CodeBuilder::return_));
            List.of(elements).forEach(type);
        });
    }

    static void attempt(String label, String name, byte[] bytes) throws Exception {
        try {
            new FormatCorners().defineClass(name, bytes, 0, bytes.length).getMethod("run").invoke(null);
            System.out.println(label + ": ran");
        } catch (InvocationTargetException e) {
            System.out.println(label + ": running gives " + e.getCause().getClass().getName());
        } catch (LinkageError e) {
            System.out.println(label + ": " + e.getClass().getName());
        }
    }

    /** The library will not write an attribute twice, so one is written under another name, and renamed. */
    static byte[] renamed(byte[] bytes, String from, String to) {
        return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    static class Empty extends CustomAttribute<Empty> {
        Empty(String name) {
            super(new AttributeMapper<>() {
                @Override public String name() { return name; }
                @Override public Empty readAttribute(AttributedElement owner, ClassReader reader, int position) { return new Empty(name); }
                @Override public AttributeStability stability() { return AttributeStability.STATELESS; }
                @Override public void writeAttribute(BufWriter out, Empty attribute) {
                    out.writeIndex(out.constantPool().utf8Entry(name));
                    out.writeInt(2);
                    out.writeU2(0);
                }
            });
        }
    }

    static void packageOfUnnamedModule() {
        var loader = new FormatCorners();
        byte[] bytes = build("taken.Early", _ -> {});
        loader.defineClass(null, bytes, 0, bytes.length);
        var module = new ModuleReference(ModuleDescriptor.newModule("late").packages(Set.of("taken")).build(), null) {
            @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        var finder = new ModuleFinder() {
            @Override public Optional<ModuleReference> find(String name) { return name.equals("late") ? Optional.of(module) : Optional.empty(); }
            @Override public Set<ModuleReference> findAll() { return Set.of(module); }
        };
        try {
            ModuleLayer.boot().defineModules(ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("late")), _ -> loader);
            System.out.println("a module took a package that is in use");
        } catch (LayerInstantiationException e) {
            System.out.println("a package in use: " + e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        for (String name : List.of("RuntimeInvisibleAnnotations", "RuntimeInvisibleTypeAnnotations", "SourceDebugExtension")) {
            String other = "X" + name.substring(1);
            byte[] bytes = build("A", _ -> {}, new Empty(name), new Empty(other));
            attempt(name + " once", "A", bytes);
            attempt(name + " twice", "A", renamed(bytes, other, name));
        }
        attempt("a variable twice", "A", build("A", code -> {
            for (int i = 0; i < 2; i++) code.localVariable(0, "x", CD_int, code.startLabel(), code.endLabel());
            code.iconst_0().istore(0);
        }));
        attempt("an inner module", "A", build("A", _ -> {},
                InnerClassesAttribute.of(InnerClassInfo.of(ClassDesc.of("A$B"), Optional.of(ClassDesc.of("A")), Optional.of("B"), ACC_MODULE))));
        attempt("a name that is too long", "A".repeat(65536), new byte[4]);
        attempt("a receiver and 255 arguments", "A", build("A", code -> {
            code.ldc("receiver");
            for (int i = 0; i < 255; i++) code.iconst_0();
            code.invokevirtual(CD_String, "absent", MethodTypeDesc.of(CD_void, Collections.nCopies(255, CD_int)));
        }));
        for (int arity = 253; arity <= 254; arity++) {
            var type = MethodTypeDesc.of(CD_void, Collections.nCopies(arity, CD_int));
            attempt("invokeExact with " + arity + " arguments", "A", build("A", code -> {
                code.ldc(type).invokestatic(CD_MethodHandles, "empty", MethodTypeDesc.of(CD_MethodHandle, CD_MethodType));
                type.parameterList().forEach(_ -> code.iconst_0());
                code.invokevirtual(CD_MethodHandle, "invokeExact", type);
            }));
        }
        packageOfUnnamedModule();
    }
}
