// Trap: the way back to a loop's jump table is copied into each hot case, and a copy loses a poll, a check or a live value.
// The machine is compiled on well-formed programs. Then it meets collections, and each fault that its dispatch can have.
// run:
// run: -Xbatch
// run: -Xbatch -XX:StressGCInterval=1m -XX:+DeoptimizeALot

import java.util.Arrays;
import java.util.Random;

public class SwitchLoops {
    static final int ADD = 0, MULTIPLY = 1, ROTATE = 2, SCALE = 3, PUSH = 4, POP = 5, WIDEN = 6, SKIP = 7, HALT = 8, AGAIN = 9;

    record Link(int value, Link next) {}

    static final class Word {
        final int opcode;

        Word(int opcode) { this.opcode = opcode; }
    }

    static volatile boolean isStopped;

    static String execute(Word[] code) {
        int pc = 0, small = 1;
        long wide = 7;
        double real = 0.5;
        Link stack = null;
        try {
            while (true) {
                switch (code[pc++].opcode) {
                    case ADD -> small += pc;
                    case MULTIPLY -> small = small * 31 + 1;
                    case ROTATE -> wide = Long.rotateLeft(wide, 5) ^ pc;
                    case SCALE -> real = real * 0.5 + small;
                    case PUSH -> stack = new Link(small, stack);
                    case POP -> {
                        if (stack != null) {
                            small ^= stack.value;
                            stack = stack.next;
                        }
                    }
                    case WIDEN -> wide += small;
                    case SKIP -> pc += small & 1;
                    case HALT -> { return small + " " + wide + " " + real + " " + (stack == null ? 0 : stack.value); }
                    case AGAIN -> {
                        if (isStopped) return "stopped";
                        pc = 0;
                    }
                    default -> throw new IllegalStateException();
                }
            }
        } catch (RuntimeException fault) {
            return fault.getClass().getSimpleName() + " at " + pc + ": " + small + " " + wide + " " + real;
        }
    }

    static Word[] program(Random random, int length, int last) {
        Word[] code = new Word[length];
        Arrays.setAll(code, index -> new Word(index < length - 2 ? random.nextInt(HALT) : last));
        return code;
    }

    public static void main(String[] args) throws InterruptedException {
        Random random = new Random(1);
        // Each round ends in faults, so later rounds run code that was compiled with their paths.
        for (int round = 0; round < 4; round++) {
            int hash = 0;
            for (int run = 0; run < 1500; run++) hash = hash * 31 + execute(program(random, 300, HALT)).hashCode();
            System.out.println("well-formed: " + hash);
            for (int before = ADD; before < HALT; before++) {
                Word[] code = program(random, 40, HALT);
                code[20] = code[21] = new Word(before);
                System.out.println("past the end: " + execute(Arrays.copyOf(code, 22)));
                for (Word bad : new Word[] {null, new Word(-1), new Word(AGAIN + 1)}) {
                    code[22] = code[23] = bad;
                    System.out.println("bad word: " + execute(code));
                }
            }
        }

        // Nothing here allocates, so only a poll lets the collections start.
        Word[] endless = program(random, 300, AGAIN);
        Arrays.setAll(endless, index -> endless[index].opcode == PUSH ? new Word(ADD) : endless[index]);
        Thread machine = new Thread(() -> System.out.println(execute(endless)));
        machine.start();
        for (int collection = 0; collection < 10; collection++) {
            Thread.sleep(20);
            System.gc();
        }
        isStopped = true;
        machine.join();
    }
}
