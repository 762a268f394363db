package com.sun.tools.javac.parser;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.ValueClasses;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCModifiers;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.JCDiagnostic;
import java.util.BitSet;

/** Gets the modifier {@code value} past any parser, as jshell has its own, and then puts it into the tree. */
public final class ValueScannerFactory extends ScannerFactory {
    /** Those of the text that was last scanned. */
    private BitSet modifiers = new BitSet();

    private ValueScannerFactory(Context context) {
        super(context);
    }

    public static void register(Context context) {
        context.put(scannerFactoryKey, (Context.Factory<ScannerFactory>) ValueScannerFactory::new);
    }

    @Override
    public Scanner newScanner(CharSequence input, boolean keepsComments) {
        ValueTokenizer tokenizer = new ValueTokenizer(this, input.toString().toCharArray(), keepsComments);
        modifiers = tokenizer.modifiers;
        return new Scanner(this, tokenizer);
    }

    /** For the tree that has just been parsed. It also spells out each {@code final} that the modifier implies. */
    public void restoreModifiers(JCTree unit) {
        if (modifiers.isEmpty()) {
            return;
        }
        unit.accept(new TreeScanner() {
            @Override
            public void visitClassDef(JCClassDecl type) {
                if (restore(type.mods, type, (type.mods.flags & (Flags.INTERFACE | Flags.ENUM)) == 0)) {
                    makeFinal(type);
                }
                super.visitClassDef(type);
            }

            @Override
            public void visitMethodDef(JCMethodDecl method) {
                restore(method.mods, method, false);
                super.visitMethodDef(method);
            }

            @Override
            public void visitVarDef(JCVariableDecl variable) {
                restore(variable.mods, variable, false);
                super.visitVarDef(variable);
            }
        });
    }

    /** Tells whether the declaration is that of a value class. */
    private boolean restore(JCModifiers declared, JCTree declaration, boolean mayBeValue) {
        int position = (declared.flags & Flags.STRICTFP) == 0 ? -1 : modifiers.nextSetBit(Math.max(declared.pos, 0));
        if (position < 0 || position >= declaration.pos) {
            return false;
        }
        declared.flags &= ~Flags.STRICTFP;
        if (!preview.isEnabled()) {
            String message = "value classes are a preview feature; use --enable-preview to enable them";
            log.error(position, new JCDiagnostic.Error("compiler", "proc.messager", message));
        } else if (mayBeValue) {
            declared.flags |= ValueClasses.VALUE;
        } else {
            log.error(position, new JCDiagnostic.Error("compiler", "mod.not.allowed.here", "value"));
        }
        return (declared.flags & ValueClasses.VALUE) != 0;
    }

    private static void makeFinal(JCClassDecl type) {
        if ((type.mods.flags & (Flags.ABSTRACT | Flags.RECORD)) == 0) {
            type.mods.flags |= Flags.FINAL;
        }
        for (JCTree member : type.defs) {
            if (member instanceof JCVariableDecl field && (field.mods.flags & Flags.STATIC) == 0) {
                field.mods.flags |= Flags.FINAL;
            }
        }
    }
}
