// java: -Xmx768m
// run: -Xbatch -XX:CompileThresholdScaling=0.05
// run: -Xint
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Copies, fills and kernels that go in steps. What matters lies at a step's edge, and another thread keeps stopping the world. */
public class LongKernels {
    static final int STEP = 1 << 20;
    static volatile boolean isOver;
    static volatile Object latest;

    static String text(int length, int at, String filler, String mark) {
        char[] chars = new char[length];
        Arrays.fill(chars, filler.charAt(0));
        mark.getChars(0, mark.length(), chars, at);
        return new String(chars);
    }

    static long texts(int length, int at) {
        long sum = 0;
        for (String[] kind : new String[][] {{"a", "xyz"}, {"a", "xéz"}, {"a", "x€z"}, {"€", "xyz"}}) {
            String text = text(length, at, kind[0], kind[1]), same = text(length, at, kind[0], kind[1]);
            long[] results = {
                text.indexOf('z'), text.indexOf(kind[1]), text.indexOf(kind[1], at + 1), text.indexOf('q'), text.hashCode(),
                text.equals(same) ? 1 : 0, text.equals(text(length, at, kind[0], "xy€")) ? 1 : 0,
                Arrays.hashCode(text.toCharArray()), Arrays.hashCode(text.getBytes(ISO_8859_1)),
                new String(text.getBytes(UTF_8), UTF_8).equals(text) ? 1 : 0,
                Arrays.mismatch(text.toCharArray(), text(length, at + 1, kind[0], kind[1]).toCharArray()),
            };
            sum = sum * 31 + Arrays.hashCode(results);
        }
        return sum;
    }

    static long copies(int length, int distance) {
        int[] ints = new int[length];
        Arrays.setAll(ints, i -> i * 7);
        System.arraycopy(ints, 0, ints, distance, length - distance);
        long sum = Arrays.hashCode(ints.clone());
        System.arraycopy(ints, distance + 1, ints, 0, length - distance - 1);
        Arrays.fill(ints, length / 8, length - length / 8, distance);
        sum = sum * 31 + Arrays.hashCode(ints);

        Arrays.setAll(ints, i -> i * 11);
        MemorySegment segment = MemorySegment.ofArray(ints);
        MemorySegment.copy(segment, 0, segment, distance, 4L * length - distance);
        var swapped = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
        MemorySegment.copy(segment, swapped, 4L * distance, segment, ValueLayout.JAVA_INT, 0, length - distance);
        segment.asSlice(distance, 3L * length).fill((byte) 5);
        sum = sum * 31 + Arrays.hashCode(ints);

        Object[] objects = new Object[length];
        Arrays.setAll(objects, i -> i % 64 == 0 ? "s" + i : null);
        System.arraycopy(objects, 0, objects, distance, length - distance);
        objects[length - 2] = distance;
        String[] strings = new String[length];
        try {
            System.arraycopy(objects.clone(), 0, strings, 0, length);
        } catch (ArrayStoreException expected) {
            sum++;
        }
        try {
            System.arraycopy(objects, 0, strings, 1, length);
        } catch (IndexOutOfBoundsException expected) {
            sum++;
        }
        return sum * 31 + Arrays.hashCode(strings);
    }

    public static void main(String[] args) throws InterruptedException {
        long sum = 0;
        for (int i = 0; i < 1500; i++) {
            sum += texts(40, i % 30) + copies(70, 1 + i % 9);
        }
        System.out.println("short " + sum);
        Thread disturber = Thread.ofPlatform().start(() -> {
            while (!isOver) {
                latest = new byte[4000];
            }
        });
        for (int at = STEP - 3; at <= STEP; at++) {
            System.out.println("texts " + at + ": " + texts(2 * STEP + 5, at));
        }
        for (int distance : new int[] {1, STEP + 1}) {
            System.out.println("copies " + distance + ": " + copies(3 * STEP + 3, distance));
        }
        isOver = true;
        disturber.join();
    }
}
