package com.sun.tools.javac.jvm;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeModel;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.ConstantValueAttribute;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * The changes that show the flags of JEP 401 to reflection.
 *
 * @param helper adds a call of the method of {@code ValueObjects} with a name
 */
record PreviewFlags(BiConsumer<CodeBuilder, String> helper) {
    static final String FLAG = "java/lang/reflect/AccessFlag";

    private static final ClassDesc TYPE = ClassDesc.ofInternalName(FLAG);
    private static final int CONSTANT = ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC | ClassFile.ACC_FINAL;

    /** A new constant of {@code AccessFlag}, with the tables from bits to flags that it goes into. */
    private record Flag(String name, int mask, List<String> tables) {}

    private static final List<Flag> FLAGS = List.of(
            new Flag("IDENTITY", ValueClassFile.ACC_IDENTITY, List.of("CLASS_FLAGS", "INNER_CLASS_FLAGS")),
            new Flag("STRICT_INIT", ValueClassFile.ACC_STRICT_INIT, List.of("FIELD_FLAGS")));

    private static ClassTransform inMethods(String name, CodeTransform transform) {
        return ClassTransform.transformingMethodBodies(method -> method.methodName().equalsString(name), transform);
    }

    ClassTransform declaringConstants() {
        return ClassTransform.endHandler(builder -> FLAGS.forEach(flag -> builder.withField(
                "ACC_" + flag.name, ConstantDescs.CD_int, field -> field.withFlags(CONSTANT).with(ConstantValueAttribute.of(flag.mask)))));
    }

    /** The new constants come last, so the others keep their ordinals. */
    ClassTransform addingFlags() {
        ClassTransform fields = ClassTransform.endHandler(
                builder -> FLAGS.forEach(flag -> builder.withField(flag.name, TYPE, CONSTANT | ClassFile.ACC_ENUM)));
        ClassTransform initializer = inMethods(ConstantDescs.CLASS_INIT_NAME, (code, element) -> {
            if (element instanceof InvokeInstruction call && call.name().equalsString("$values")) {
                FLAGS.forEach(flag -> construct(code, flag));
            }
            for (Flag flag : FLAGS) {
                if (element instanceof FieldInstruction store && flag.tables.contains(store.name().stringValue())) {
                    code.dup().loadConstant(Integer.numberOfTrailingZeros(flag.mask)).getstatic(TYPE, flag.name, TYPE).aastore();
                }
            }
            code.with(element);
        });
        return fields.andThen(initializer).andThen(inMethods("$values", (code, element) -> {
            if (element instanceof ReturnInstruction) {
                FLAGS.forEach(flag -> helper.accept(code.getstatic(TYPE, flag.name, TYPE), "withFlag"));
            }
            code.with(element);
        }));
    }

    private void construct(CodeBuilder code, Flag flag) {
        int ordinal = AccessFlag.values().length + FLAGS.indexOf(flag);
        code.new_(TYPE).dup().loadConstant(flag.name).loadConstant(ordinal).loadConstant(flag.mask).iconst_0();
        helper.accept(code.loadConstant(flag.mask), "locationsOf");
        helper.accept(code, "flagHistory");
        String descriptor = "(Ljava/lang/String;IIZLjava/util/Set;Ljava/util/List;)V";
        code.invokespecial(TYPE, ConstantDescs.INIT_NAME, MethodTypeDesc.ofDescriptor(descriptor)).putstatic(TYPE, flag.name, TYPE);
    }

    /** For {@code AccessFlag.Location}, whose constructor has the constant's name first. */
    ClassTransform admittingFlags() {
        return inMethods(ConstantDescs.INIT_NAME, (code, element) -> {
            if (element instanceof FieldInstruction store && store.opcode() == Opcode.PUTFIELD && store.name().equalsString("flagsMask")) {
                helper.accept(code.aload(1), "admittedFlags");
            }
            code.with(element);
        });
    }

    /** For {@code Class}. */
    ClassTransform showingIdentity() {
        return (builder, element) -> {
            if (element instanceof MethodModel method && method.methodName().equalsString("accessFlags")) {
                builder.transformMethod(method, (copy, part) -> {
                    if (part instanceof CodeModel) {
                        copy.withCode(code -> {
                            helper.accept(code.aload(0), "accessFlags");
                            code.areturn();
                        });
                    } else {
                        copy.with(part);
                    }
                });
            } else {
                builder.with(element);
            }
        };
    }

    /** For a class that spells out a field's modifiers. */
    ClassTransform namingSourceModifiers() {
        return ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof InvokeInstruction call
                    && call.owner().asInternalName().equals("java/lang/reflect/Modifier")
                    && call.name().equalsString("toString")) {
                helper.accept(code, "sourceModifiers");
            }
            code.with(element);
        });
    }
}
