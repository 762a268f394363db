// java: --enable-native-access=ALL-UNNAMED
// The Foreign Function and Memory API against the C library: downcalls, upcalls, structs, varargs, errno, arenas.
import module java.base;
import static java.lang.foreign.ValueLayout.*;

public class Foreign {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    interface Body { Object run() throws Throwable; }
    static void t(String label, Body b) { try { p(label, b.run()); } catch (Throwable e) { p(label, e.getClass()); } }
    static final Linker LINKER = Linker.nativeLinker();
    @SuppressWarnings("restricted")
    static MethodHandle c(String name, FunctionDescriptor f, Linker.Option... options) { return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), f, options); }
    static int calls;
    static int compare(MemorySegment a, MemorySegment b) { if (calls++ == 3) System.gc(); return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0)); }
    static double many(byte a, double b, long c, float d, short e, int f, long g, char h, boolean i, long j, MemorySegment pair) { p("  upcall", a, b, c, d, e, f, g, h, i, j, pair.get(JAVA_LONG, 0), pair.get(JAVA_DOUBLE, 8)); return b * d; }
    static MemorySegment started(MemorySegment argument) { p("  on a thread made by C", argument.address(), Thread.currentThread().isDaemon()); return MemorySegment.ofAddress(43); }
    @SuppressWarnings("restricted")
    static MemorySegment upcall(String name, FunctionDescriptor f, Arena arena) throws Exception { return LINKER.upcallStub(MethodHandles.lookup().findStatic(Foreign.class, name, f.toMethodType()), f, arena); }

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Throwable {
        MemorySegment escaped;
        try (Arena arena = Arena.ofConfined()) {
            FunctionDescriptor strlen = FunctionDescriptor.of(JAVA_LONG, ADDRESS);
            p("strlen", (long) c("strlen", strlen).invokeExact(arena.allocateFrom("h\u00e9llo")), (long) c("strlen", strlen, Linker.Option.critical(true)).invokeExact(MemorySegment.ofArray(new byte[] {1, 2, 3, 0}).asSlice(1)));
            p("floating point", (double) c("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT)).invokeExact(1.5, -3), (float) c("fmaxf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT)).invokeExact(-1f, 2.5f));
            p("struct results", ((MemorySegment) c("ldiv", FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG)).invoke(arena, -(1L << 40), 7L)).toArray(JAVA_LONG),
                ((MemorySegment) c("div", FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_INT, JAVA_INT), JAVA_INT, JAVA_INT)).invoke(arena, 17, -5)).toArray(JAVA_INT));
            MemorySegment text = arena.allocate(100);
            p("varargs", c("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_DOUBLE, JAVA_INT), Linker.Option.firstVariadicArg(3))
                .invoke(text, 100L, arena.allocateFrom("%d %.2f %s %ld %c %g %x"), -1, 2.5, arena.allocateFrom("s"), 1L << 40, 65, 1e-9, 255), text.getString(0));
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            p("errno", c("chdir", FunctionDescriptor.of(JAVA_INT, ADDRESS), Linker.Option.captureCallState("errno")).invoke(state, arena.allocateFrom("absent")), state.get(JAVA_INT, 0));
            MemorySegment ints = escaped = arena.allocateFrom(JAVA_INT, 5, -3, 9, 0, Integer.MIN_VALUE, 7, 7);
            c("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS)).invokeExact(ints, 7L, 4L, upcall("compare", FunctionDescriptor.of(JAVA_INT, ADDRESS.withTargetLayout(JAVA_INT), ADDRESS.withTargetLayout(JAVA_INT)), arena));
            p("qsort", ints.toArray(JAVA_INT));
            StructLayout pair = MemoryLayout.structLayout(JAVA_LONG.withName("n"), JAVA_DOUBLE.withName("x"));
            MemorySegment value = arena.allocate(pair);
            value.set(JAVA_LONG, 0, -11);
            pair.varHandle(MemoryLayout.PathElement.groupElement("x")).set(value, 0L, 12.5);
            FunctionDescriptor many = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_BYTE, JAVA_DOUBLE, JAVA_LONG, JAVA_FLOAT, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_CHAR, JAVA_BOOLEAN, JAVA_LONG, pair);
            p("round trip", LINKER.downcallHandle(upcall("many", many, arena), many).invoke((byte) -1, 2.5, 3L, 4f, (short) -5, 6, 7L, '\u20ac', true, 10L, value));
            MemorySegment slot = arena.allocate(JAVA_LONG);
            Object created = c("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS)).invoke(slot, MemorySegment.NULL, upcall("started", FunctionDescriptor.of(ADDRESS, ADDRESS), arena), MemorySegment.ofAddress(42));
            p("pthread", created, c("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(slot.get(JAVA_LONG, 0), slot), slot.get(JAVA_LONG, 0));
            t("bounds", () -> ints.getAtIndex(JAVA_INT, 7));
            t("alignment", () -> ints.get(JAVA_INT, 1));
            t("heap segment in a downcall", () -> c("strlen", strlen).invoke(MemorySegment.ofArray(new byte[1])));
            Thread.ofPlatform().start(() -> t("wrong thread", () -> ints.get(JAVA_INT, 0))).join();
        }
        t("after close", () -> escaped.get(JAVA_INT, 0));
        Arena shared = Arena.ofShared();
        MemorySegment segment = shared.allocate(1 << 20);
        CountDownLatch reading = new CountDownLatch(1);
        Thread reader = Thread.ofPlatform().start(() -> t("closed under a reader", () -> { for (long sum = 0, i = 0; ; i++) { sum += segment.get(JAVA_BYTE, i & 0xfffff); if (i == 20_000) reading.countDown(); if (sum != 0) return sum; } }));
        reading.await();
        shared.close();
        reader.join();
    }
}
