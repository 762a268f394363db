package com.sun.tools.javac.parser;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.ValueClasses;
import com.sun.tools.javac.parser.Tokens.Comment;
import com.sun.tools.javac.parser.Tokens.TokenKind;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCModifiers;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.JCDiagnostic;

/** Parses the modifier {@code value}, and spells out the {@code final} that it implies. */
final class ValueParserFactory extends ParserFactory {
    ValueParserFactory(Context context) {
        super(context);
    }

    @Override
    public JavacParser newParser(
            CharSequence input, boolean keepsComments, boolean keepsEnds, boolean keepsLines, boolean isModule) {
        ValueTokenizer tokenizer = new ValueTokenizer(scannerFactory, input.toString().toCharArray(), keepsComments);
        return new JavacParser(this, new Scanner(scannerFactory, tokenizer), keepsComments, keepsLines, keepsEnds, isModule) {
            @Override
            protected JCModifiers modifiersOpt(JCModifiers partial) {
                int start = token.pos;
                JCModifiers modifiers = super.modifiersOpt(partial);
                int position = tokenizer.modifiers.nextSetBit(Math.max(start, 0));
                if (position >= 0 && position < token.pos) {
                    modifiers.flags &= ~Flags.STRICTFP;
                    if (!ValueParserFactory.this.preview.isEnabled()) {
                        String message = "value classes are a preview feature; use --enable-preview to enable them";
                        log.error(position, new JCDiagnostic.Error("compiler", "proc.messager", message));
                    } else if (token.kind == TokenKind.CLASS || isRecordStart()) {
                        modifiers.flags |= ValueClasses.VALUE;
                    } else {
                        log.error(position, new JCDiagnostic.Error("compiler", "mod.not.allowed.here", "value"));
                    }
                }
                return modifiers;
            }

            @Override
            protected JCClassDecl classDeclaration(JCModifiers modifiers, Comment comment) {
                JCClassDecl type = super.classDeclaration(modifiers, comment);
                if ((modifiers.flags & ValueClasses.VALUE) != 0) {
                    makeFinal(type);
                }
                return type;
            }
        };
    }

    private static void makeFinal(JCClassDecl type) {
        if ((type.mods.flags & Flags.ABSTRACT) == 0) {
            type.mods.flags |= Flags.FINAL;
        }
        for (JCTree member : type.defs) {
            if (member instanceof JCVariableDecl field && (field.mods.flags & Flags.STATIC) == 0) {
                field.mods.flags |= Flags.FINAL;
            }
        }
    }
}
