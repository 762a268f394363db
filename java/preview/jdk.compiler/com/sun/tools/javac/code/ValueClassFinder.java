package com.sun.tools.javac.code;

import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.Completer;
import com.sun.tools.javac.code.Symbol.PackageSymbol;
import com.sun.tools.javac.util.Context;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.URI;
import javax.tools.SimpleJavaFileObject;

/** Shows javac {@code java.base} as the VM has it under {@code --enable-preview}. */
final class ValueClassFinder extends ClassFinder {
    private final Context context;

    ValueClassFinder(Context context) {
        super(context);
        this.context = context;
    }

    @Override
    public Completer getCompleter() {
        return symbol -> {
            if (symbol instanceof PackageSymbol pack && pack.modle == syms.java_base && Preview.instance(context).isEnabled()) {
                enterPreviewClasses(pack);
            }
            super.getCompleter().complete(symbol);
        };
    }

    /** The first class file that javac sees for a name is the one that it keeps. */
    private void enterPreviewClasses(PackageSymbol pack) {
        String prefix = pack.fullname + ".";
        for (String fullName : ValueClasses.LIBRARY.keySet()) {
            boolean isInPackage = fullName.startsWith(prefix) && fullName.indexOf('.', prefix.length()) < 0;
            // A value class has the stock members, and javac would warn of each as a preview class file.
            if (!isInPackage || ValueClasses.isValueInLibrary(fullName)) {
                continue;
            }
            String name = fullName.substring(prefix.length());
            if (pack.members_field == null) {
                pack.members_field = Scope.WriteableScope.create(pack);
            }
            ClassSymbol type = syms.enterClass(pack.modle, names.fromString(name), pack);
            type.classfile = new PreviewFile(fullName);
            type.flags_field |= Flags.CLASS_SEEN;
            pack.members_field.enterIfAbsent(type);
            for (Symbol outer = pack; outer instanceof PackageSymbol; outer = outer.owner) {
                outer.flags_field |= Flags.EXISTS;
            }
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
            return new ByteArrayInputStream(ValueClasses.LIBRARY.get(className));
        }
    }
}
