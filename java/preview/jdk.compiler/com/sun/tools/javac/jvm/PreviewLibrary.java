package com.sun.tools.javac.jvm;

import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Derives from the running JDK's classes those that differ under JEP 401. Its argument is the folder with the compiled
 * additions, module by module, where the changed classes go too, and then an archive for each module.
 */
final class PreviewLibrary {
    private static final String BASE = "java.base";
    private static final String HELPER = "jdk/internal/misc/ValueObjects";

    private static final List<String> VALUE_CLASSES = Stream.of(
                    in("java/lang/", "Boolean Byte Character Short Integer Long Float Double Number Record"),
                    in("java/util/", "Optional OptionalInt OptionalLong OptionalDouble"),
                    in("java/time/", "Duration Instant LocalDate LocalDateTime LocalTime MonthDay OffsetDateTime"),
                    in("java/time/", "OffsetTime Period Year YearMonth ZonedDateTime"),
                    in("java/time/chrono/", "ChronoLocalDateImpl HijrahDate JapaneseDate MinguoDate ThaiBuddhistDate"))
            .flatMap(names -> names)
            .toList();

    private static final List<String> CACHED_BOXES = in("java/lang/", "Byte Character Short Integer Long").toList();
    private static final ClassDesc OBJECTS = ConstantDescs.CD_Object.arrayType();

    private final Path folder;
    private final ClassModel helper;

    private PreviewLibrary(Path folder) throws IOException {
        this.folder = folder;
        helper = ClassFile.of().parse(folder.resolve(BASE, HELPER + ".class"));
    }

    private static Stream<String> in(String pack, String names) {
        return Stream.of(names.split(" ")).map(name -> pack + name);
    }

    public static void main(String[] arguments) throws IOException {
        PreviewLibrary library = new PreviewLibrary(Path.of(arguments[0]));
        PreviewFlags flags = new PreviewFlags(library::callHelper);
        for (String name : VALUE_CLASSES) {
            library.makeValueClass(name);
        }
        for (String box : CACHED_BOXES) {
            library.change(cacheOf(box), cachingReferences(box));
        }
        library.change("java/lang/Class", library.adding(false, "isValue").andThen(flags.showingIdentity()));
        library.change("java/lang/reflect/Field", library.adding(false, "isStrictInit").andThen(flags.namingSourceModifiers()));
        library.change("jdk/internal/misc/Unsafe", library.adding(false, "isFlatField"));
        library.change("java/util/Objects", library.adding(true, "hasIdentity", "requireIdentity"));
        library.change("java/lang/ref/Reference", library.checking("<init>", 2, "checkReferent", 1));
        library.change("java/io/ObjectOutputStream", library.checking("writeOrdinaryObject", 3, "checkSerialForm", 2));
        library.change("java/io/ObjectStreamClass", library.checking("newInstance", 0, "checkSerialForm", 0));
        library.change("java/util/ComparableTimSort", library.mergingInTheSameLayout());
        library.change("jdk/internal/reflect/Reflection", flags.namingSourceModifiers());
        library.change("java/lang/classfile/ClassFile", flags.declaringConstants());
        library.change(PreviewFlags.FLAG, flags.addingFlags());
        library.change(PreviewFlags.FLAG + "$Location", flags.admittingFlags());
        library.packBase();
        library.packCompiler();
    }

