package com.sun.tools.javac.jvm;

import com.sun.tools.javac.code.Scope.LookupKind;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.code.ValueClasses;
import com.sun.tools.javac.util.Context;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Turns what javac writes into a JEP 401 class file, unless the class has nothing to do with value classes. */
public final class ValueClassWriter extends ClassWriter {
    private final ValueClasses values;
    private final Types types;

    // Of the class that is being written.
    private final Set<String> valueClasses = new HashSet<>();
    private final Set<String> strictFields = new HashSet<>();
    private final Set<String> loadable = new HashSet<>();

    private ValueClassWriter(Context context) {
        super(context);
        values = ValueClasses.instance(context);
        types = Types.instance(context);
    }

    public static void register(Context context) {
        context.put(classWriterKey, (Context.Factory<ClassWriter>) ValueClassWriter::new);
    }

    private static String internalName(Symbol type) {
        return type.flatName().toString().replace('.', '/');
    }

    @Override
    void writeInnerClasses() {
        super.writeInnerClasses();
        poolWriter.innerClasses.stream().filter(values::isValue).forEach(it -> valueClasses.add(internalName(it)));
    }

    @Override
    public void writeClassFile(OutputStream out, ClassSymbol type) throws IOException, PoolOverflow, StringOverflow {
        valueClasses.clear();
        strictFields.clear();
        loadable.clear();
        ByteArrayOutputStream stock = new ByteArrayOutputStream();
        super.writeClassFile(stock, type);
        if (values.isValue(type)) {
            valueClasses.add(internalName(type));
        }
        type.members().getSymbols(LookupKind.NON_RECURSIVE).forEach(member -> note(type, member));
        // Two threads that loaded the classes of a cycle early, from opposite ends, would wait for each other.
        fieldValueClasses(type).filter(it -> needs(it, type, new HashSet<>())).forEach(it -> loadable.remove(descriptor(it)));
        // A class that only mentions the likes of Integer still runs without --enable-preview.
        boolean isStock = valueClasses.isEmpty() && strictFields.isEmpty() && loadable.stream().allMatch(it -> it.startsWith("Ljava/"));
        out.write(isStock ? stock.toByteArray() : new ValueClassFile(valueClasses, strictFields, loadable).stamp(stock.toByteArray()));
    }

    private static String descriptor(Symbol type) {
        return "L" + internalName(type) + ";";
    }

    private Stream<Symbol> fieldValueClasses(Symbol holder) {
        return holder.getEnclosedElements().stream()
                .filter(member -> member instanceof VarSymbol && (!member.isStatic() || values.isNullRestricted(member)))
                .map(field -> field.erasure(types)).filter(values::isConcreteValue).map(type -> type.tsym);
    }

    /** Whether loading {@code type} may load {@code other}. */
    private boolean needs(Symbol type, Symbol other, Set<Symbol> seen) {
        Stream<Symbol> supertypes = types.directSupertypes(type.type).stream().map(supertype -> supertype.tsym);
        return type == other
                || seen.add(type) && Stream.concat(supertypes, fieldValueClasses(type)).anyMatch(it -> needs(it, other, seen));
    }

    private void note(ClassSymbol holder, Symbol member) {
        if (values.isStrict(member) || values.isNullRestricted(member)) {
            strictFields.add(member.name.toString());
        }
        Consumer<Type> list = type -> {
            if (type.tsym != holder && values.isConcreteValue(type)) {
                loadable.add(descriptor(type.tsym));
            }
        };
        if (member instanceof VarSymbol) {
            list.accept(member.erasure(types));
        } else if (member instanceof MethodSymbol) {
            member.erasure(types).getParameterTypes().forEach(list);
            list.accept(member.erasure(types).getReturnType());
        }
    }
}
