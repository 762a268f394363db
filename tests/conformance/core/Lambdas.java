// invokedynamic as javac uses it: lambdas, method references and string concatenation.
import module java.base;

public class Lambdas {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    interface Wide { double apply(long a, float b, byte c, double d); }
    interface Marker { }
    interface General { Object get(); }
    interface Specific { String get(); }
    interface Bridged extends General, Specific { }
    interface Greeter { String name(); default Supplier<String> greeting() { return () -> "hello " + name(); } }
    static class Base { String who() { return "base"; } }
    static class Sub extends Base {
        private int count;
        @Override String who() { return "sub"; }
        List<Supplier<Object>> all() { return List.of(this::who, super::who, () -> ++count, () -> getClass().getSimpleName()); }
    }
    static long twice(long x) { return 2 * x; }
    static String join(String... parts) { return String.join("/", parts); }
    static Runnable stateless() { return () -> { }; }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) {
        byte b = -1; short s = -2; char c = '\u20ac'; int i = Integer.MIN_VALUE; long l = Long.MIN_VALUE; float f = 0.1f; double d = -0.0; boolean z = true; Object o = null;
        Supplier<String> captures = () -> "" + b + s + c + i + l + f + d + z + o;
        p("captures", captures.get(), ((Wide) (w, x, y, v) -> w + x * y - v + f).apply(1L << 40, 0.5f, b, 3));
        p("receivers", new Sub().all().stream().map(Supplier::get).toList(), ((Function<Base, String>) Base::who).apply(new Sub()), ((Greeter) () -> "you").greeting().get());
        p("adaptation", ((Function<Integer, Object>) Lambdas::twice).apply(21), ((IntToDoubleFunction) Lambdas::twice).applyAsDouble(4), ((ToLongFunction<Character>) Character::charValue).applyAsLong('a'), ((BinaryOperator<String>) Lambdas::join).apply("a", "b"));
        p("constructors", ((IntFunction<long[][]>) long[][]::new).apply(2), ((Function<String, StringBuilder>) StringBuilder::new).apply("sb"), ((UnaryOperator<int[]>) int[]::clone).apply(new int[] {1}));
        Bridged bridged = () -> "bridged";
        Object marked = (Runnable & Marker & Serializable) () -> { };
        p("altMetafactory", ((General) bridged).get(), ((Specific) bridged).get(), marked instanceof Marker, marked instanceof Serializable, stateless() instanceof Serializable);
        p("class", stateless() == stateless(), marked.getClass().isHidden(), marked.getClass().isSynthetic(), marked.getClass().getNestHost(), marked.getClass().getCanonicalName());
        Function<Integer, Function<Integer, IntUnaryOperator>> curried = x -> y -> w -> x * 100 + y * 10 + w;
        IntUnaryOperator[] fib = {null};
        fib[0] = n -> n < 2 ? n : fib[0].applyAsInt(n - 1) + fib[0].applyAsInt(n - 2);
        p("higher order", curried.apply(1).apply(2).andThen(fib[0].compose(n -> n - 100)).applyAsInt(0));
        try { Supplier<String> bound = o::toString; p("bound null", "no exception"); } catch (NullPointerException e) { p("bound null throws at creation"); }
        try { ((Function<Long, Long>) Lambdas::twice).apply(null); } catch (NullPointerException e) { p("unboxing null throws"); }
        try { ((Function) (Function<String, Integer>) String::length).apply(1); } catch (ClassCastException e) { p("erased argument is checked"); }
        try { ((Runnable) () -> { throw new IllegalStateException("no proxy frame"); }).run(); } catch (IllegalStateException e) { e.printStackTrace(System.out); }
        Object nullText = new Object() { @Override public String toString() { return null; } };
        p("concat", "\1" + i + "\2" + c, b + s + "" + b + s, (char) (c + 1) + "" + (c + 1), "x" + nullText + o, f + "|" + (double) f);
        p("long concat", "" + l + d + l + d + l + d + l + d + l + d + l + d + c + z + l + d + l + d + l + d + l + d + l + d + l + d + b);
        String grown = null;
        for (int k = 0; k < 3; k++) grown += k + "\u00e9";
        p("compound", grown);
    }
}
