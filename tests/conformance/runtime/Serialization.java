// Object streams: constructors bypassed, final fields set, default serialVersionUIDs, records and lambdas.
import module java.base;

public class Serialization {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    interface Body { Object run() throws Throwable; }
    static void t(String label, Body b) { try { p(label, b.run()); } catch (Throwable e) { p(label, e.getClass()); } }
    static class Plain { int fromConstructor; Plain() { fromConstructor = 7; System.out.println("Plain()"); } }
    @SuppressWarnings("serial")
    static class Data extends Plain implements Serializable {
        static final long CHANGES_THE_UID = System.nanoTime();
        final boolean z; final byte b; final char c; final short s; final long l; final float f; final double d; final int[][] grid = {{1}, null};
        transient int skipped = 5;
        Data self = this;
        Data(int n) { z = true; b = (byte) n; c = (char) n; s = (short) n; l = n; f = n; d = n; fromConstructor = 99; System.out.println("Data()"); }
        private void readObject(ObjectInputStream in) throws Exception { in.defaultReadObject(); p("readObject", skipped); }
    }
    @SuppressWarnings("serial")
    static class NoInitializer extends Data { NoInitializer() { super(0); } protected synchronized void method() { } }
    record Range(int low, long high, List<String> names) implements Serializable { Range { System.out.println("Range()"); } }
    @SuppressWarnings("serial")
    static class Singleton implements Serializable { static final Singleton ONE = new Singleton(); Object readResolve() { return ONE; } }
    @SuppressWarnings("serial")
    public static class External implements Externalizable {
        String text = "unset";
        @Override public void writeExternal(ObjectOutput out) throws IOException { out.writeUTF("written"); }
        @Override public void readExternal(ObjectInput in) throws IOException { text += ">" + in.readUTF(); }
    }
    static class NeedsArgument { NeedsArgument(int i) { } }
    @SuppressWarnings("serial")
    static class Orphan extends NeedsArgument implements Serializable { Orphan() { super(1); } }

    static byte[] write(Object o) throws IOException { var bytes = new ByteArrayOutputStream(); try (var out = new ObjectOutputStream(bytes)) { out.writeObject(o); } return bytes.toByteArray(); }
    @SuppressWarnings("unchecked") static <T> T copy(T o) throws Exception { return (T) new ObjectInputStream(new ByteArrayInputStream(write(o))).readObject(); }

    public static void main(String[] args) throws Exception {
        for (Class<?> c : List.of(Data.class, NoInitializer.class, Singleton.class, External.class, Range.class, long[][].class, String[].class, ArrayList.class)) p("uid", ObjectStreamClass.lookup(c));
        Data original = new Data(-200), data = copy(original);
        p("fields", data.z, data.b, (int) data.c, data.s, data.l, data.f, data.d, data.grid, data.fromConstructor, data.self == data);
        p("bytes", HexFormat.of().formatHex(write(original)));
        t("record", () -> copy(new Range(1, 1L << 40, List.of("a"))));
        t("identity", () -> List.of(copy(Singleton.ONE) == Singleton.ONE, copy(TimeUnit.DAYS) == TimeUnit.DAYS, copy(int[].class) == int[].class, copy("s") == "s"));
        t("externalizable", () -> copy(new External()).text);
        t("library", () -> copy(new Object[] {new TreeMap<>(Map.of(1, 'a')), new ConcurrentHashMap<>(Map.of("k", 2.5)), EnumSet.of(Month.MAY), LocalDate.of(2024, 2, 29), new BigDecimal("1.50"), new AtomicLong(3)}));
        long captured = 1L << 33;
        t("lambda", () -> copy((LongUnaryOperator & Serializable) x -> x + captured).applyAsLong(1));
        t("comparator", () -> copy(Map.Entry.<String, Integer>comparingByValue()).compare(Map.entry("a", 2), Map.entry("b", 1)));
        t("exception", () -> copy(new IOException("kept")).getStackTrace());
        t("not serializable", () -> copy(List.of(new Object())));
        t("no usable constructor", () -> copy(new Orphan()));
        t("truncated", () -> new ObjectInputStream(new ByteArrayInputStream(write(new long[9]), 0, 40)).readObject());
    }
}
