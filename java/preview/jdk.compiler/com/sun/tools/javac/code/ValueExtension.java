package com.sun.tools.javac.code;

import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import com.sun.tools.javac.api.MultiTaskListener;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.PackageSymbol;
import com.sun.tools.javac.comp.ValueAttr;
import com.sun.tools.javac.jvm.ValueClassReader;
import com.sun.tools.javac.jvm.ValueClassWriter;
import com.sun.tools.javac.jvm.ValueGen;
import com.sun.tools.javac.parser.ScannerFactory;
import com.sun.tools.javac.parser.ValueScannerFactory;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.Names;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import javax.tools.SimpleJavaFileObject;

/** Puts the components that know value classes into a compilation, whichever tool it belongs to. */
final class ValueExtension implements TaskListener {
    private final Context context;
    private boolean hasEnteredLibrary;

    private ValueExtension(Context context) {
        this.context = context;
        context.put(ValueExtension.class, this);
        ValueScannerFactory.register(context);
        ValueClassReader.register(context);
        ValueAttr.register(context);
        ValueGen.register(context);
        ValueClassWriter.register(context);
    }

    /**
     * The VM calls this once a task's options are known, before javac has made any of those components. jshell uses one context for
     * many tasks.
     *
     * @param library the jar with what differs in {@code java.base}
     */
    static void install(Context context, String library) throws IOException {
        ValueClasses.readLibrary(library);
        ValueExtension known = context.get(ValueExtension.class);
        ValueExtension extension = known == null ? new ValueExtension(context) : known;
        MultiTaskListener listeners = MultiTaskListener.instance(context);
        listeners.remove(extension);
        listeners.add(extension);
    }

    @Override
    public void started(TaskEvent event) {
        if (!hasEnteredLibrary && event.getKind() != TaskEvent.Kind.COMPILATION && Preview.instance(context).isEnabled()) {
            hasEnteredLibrary = true;
            // A value class has the stock members, and javac would warn of each as a preview class file.
            ValueClasses.library.keySet().stream().filter(name -> !ValueClasses.isValueInLibrary(name)).forEach(this::enter);
        }
    }

    @Override
    public void finished(TaskEvent event) {
        if (event.getKind() == TaskEvent.Kind.PARSE) {
            ((ValueScannerFactory) ScannerFactory.instance(context)).restoreModifiers((JCTree) event.getCompilationUnit());
        }
    }

    /** Shows javac a class as the VM has it. The first class file that javac sees for a name is the one that it keeps. */
    private void enter(String name) {
        Symtab symbols = Symtab.instance(context);
        Names names = Names.instance(context);
        int dot = name.lastIndexOf('.');
        PackageSymbol pack = symbols.enterPackage(symbols.java_base, names.fromString(name.substring(0, dot)));
        if (pack.members_field == null) {
            pack.members_field = Scope.WriteableScope.create(pack);
        }
        ClassSymbol type = symbols.enterClass(pack.modle, names.fromString(name.substring(dot + 1)), pack);
        type.classfile = new PreviewFile(name);
        type.flags_field |= Flags.CLASS_SEEN;
        pack.members_field.enterIfAbsent(type);
        for (Symbol outer = pack; outer instanceof PackageSymbol; outer = outer.owner) {
            outer.flags_field |= Flags.EXISTS;
        }
    }

    private static final class PreviewFile extends SimpleJavaFileObject {
        private final String className;

        PreviewFile(String className) {
            super(URI.create("preview:/" + className.replace('.', '/') + Kind.CLASS.extension), Kind.CLASS);
            this.className = className;
        }

        @Override
        public InputStream openInputStream() {
            return new ByteArrayInputStream(ValueClasses.library.get(className));
        }
    }
}
