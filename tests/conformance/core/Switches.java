// tableswitch and lookupswitch at every padding and at the ends of the int range; branches. No invokedynamic.
public class Switches {
    enum Color { RED, GREEN, BLUE { @Override int weight() { return 9; } }; int weight() { return ordinal(); } }

    static int pad0(int x) { switch (x) { case -1: return 10; case 0: return 11; case 1: return 12; case 3: return 13; default: return 14; } }
    static int pad1(int x) { switch (-x) { case -1: return 10; case 0: return 11; case 1: return 12; case 3: return 13; default: return 14; } }
    static int pad2(int x) { switch (x + 1) { case -1: return 10; case 0: return 11; case 1: return 12; case 3: return 13; default: return 14; } }
    static int pad3(int x) { switch (-x + 1) { case -1: return 10; case 0: return 11; case 1: return 12; case 3: return 13; default: return 14; } }
    static int top(int x) { return switch (x) { case 0x7ffffffd -> 1; case 0x7ffffffe -> 2; case 0x7fffffff -> 3; default -> 0; }; }
    static int bottom(int x) { return switch (x) { case 0x80000000 -> 1; case 0x80000001 -> 2; case 0x80000002 -> 3; default -> 0; }; }
    static int sparse(int x) { return switch (x) { case 0x80000000 -> 1; case -1000 -> 2; case 0 -> 3; case 1000 -> 4; case 0x7fffffff -> 5; default -> 0; }; }
    static int empty(int x) { switch (x) { } switch (-x) { default: return 7; } }

    @SuppressWarnings("fallthrough")
    static int fallThrough(int x) {
        int r = 0;
        switch (x) { case 1: r += 1; default: r += 10; case 2: r += 100; break; case 3: r += 1000; case 1000: r += 10000; }
        return r;
    }

    static int text(String s) {  // "Aa" and "BB" have one hash code; "" and "\0" too.
        return switch (s) { case "Aa" -> 1; case "BB" -> 2; case "" -> 3; case "\0" -> 4; case "\u20ac", "\ud83d\ude00" -> 5; default -> 0; };
    }

    static boolean note(StringBuilder log, char name, boolean value) { log.append(name); return value; }

    static void p(String label, long... values) {
        StringBuilder line = new StringBuilder(label);
        for (long v : values) line.append(' ').append(v);
        System.out.println(line);
    }

    public static void main(String[] args) {
        for (int x : new int[] {0x80000000, 0x80000001, 0x80000003, -1000, -3, -2, -1, 0, 1, 2, 3, 4, 999, 1000, 0x7ffffffc, 0x7ffffffd, 0x7fffffff})
            p("x pad0-3 top bottom sparse empty fall", x, pad0(x), pad1(x), pad2(x), pad3(x), top(x), bottom(x), sparse(x), empty(x), fallThrough(x));
        for (String s : new String[] {"Aa", "BB", "C#", "", "\0", "\0\0", "\u20ac", "\ud83d\ude00", null}) {
            try { p("string", text(s), s.hashCode()); } catch (NullPointerException e) { p("string null"); }
        }
        for (Color c : Color.values()) p(c.name(), switch (c) { case RED -> 1; case GREEN -> 2; case BLUE -> 3; }, c.weight());
        for (char c : "a\u8000\uffff".toCharArray())
            p("char and byte", switch (c) { case 'a' -> 1; case '\uffff' -> 2; default -> 0; }, switch ((byte) c) { case -1 -> 1; case 0 -> 2; default -> 0; });
        long sum = 0;
        outer:
        for (int i = 0; ; i++) {
            int j = 0;
            do {
                switch ((i * 7 + j) % 5) { case 0: continue; case 1: if (i > 20) break outer; break; case 2: continue outer; }
                sum = sum * 31 + i + j;
            } while (++j < 4);
        }
        p("labelled jumps", sum);
        for (int i = 0; i < 3; i++) {  // A handler empties the operand stack, so javac spills what was on it.
            int value = Math.addExact(1000, switch (i) { case 9 -> 0; default -> { try { yield 10 / (i - 1); } catch (ArithmeticException e) { yield 99; } } });
            p("try inside an expression", value);
        }
        for (int m = 0; m < 8; m++) {
            StringBuilder log = new StringBuilder("short circuit ");
            boolean r = note(log, 'a', (m & 1) != 0) && note(log, 'b', (m & 2) != 0) || !note(log, 'c', (m & 4) != 0) ^ note(log, 'd', m > 2);
            System.out.println(log.append(' ').append(r));
        }
    }
}
