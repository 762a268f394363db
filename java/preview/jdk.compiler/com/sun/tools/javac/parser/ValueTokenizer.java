package com.sun.tools.javac.parser;

import com.sun.tools.javac.parser.Tokens.Token;
import com.sun.tools.javac.parser.Tokens.TokenKind;
import com.sun.tools.javac.util.Position;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Passes {@code value} on as {@code strictfp} where it is a modifier. The parser decides by looking ahead, in methods
 * that cannot be overridden, whether a class starts; so it must see a keyword.
 */
final class ValueTokenizer extends JavaTokenizer {
    /** Where the modifiers so far start. */
    final BitSet modifiers = new BitSet();

    private final JavaTokenizer source;
    private final List<Token> ahead = new ArrayList<>();
    private TokenKind previous;

    ValueTokenizer(ScannerFactory factory, char[] text, boolean keepsComments) {
        super(factory, new char[0], 0);
        source = keepsComments
                ? new JavadocTokenizer(factory, text, text.length)
                : new JavaTokenizer(factory, text, text.length);
    }

    @Override
    public Token readToken() {
        Token token = ahead.isEmpty() ? source.readToken() : ahead.removeFirst();
        boolean endsName = previous == TokenKind.DOT || previous == TokenKind.MONKEYS_AT;
        previous = token.kind;
        if (endsName || !isWord(token, "value") || !continuesDeclaration(0)) {
            return token;
        }
        modifiers.set(token.pos);
        return new Token(TokenKind.STRICTFP, token.pos, token.endPos, token.comments);
    }

    private boolean continuesDeclaration(int index) {
        Token token = peek(index);
        return switch (token.kind) {
            case CLASS, INTERFACE, ENUM, PUBLIC, PROTECTED, PRIVATE, STATIC, FINAL, ABSTRACT, STRICTFP, MONKEYS_AT -> true;
            default -> isWord(token, "record") && peek(index + 1).kind == TokenKind.IDENTIFIER
                    || (isWord(token, "sealed") || isWord(token, "value")) && continuesDeclaration(index + 1)
                    || isWord(token, "non") && peek(index + 1).kind == TokenKind.SUB;
        };
    }

    private Token peek(int index) {
        while (ahead.size() <= index) {
            ahead.add(source.readToken());
        }
        return ahead.get(index);
    }

    private static boolean isWord(Token token, String word) {
        return token.kind == TokenKind.IDENTIFIER && token.name().contentEquals(word);
    }

    @Override
    public Position.LineMap getLineMap() {
        return source.getLineMap();
    }

    @Override
    public int errPos() {
        return source.errPos();
    }

    @Override
    public void errPos(int position) {
        source.errPos(position);
    }
}
