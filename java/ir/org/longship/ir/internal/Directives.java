package org.longship.ir.internal;

import java.lang.annotation.Annotation;
import java.lang.reflect.Executable;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.longship.ir.CompLevel;
import org.longship.ir.DontCompile;
import org.longship.ir.DontInline;
import org.longship.ir.ForceCompile;
import org.longship.ir.ForceCompileClassInitializer;
import org.longship.ir.ForceInline;

/** The annotations that steer the compiler on methods other than tests. */
final class Directives {
    static final List<Class<? extends Annotation>> ALL =
            List.of(ForceInline.class, DontInline.class, DontCompile.class, ForceCompile.class);

    private Directives() {}

    /** Leaves out bridges, to which javac copies annotations. */
    static List<Executable> membersOf(Class<?> holder) {
        return Stream
                .<Executable>concat(Stream.of(holder.getDeclaredMethods()), Stream.of(holder.getDeclaredConstructors()))
                .filter(member -> !member.isSynthetic())
                .toList();
    }

    static boolean hasBytecode(Executable member) {
        return (member.getModifiers() & (Modifier.ABSTRACT | Modifier.NATIVE)) == 0;
    }

    static void validate(Executable member) {
        Malformed.unless(hasBytecode(member) || ALL.stream().noneMatch(member::isAnnotationPresent),
                "an abstract or native method is never compiled or inlined");
        refuseBoth(member, ForceInline.class, DontInline.class);
        refuseBoth(member, ForceInline.class, DontCompile.class);
        refuseBoth(member, ForceCompile.class, DontCompile.class);
    }

    private static void refuseBoth(
            Executable member, Class<? extends Annotation> one, Class<? extends Annotation> other) {
        Malformed.unless(
                !member.isAnnotationPresent(one) || !member.isAnnotationPresent(other),
                "@" + one.getSimpleName() + " contradicts @" + other.getSimpleName());
    }

    /** Compiles only when every other directive is in force. */
    static void apply(Suite suite) throws ClassNotFoundException {
        List<Executable> members = new ArrayList<>();
        suite.classes().forEach(holder -> members.addAll(membersOf(holder)));
        members.stream().filter(member -> member.isAnnotationPresent(ForceInline.class)).forEach(Vm::forceInline);
        members.stream().filter(member -> member.isAnnotationPresent(DontInline.class)).forEach(Vm::dontInline);
        members.stream().filter(member -> member.isAnnotationPresent(DontCompile.class)).forEach(Vm::dontCompile);
        for (Class<?> holder : suite.classes()) {
            ForceCompileClassInitializer forced = holder.getAnnotation(ForceCompileClassInitializer.class);
            if (forced != null && forced.value() != CompLevel.SKIP) {
                Malformed.unless(
                        Vm.compileInitializer(holder), holder.getName() + " has no static initializer to compile");
                initialize(holder);
            }
        }
        for (Executable member : members) {
            ForceCompile forced = member.getAnnotation(ForceCompile.class);
            if (forced != null && forced.value() != CompLevel.SKIP) {
                initialize(member.getDeclaringClass());
                Vm.compile(member);
            }
        }
    }

    static void initialize(Class<?> holder) throws ClassNotFoundException {
        Class.forName(holder.getName(), true, holder.getClassLoader());
    }
}
