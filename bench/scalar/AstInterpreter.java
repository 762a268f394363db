// Leans on: type profiles, mono- and bimorphic inlining, recursive inlining and exceptions as control flow.
public class AstInterpreter {
    abstract static class Node {
        abstract long eval(long[] frame);
    }

    interface Condition {
        boolean test(long[] frame);
    }

    @SuppressWarnings("serial")
    static final class Break extends RuntimeException {
        static final Break INSTANCE = new Break();

        private Break() { super(null, null, false, false); }
    }

    static final class Function {
        Node body;
        int slots;
    }

    static Node number(long n) {
        return new Node() { long eval(long[] f) { return n; } };
    }

    static Node get(int slot) {
        return new Node() { long eval(long[] f) { return f[slot]; } };
    }

    static Node set(int slot, Node x) {
        return new Node() { long eval(long[] f) { return f[slot] = x.eval(f); } };
    }

    static Node add(Node a, Node b) {
        return new Node() { long eval(long[] f) { return Math.addExact(a.eval(f), b.eval(f)); } };
    }

    static Node times(Node a, Node b) {
        return new Node() { long eval(long[] f) { return Math.multiplyExact(a.eval(f), b.eval(f)); } };
    }

    static Node divide(Node a, Node b) {
        return new Node() { long eval(long[] f) { return a.eval(f) / b.eval(f); } };
    }

    static Node modulo(Node a, Node b) {
        return new Node() { long eval(long[] f) { return a.eval(f) % b.eval(f); } };
    }

    static Condition less(Node a, Node b) {
        return new Condition() { public boolean test(long[] f) { return a.eval(f) < b.eval(f); } };
    }

    static Condition equal(Node a, Node b) {
        return new Condition() { public boolean test(long[] f) { return a.eval(f) == b.eval(f); } };
    }

    static Node choose(Condition c, Node then, Node otherwise) {
        return new Node() { long eval(long[] f) { return c.test(f) ? then.eval(f) : otherwise.eval(f); } };
    }

    static Node exit() {
        return new Node() { long eval(long[] f) { throw Break.INSTANCE; } };
    }

    static Node loop(Condition c, Node body) {
        return new Node() {
            long eval(long[] f) {
                try {
                    while (c.test(f)) body.eval(f);
                    return 0;
                } catch (Break e) {
                    return 1;
                }
            }
        };
    }

    static Node block(Node... statements) {
        return new Node() {
            long eval(long[] f) {
                long last = 0;
                for (Node statement : statements) last = statement.eval(f);
                return last;
            }
        };
    }

    static Node call(Function callee, Node argument) {
        return new Node() {
            long eval(long[] f) {
                long[] frame = new long[callee.slots];
                frame[0] = argument.eval(f);
                return callee.body.eval(frame);
            }
        };
    }

    static Node increment(int slot) { return set(slot, add(get(slot), number(1))); }

    /** The sum over i below n of fib(i % 11) + collatzSteps(i) + isComposite(i). */
    static Node program() {
        Function fib = new Function(), collatz = new Function(), composite = new Function();
        fib.slots = 1;
        fib.body = choose(less(get(0), number(2)), get(0),
                add(call(fib, add(get(0), number(-1))), call(fib, add(get(0), number(-2)))));
        collatz.slots = 2;
        collatz.body = block(loop(less(number(1), get(0)), block(
                set(0, choose(equal(modulo(get(0), number(2)), number(0)),
                        divide(get(0), number(2)), add(times(get(0), number(3)), number(1)))),
                increment(1))), get(1));
        composite.slots = 2;
        composite.body = block(set(1, number(2)), loop(less(times(get(1), get(1)), add(get(0), number(1))),
                choose(equal(modulo(get(0), get(1)), number(0)), exit(), increment(1))));
        Node term = add(add(call(fib, modulo(get(1), number(11))), call(collatz, get(1))), call(composite, get(1)));
        return block(loop(less(get(1), get(0)), block(set(2, add(get(2), term)), increment(1))), get(2));
    }

    public static void main(String[] args) {
        Node program = program();
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(program.eval(new long[] {Bench.opaque(1200), 0, 0}));
    }
}
