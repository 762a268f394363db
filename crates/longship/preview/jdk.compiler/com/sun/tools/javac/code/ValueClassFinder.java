package com.sun.tools.javac.code;

import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.Completer;
import com.sun.tools.javac.code.Symbol.PackageSymbol;
import com.sun.tools.javac.util.Context;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;

/** Shows javac {@code java.base} as the VM has it under {@code --enable-preview}. */
final class ValueClassFinder extends ClassFinder {
    private static final String SUFFIX = JavaFileObject.Kind.CLASS.extension;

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
        File folder = ValueClasses.LIBRARY.resolve(pack.fullname.toString().replace('.', '/')).toFile();
        File[] files = folder.listFiles((parent, name) -> name.endsWith(SUFFIX));
        for (File file : files == null ? new File[0] : files) {
            String name = file.getName().substring(0, file.getName().length() - SUFFIX.length());
            // Their members are the stock ones, and javac would warn of each as a preview class file.
            if (ValueClasses.isValueInLibrary(pack.fullname + "." + name)) {
                continue;
            }
            if (pack.members_field == null) {
                pack.members_field = Scope.WriteableScope.create(pack);
            }
            ClassSymbol type = syms.enterClass(pack.modle, names.fromString(name), pack);
            type.classfile = new PreviewFile(file);
            type.flags_field |= Flags.CLASS_SEEN;
            pack.members_field.enterIfAbsent(type);
            for (Symbol outer = pack; outer instanceof PackageSymbol; outer = outer.owner) {
                outer.flags_field |= Flags.EXISTS;
            }
        }
    }

    private static final class PreviewFile extends SimpleJavaFileObject {
        PreviewFile(File file) {
            super(file.toURI(), Kind.CLASS);
        }

        @Override
        public InputStream openInputStream() throws IOException {
            return new FileInputStream(new File(uri));
        }
    }
}