    /** The VM defines these itself. Each class has its name and its bytes, and each of those follows its length. */
    private void packCompiler() throws IOException {
        Path root = folder.resolve("jdk.compiler");
        try (var out = new DataOutputStream(Files.newOutputStream(folder.resolve("jdk.compiler.classes")));
                Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String name = root.relativize(file).toString().replace(".class", "");
                out.writeInt(name.length());
                out.writeBytes(name);
                out.writeInt((int) Files.size(file));
                Files.copy(file, out);
            }
        }
    }

    /** The entries are stored, so that loading one needs no inflater. */
    private void packBase() throws IOException {
        Path root = folder.resolve(BASE);
        try (var jar = new ZipOutputStream(Files.newOutputStream(folder.resolve(BASE + ".jar")));
                Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                byte[] bytes = Files.readAllBytes(file);
                CRC32 checksum = new CRC32();
                checksum.update(bytes);
                ZipEntry entry = new ZipEntry(root.relativize(file).toString());
                entry.setMethod(ZipEntry.STORED);
                entry.setSize(bytes.length);
                entry.setCrc(checksum.getValue());
                jar.putNextEntry(entry);
                jar.write(bytes);
            }
        }
    }

    private static ClassModel stock(String name) throws IOException {
        return ClassFile.of().parse(Path.of(URI.create("jrt:/" + BASE + "/" + name + ".class")));
    }

    private void write(String name, byte[] bytes) throws IOException {
        Path file = folder.resolve(BASE, name + ".class");
        Files.createDirectories(file.getParent());
        Files.write(file, bytes);
    }

    private void change(String name, ClassTransform transform) throws IOException {
        write(name, ClassFile.of().transformClass(stock(name), transform));
    }

    private Stream<MethodModel> helpers(String... names) {
        return helper.methods().stream().filter(it -> List.of(names).contains(it.methodName().stringValue()));
    }

    private void call(CodeBuilder code, MethodModel method) {
        code.invokestatic(helper.thisClass().asSymbol(), method.methodName().stringValue(), method.methodTypeSymbol());
    }

    private void callHelper(CodeBuilder code, String name) {
        call(code, helpers(name).findFirst().orElseThrow());
    }

    /** Adds public methods that pass their references, the receiver first, to the helper's methods of these names. */
    private ClassTransform adding(boolean isStatic, String... names) {
        return ClassTransform.endHandler(builder -> helpers(names).forEach(target -> {
            MethodTypeDesc type = target.methodTypeSymbol();
            int flags = ClassFile.ACC_PUBLIC | (isStatic ? ClassFile.ACC_STATIC : 0);
            builder.withMethod(target.methodName().stringValue(), type.dropParameterTypes(0, isStatic ? 0 : 1), flags, method -> {
                target.findAttribute(Attributes.signature()).filter(signature -> isStatic).ifPresent(method::with);
                method.withCode(code -> {
                    for (int slot = 0; slot < type.parameterCount(); slot++) {
                        code.aload(slot);
                    }
                    call(code, target);
                    code.return_(TypeKind.from(type.returnType()));
                });
            });
        }));
    }

    /** Has the method with this name and number of parameters start by passing a local to the helper. */
    private ClassTransform checking(String name, int parameters, String check, int slot) {
        return ClassTransform.transformingMethodBodies(
                method -> method.methodName().equalsString(name) && method.methodTypeSymbol().parameterCount() == parameters,
                new CodeTransform() {
                    @Override
                    public void atStart(CodeBuilder code) {
                        callHelper(code.aload(slot), check);
                    }

                    @Override
                    public void accept(CodeBuilder code, CodeElement element) {
                        code.with(element);
                    }
                });
    }


    private static boolean isConstructorOf(String type, InvokeInstruction call) {
        return call.name().equalsString(ConstantDescs.INIT_NAME) && call.owner().asInternalName().equals(type);
    }

    private static String cacheOf(String box) {
        return box + box.replace("java/lang/", "$") + "Cache";
    }

    /** A merge copies a run out of the array that is sorted, which would buffer each flat value if it went to an {@code Object[]}. */
    private ClassTransform mergingInTheSameLayout() {
        return ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof NewReferenceArrayInstruction) {
                callHelper(code.aload(0).getfield(ClassDesc.of("java.util.ComparableTimSort"), "a", OBJECTS), "newWorkArray");
            } else {
                code.with(element);
            }
        });
    }

    /** Makes an {@code Object[]} of a box's cache. In a flat array it would spare no allocation. */
    private static ClassTransform cachingReferences(String box) {
        ClassDesc type = ClassDesc.ofInternalName(box);
        ClassTransform fields = (builder, element) -> {
            if (element instanceof FieldModel field && field.fieldTypeSymbol().equals(type.arrayType())) {
                builder.withField(field.fieldName().stringValue(), OBJECTS, field::forEach);
            } else {
                builder.with(element);
            }
        };
        return fields.andThen(ClassTransform.transformingMethodBodies(
                method -> List.of("valueOf", ConstantDescs.CLASS_INIT_NAME).contains(method.methodName().stringValue()),
                (code, element) -> {
                    switch (element) {
                        case FieldInstruction field when field.typeSymbol().equals(type.arrayType()) ->
                            code.fieldAccess(field.opcode(), field.owner().asSymbol(), field.name().stringValue(), OBJECTS);
                        case NewReferenceArrayInstruction made when made.componentType().asSymbol().equals(type) ->
                            code.anewarray(ConstantDescs.CD_Object);
                        case ArrayLoadInstruction load when load.typeKind() == TypeKind.REFERENCE -> code.aaload().checkcast(type);
                        default -> code.with(element);
                    }
                }));
    }

    private void makeValueClass(String name) throws IOException {
        ClassModel model = stock(name);
        if (CACHED_BOXES.contains(name)) {
            model = ClassFile.of().parse(ClassFile.of().transformClass(model, cachingReferences(name)));
        }
        String superclass = model.superclass().orElseThrow().asInternalName();
        Set<String> fields = new HashSet<>();
        Set<String> loadable = new HashSet<>();
        for (FieldModel field : model.fields()) {
            if (!field.flags().has(AccessFlag.STATIC)) {
                fields.add(field.fieldName().stringValue());
                loadable.add(field.fieldType().stringValue());
            }
        }
        loadable.retainAll(VALUE_CLASSES.stream().map(it -> "L" + it + ";").toList());
        byte[] strict = ClassFile.of().transformClass(model, ClassTransform.transformingMethodBodies(
                method -> method.methodName().equalsString(ConstantDescs.INIT_NAME),
                CodeTransform.ofStateful(() -> new SuperLast(superclass))));
        write(name, new ValueClassFile(Set.copyOf(VALUE_CLASSES), fields, loadable).stamp(strict));
    }

    /** Moves {@code super()} to the end. These constructors use {@code this} only to set fields, after their last branch. */
    private static final class SuperLast implements CodeTransform {
        private final String superclass;
        private InvokeInstruction postponed;

        SuperLast(String superclass) {
            this.superclass = superclass;
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            if (element instanceof InvokeInstruction call && isConstructorOf(superclass, call)) {
                postponed = call;
                code.pop();
                return;
            }
            if (element instanceof ReturnInstruction && postponed != null) {
                code.aload(0).with(postponed);
            }
            code.with(element);
        }
    }
}
