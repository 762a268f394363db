// Method selection, field hiding and subtype checks. No invokedynamic.
import java.util.Arrays;

public class Dispatch {
    static void p(String label, Object... values) { System.out.println(label.concat(" ").concat(Arrays.toString(values))); }

    interface Top { default String m() { return "Top"; } default String viaPrivate() { return secret(); } private String secret() { return "Top.secret"; } static String s() { return "Top.s"; } }
    interface Left extends Top { @Override default String m() { return "Left>".concat(Top.super.m()); } }
    interface Right extends Top { }
    interface Again extends Top { @Override String m(); @Override String toString(); }
    interface Unrelated { default String m() { return "Unrelated"; } }
    static class Diamond implements Right, Left { public String secret() { return "wrong"; } }
    static class OnlyTop implements Top { }
    static class MoreSpecificLater extends OnlyTop implements Left { }
    static class LessSpecificLater extends Diamond implements Top { @Override public String m() { return "super>".concat(super.m()); } }
    static class Concrete { public String m() { return "Concrete"; } }
    static class ClassWins extends Concrete implements Left, Again { @Override public String toString() { return "ClassWins"; } }
    static class Both implements Right, Unrelated { @Override public String m() { return Right.super.m().concat(Unrelated.super.m()); } }
    abstract static class Miranda implements Again { String call() { return m(); } }
    static class Filled extends Miranda { @Override public String m() { return "Filled"; } }

    static class A implements Cloneable {
        byte tag = 1; long wide = -1; String name = "A";
        private String own() { return "A.own"; }
        static String hidden() { return "A.hidden"; }
        Object covariant() { return "A.covariant"; }
        String all() { return String.join(",", own(), hidden(), (String) covariant(), name); }
        A copy() throws CloneNotSupportedException { return (A) clone(); }
    }
    static class B extends A {
        short tag = 2; double wide = 2.5; String name = "B";
        String own() { return "B.own"; }
        static String hidden() { return "B.hidden"; }
        @Override String covariant() { return "B>".concat((String) super.covariant()); }
    }
    static class C extends B { } static class D extends C { } static class E extends D { } static class F extends E { }
    static class G extends F { } static class H extends G { } static class I extends H implements Right { } static class J extends I { }
    static class K extends J { boolean flag = true; @Override String covariant() { return "K>".concat(super.covariant()); } }
    static class Sibling extends I { }
    /** The superclass's elementData(int) is package-private in java.util, so this one overrides nothing. */
    @SuppressWarnings("serial")
    static class Outsider extends java.util.ArrayList<String> { Object elementData(int index) { return "wrong"; } }
    class Inner { class Innermost { String peek() { return secret; } } }
    private final String secret = new String("outer field");
    @Override protected Object clone() throws CloneNotSupportedException { return super.clone(); }

    @SuppressWarnings({"static", "unchecked"})
    public static void main(String[] args) throws Exception {
        for (Top t : new Top[] {new Diamond(), new OnlyTop(), new MoreSpecificLater(), new LessSpecificLater(), new ClassWins(), new Both(), new Filled(), new K()})
            p(t.getClass().getName(), t.m(), t.viaPrivate(), t instanceof Left, t instanceof Right, t instanceof Again, t instanceof Unrelated, t.equals(t));
        Again again = new ClassWins();
        p("special", new Filled().call(), new Diamond().m(), new MoreSpecificLater().m(), Top.s(), again.toString(), ((Unrelated) new Both()).m());
        for (A a : new A[] {new A(), new B(), new H(), new J(), new K(), new Sibling()})
            p(a.getClass().getSimpleName(), a.all(), a instanceof B, a instanceof H, a instanceof I, a instanceof J, a instanceof K, a instanceof Sibling, a instanceof Top);
        K k = new K(), twin = (K) k.copy();
        k.tag = 9;
        p("hidden fields, cloned", twin.tag, ((A) twin).tag, twin.wide, ((A) twin).wide, twin.name, ((A) twin).name, twin.flag, twin == k, k.tag);
        A none = null;
        p("static through null", none.hidden(), none instanceof A);
        try { none.own(); } catch (NullPointerException e) { p("private through null throws"); }
        try { p("cast", (K) (A) new Sibling()); } catch (ClassCastException e) { p("deep cast fails"); }
        try { p("cast", (Left) (Object) k); } catch (ClassCastException e) { p("interface cast fails"); }
        try { new Dispatch().clone(); } catch (CloneNotSupportedException e) { p("clone", e); }
        Outsider list = new Outsider();
        list.add("element");
        p("package-private", list.get(0), new Dispatch().new Inner().new Innermost().peek());
        @SuppressWarnings("rawtypes")
        Comparable raw = "text";
        try { raw.compareTo(1); } catch (ClassCastException e) { p("bridge casts its argument"); }
    }
}
