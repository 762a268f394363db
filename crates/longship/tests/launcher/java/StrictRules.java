import java.lang.classfile.Annotation;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.ConstantValueAttribute;
import java.lang.classfile.attribute.RuntimeVisibleAnnotationsAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.util.function.Consumer;

/** Loads classes of JDK 28's preview version that javac would not write. */
public class StrictRules extends ClassLoader {
    static final ClassDesc T = ClassDesc.of("T");
    static final int STRICT_STATIC = 0x0800 | ClassFile.ACC_STATIC;

    static void load(String label, Consumer<ClassBuilder> members) throws ClassNotFoundException {
        byte[] bytes = ClassFile.of().build(T, members);
        System.arraycopy(new byte[] {-1, -1, 0, 72}, 0, bytes, 4, 4);
        try {
            StrictRules loader = new StrictRules();
            loader.defineClass("T", bytes, 0, bytes.length);
            Class.forName("T", true, loader);
            System.out.println(label + ": ok");
        } catch (LinkageError e) {
            System.out.println(label + ": " + (e.getCause() == null ? e : e.getCause()).getMessage());
        }
    }

    /** The initializer writes the field for each {@code w} and reads it for each {@code r}. */
    static void initialize(String label, int flags, boolean hasConstant, String steps) throws ClassNotFoundException {
        load(label, type -> type.withFlags(ClassFile.ACC_SUPER)
                .withField("f", ConstantDescs.CD_int, field -> {
                    field.withFlags(STRICT_STATIC | flags);
                    if (hasConstant) field.with(ConstantValueAttribute.of(1));
                })
                .withMethodBody("<clinit>", ConstantDescs.MTD_void, ClassFile.ACC_STATIC, code -> {
                    for (char step : steps.toCharArray()) {
                        if (step == 'w') code.iconst_1().putstatic(T, "f", ConstantDescs.CD_int);
                        else code.getstatic(T, "f", ConstantDescs.CD_int).pop();
                    }
                    code.return_();
                }));
    }

    public static void main(String[] args) throws ClassNotFoundException {
        initialize("set, read", ClassFile.ACC_FINAL, false, "wwrr");
        initialize("constant", ClassFile.ACC_FINAL, true, "r");
        initialize("read first", 0, false, "rw");
        initialize("final set again", ClassFile.ACC_FINAL, false, "wrw");
        initialize("mutable set again", 0, false, "wrw");
        initialize("never set", 0, false, "");
        load("value below Thread", type -> type.withFlags(ClassFile.ACC_FINAL).withSuperclass(ClassDesc.of("java.lang.Thread")));
        Annotation restricted = Annotation.of(ClassDesc.of("jdk.internal.vm.annotation.NullRestricted"));
        load("null-restricted", type -> type.withFlags(ClassFile.ACC_SUPER)
                .withField("f", ConstantDescs.CD_Integer, field -> field.with(RuntimeVisibleAnnotationsAttribute.of(restricted))));
    }
}
