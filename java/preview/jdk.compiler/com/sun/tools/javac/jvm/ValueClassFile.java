package com.sun.tools.javac.jvm;

import java.lang.classfile.AccessFlags;
import java.lang.classfile.AttributeMapper;
import java.lang.classfile.AttributedElement;
import java.lang.classfile.BufWriter;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassElement;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CustomAttribute;
import java.lang.classfile.FieldModel;
import java.lang.classfile.attribute.InnerClassInfo;
import java.lang.classfile.attribute.InnerClassesAttribute;
import java.lang.classfile.constantpool.ConstantPoolBuilder;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What a JEP 401 class file says beyond a stock one.
 *
 * @param valueClasses the internal names of those among the class and its {@code InnerClasses} entries
 * @param loadable descriptors
 */
public record ValueClassFile(Set<String> valueClasses, Set<String> strictFields, Set<String> loadable) {
    /** The class attribute that makes a preview class file of JDK 25 follow JEP 401. */
    private static final String MARKER = "org.longship.ValueClasses";

    /** That of JDK 28, whose preview class files need no marker. */
    private static final int JEP_401_VERSION = 72;

    static final int ACC_IDENTITY = 0x0020;
    static final int ACC_STRICT_INIT = 0x0800;

    private static boolean isPreview(byte[] bytes, int length) {
        return length >= 8 && bytes[4] == -1 && bytes[5] == -1;
    }

    /** Gives a preview class file of JDK 28 the version that JDK 25 can read, and tells whether it was one. */
    static boolean lowerVersion(byte[] bytes, int length) {
        boolean isNewer = isPreview(bytes, length) && bytes[6] == 0 && bytes[7] == JEP_401_VERSION;
        if (isNewer) {
            bytes[7] = (byte) ClassFile.latestMajorVersion();
        }
        return isNewer;
    }

    /** It may change the version in the bytes. */
    public static boolean declaresValueClass(byte[] bytes) {
        if (!isPreview(bytes, bytes.length)) {
            return false;
        }
        boolean needsMarker = !lowerVersion(bytes, bytes.length);
        try {
            ClassModel model = ClassFile.of().parse(bytes);
            return (model.flags().flagsMask() & (ACC_IDENTITY | ClassFile.ACC_INTERFACE)) == 0
                    && (!needsMarker || model.attributes().stream().anyMatch(it -> it.attributeName().equalsString(MARKER)));
        } catch (IllegalArgumentException malformed) {
            // javac's reader reports such a file, if the compilation needs it.
            return false;
        }
    }

    byte[] stamp(byte[] stock) {
        ClassModel model = ClassFile.of().parse(stock);
        return ClassFile.of().build(model.thisClass(), ConstantPoolBuilder.of(model), builder -> {
            model.forEach(element -> copy(model, element, builder));
            builder.with(new Extra(MARKER, contents -> {}));
            if (!loadable.isEmpty()) {
                builder.with(new Extra("LoadableDescriptors", contents -> {
                    contents.writeU2(loadable.size());
                    loadable.stream().sorted().forEach(it -> contents.writeIndex(contents.constantPool().utf8Entry(it)));
                }));
            }
        });
    }

    private int withIdentity(String name, int flags) {
        boolean hasIdentity = (flags & ClassFile.ACC_INTERFACE) == 0 && !valueClasses.contains(name);
        return hasIdentity ? flags | ACC_IDENTITY : flags & ~ACC_IDENTITY;
    }

    private void copy(ClassModel model, ClassElement element, ClassBuilder builder) {
        switch (element) {
            case ClassFileVersion version -> builder.withVersion(version.majorVersion(), ClassFile.PREVIEW_MINOR_VERSION);
            case AccessFlags flags -> builder.withFlags(withIdentity(model.thisClass().asInternalName(), flags.flagsMask()));
            case FieldModel field when strictFields.contains(field.fieldName().stringValue()) ->
                builder.withField(field.fieldName(), field.fieldType(), strict -> {
                    field.forEach(strict);
                    strict.withFlags(field.flags().flagsMask() | ACC_STRICT_INIT);
                });
            case InnerClassesAttribute inner ->
                builder.with(InnerClassesAttribute.of(inner.classes().stream().map(this::withIdentity).toList()));
            default -> builder.with(element);
        }
    }

    private InnerClassInfo withIdentity(InnerClassInfo entry) {
        int flags = withIdentity(entry.innerClass().asInternalName(), entry.flagsMask());
        return InnerClassInfo.of(entry.innerClass(), entry.outerClass(), entry.innerName(), flags);
    }

    /** An attribute that the class file API of JDK 25 does not know. */
    private static final class Extra extends CustomAttribute<Extra> {
        Extra(String name, Consumer<BufWriter> contents) {
            super(new AttributeMapper<Extra>() {
                @Override
                public String name() {
                    return name;
                }

                @Override
                public Extra readAttribute(AttributedElement owner, java.lang.classfile.ClassReader reader, int position) {
                    throw new UnsupportedOperationException("it is only written");
                }

                @Override
                public void writeAttribute(BufWriter out, Extra attribute) {
                    out.writeIndex(out.constantPool().utf8Entry(name));
                    int start = out.size();
                    out.writeInt(0);
                    contents.accept(out);
                    out.patchInt(start, Integer.BYTES, out.size() - start - Integer.BYTES);
                }

                @Override
                public AttributeStability stability() {
                    return AttributeStability.CP_REFS;
                }
            });
        }
    }
}
