// A handle from unreflectSpecial runs the very method, whatever overrides it: cold, hot, and as a constant.
import java.lang.invoke.*;

public class UnreflectSpecial {
    interface Face { default String face() { return "Face"; } }

    static class Base implements Face {
        static final MethodHandle OWN = special(Base.class, "who"), INHERITED = special(Object.class, "toString"), DEFAULT = special(Face.class, "face");

        static MethodHandle special(Class<?> holder, String name) {
            try {
                return MethodHandles.lookup().unreflectSpecial(holder.getDeclaredMethod(name), Base.class);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        String who() { return "Base"; }
        @Override public int hashCode() { return 7; }
    }

    static class Derived extends Base {
        @Override String who() { return "Derived"; }
        @Override public String face() { return "Derived"; }
        @Override public String toString() { return "Derived"; }
    }

    static String all(Base receiver, MethodHandle variable) throws Throwable {
        return (String) Base.OWN.invokeExact(receiver) + " " + (String) Base.INHERITED.invokeExact(receiver) + " "
                + (String) Base.DEFAULT.invokeExact(receiver) + " " + (String) variable.invokeExact(receiver);
    }

    public static void main(String[] args) throws Throwable {
        var results = new java.util.TreeSet<String>();
        for (int i = 0; i < 200_000; i++) results.add(all(new Derived(), Base.OWN));
        System.out.println(results);
    }
}
