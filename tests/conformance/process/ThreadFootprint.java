// An idle thread takes two mappings and little memory.
import java.io.IOException;
import java.nio.file.*;
import java.util.concurrent.Phaser;

public class ThreadFootprint {
    static final int THREADS = 1000;

    static long[] measure() throws IOException {
        String resident = Files.readString(Path.of("/proc/self/statm")).split(" ")[1];
        return new long[] {Files.readAllLines(Path.of("/proc/self/maps")).size(), 4 * Long.parseLong(resident)};
    }

    static void startIdleThreads() {
        Phaser started = new Phaser(THREADS + 1);
        for (int i = 0; i < THREADS; i++) Thread.ofPlatform().daemon().start(() -> { started.arriveAndAwaitAdvance(); started.awaitAdvance(1); });
        started.arriveAndAwaitAdvance();
    }

    public static void main(String[] args) throws IOException {
        startIdleThreads();
        long[] before = measure();
        startIdleThreads();
        long[] after = measure();
        double mappings = (after[0] - before[0]) / (double) THREADS, kilobytes = (after[1] - before[1]) / (double) THREADS;
        System.err.println(mappings + " mappings and " + kilobytes + " kB each");
        System.out.println("two mappings: " + (mappings < 2.5) + ", under 50 kB: " + (kilobytes < 50));
    }
}
