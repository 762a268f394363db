package com.sun.tools.javac.code;

import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.jvm.ValueClassFile;
import com.sun.tools.javac.util.Context;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.tools.JavaFileObject;

/** Teaches javac 25 value classes (JEP 401), and holds what its replaced components share. */
public final class ValueClasses {
    /** The modifier {@code value}. javac gives this bit a meaning only on methods. */
    public static final long VALUE = Flags.SIGNATURE_POLYMORPHIC;

    private static final String NULL_RESTRICTED = "jdk.internal.vm.annotation.NullRestricted";

    /** What the VM adds to {@code java.base} or changes there, as class files by the names of their classes. */
    static Map<String, byte[]> library;

    /** The constructors whose {@code super()} is not written out, and so comes last. */
    public final Set<Symbol> callSuperLast = new HashSet<>();

    private final Map<ClassSymbol, Boolean> compiled = new HashMap<>();
    private final Context context;

    private ValueClasses(Context context) {
        this.context = context;
        context.put(ValueClasses.class, this);
    }

    public static ValueClasses instance(Context context) {
        ValueClasses known = context.get(ValueClasses.class);
        return known == null ? new ValueClasses(context) : known;
    }

    /** Whether the symbol is a concrete or an abstract value class. */
    public boolean isValue(Symbol symbol) {
        if (!(symbol instanceof ClassSymbol type) || !Preview.instance(context).isEnabled()) {
            return false;
        }
        if (type.classfile == null || type.classfile.getKind() != JavaFileObject.Kind.CLASS) {
            type.apiComplete();
            return (type.flags_field & VALUE) != 0;
        }
        return (type.flags_field & VALUE) != 0 || compiled.computeIfAbsent(type, this::wasCompiledAsValue);
    }

    public boolean isConcreteValue(Type type) {
        return type.hasTag(TypeTag.CLASS) && isValue(type.tsym) && (type.tsym.flags() & Flags.ABSTRACT) == 0;
    }

    /** Whether the symbol is an instance field that must be set before its object can be seen. */
    public boolean isStrict(Symbol symbol) {
        return symbol instanceof VarSymbol field && !field.isStatic() && (hasOnlyStrictFields(field.owner) || isNullRestricted(field));
    }

    /**
     * Whether the symbol is a value class, or a record that is constructed like one because it has a null-restricted component.
     * Its canonical constructor could not call {@code super()} after it has assigned that.
     */
    public boolean hasOnlyStrictFields(Symbol symbol) {
        return isValue(symbol)
                || symbol instanceof ClassSymbol type
                        && type.isRecord()
                        && type.members().anyMatch(member -> !member.isStatic() && isNullRestricted(member));
    }

    public boolean isNullRestricted(Symbol symbol) {
        return symbol instanceof VarSymbol field
                && field.owner instanceof ClassSymbol
                && field.getRawAttributes().stream().anyMatch(it -> it.type.tsym.flatName().contentEquals(NULL_RESTRICTED));
    }

    /** javac's reader drops the flag that tells, so this looks at the bytes. */
    private boolean wasCompiledAsValue(ClassSymbol type) {
        if (type.flatname.toString().startsWith("java.")) {
            return isValueInLibrary(type.flatname.toString());
        }
        try (InputStream in = type.classfile.openInputStream()) {
            return ValueClassFile.declaresValueClass(in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static boolean isValueInLibrary(String name) {
        return library.containsKey(name) && ValueClassFile.declaresValueClass(library.get(name));
    }

    static synchronized void readLibrary(String jar) throws IOException {
        if (library != null) {
            return;
        }
        Map<String, byte[]> classes = new HashMap<>();
        try (ZipFile zip = new ZipFile(jar)) {
            for (ZipEntry entry : zip.stream().toList()) {
                String name = entry.getName().substring(0, entry.getName().lastIndexOf('.')).replace('/', '.');
                classes.put(name, zip.getInputStream(entry).readAllBytes());
            }
        }
        library = classes;
    }
}
