// Memory that goes away under a running thread: shared arenas that are closed, and mapped files that are cut short.
import module java.base;
import static java.lang.foreign.ValueLayout.*;

public class VanishingMemory {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    /** Large enough for the C library to give it back to the system, so that a late access faults. */
    static final int SIZE = 40 << 20;
    static long sink;
    static void read(MemorySegment memory) { long sum = 0; for (int i = 0; i < SIZE; i += 4096) sum += memory.get(JAVA_INT, i); sink += sum; }
    static void write(MemorySegment memory) { for (long i = 0; i < SIZE; i += 4096) memory.set(JAVA_LONG, i, i); }
    static void copy(MemorySegment memory) { MemorySegment.copy(memory, 0, memory, SIZE / 2, 1 << 16); }
    static void compare(MemorySegment memory) { sink += memory.asSlice(0, 1 << 16).mismatch(memory.asSlice(SIZE / 2, 1 << 16)); }
    static void viaBuffer(MemorySegment memory) { ByteBuffer buffer = memory.asByteBuffer(); for (int i = 0; i < SIZE; i += 4096) sink += buffer.get(i); }
    static int sum(ByteBuffer buffer) { int sum = 0; for (int i = 0; i < buffer.limit(); i += 512) sum += buffer.get(i); return sum; }
    /** The error may come some time after the access, so this keeps trying. */
    static String fault(Runnable access) { try { for (;;) { access.run(); Thread.yield(); } } catch (InternalError e) { return e.getClass().getName(); } }

    public static void main(String[] args) throws Exception {
        List<Consumer<MemorySegment>> accesses = List.of(VanishingMemory::read, VanishingMemory::write, VanishingMemory::copy, VanishingMemory::compare, VanishingMemory::viaBuffer);
        Map<String, Integer> endings = new ConcurrentSkipListMap<>();
        for (int round = 0; round < 20; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment memory = arena.allocate(SIZE);
            Consumer<MemorySegment> access = accesses.get(round % accesses.size());
            CountDownLatch started = new CountDownLatch(2);
            Runnable loop = () -> { try { for (int i = 0; ; i++) { access.accept(memory); if (i == 3) started.countDown(); } } catch (RuntimeException e) { endings.merge(e.getClass().getName(), 1, Integer::sum); } };
            List<Thread> threads = List.of(Thread.ofPlatform().start(loop), Thread.ofVirtual().start(loop));
            started.await();
            arena.close();
            for (Thread thread : threads) thread.join();
        }
        p("closed", endings);

        try (FileChannel file = FileChannel.open(Path.of("mapped"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 14);
            ByteBuffer zeros = ByteBuffer.allocate(200), start = buffer.slice(0, 200);
            for (int i = 0; i < 20_000; i++) sink += sum(buffer) + start.mismatch(zeros);
            Thread.sleep(200);
            file.truncate(0);
            p("cut short", fault(() -> sink += sum(buffer)), fault(() -> buffer.putLong(8, 1)), fault(() -> buffer.get(0, new byte[1000])), fault(() -> sink += start.mismatch(zeros)));
        }
    }
}
