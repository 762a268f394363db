// Handlers, finally, suppression and stack traces with line numbers. No invokedynamic.
import java.util.Arrays;

public class Exceptions {
    static void p(String label, Object... values) { System.out.println(label.concat(" ").concat(Arrays.toString(values))); }

    @SuppressWarnings("serial")
    static class Custom extends RuntimeException {
        Custom(String message) { this(message, null); }
        Custom(String message, Throwable cause) { super(message, cause); }
    }
    @SuppressWarnings("serial")
    static class Silent extends Exception { Silent() { super("silent", null, false, false); } }
    static class Fragile {
        int field = 1
            / zero;
    }
    static class Resource implements AutoCloseable {
        final String name;
        Resource(String name) { this.name = name; }
        @Override public void close() { throw new Custom(name); }
    }
    interface Task<T> { default T twice() { return once(); } T once(); }
    static int zero;
    static final Object LOCK = new Object();

    @SuppressWarnings("finally")
    static long overridden() { try { throw new Error(); } finally { return 7L; } }
    static double saved() { double d = 1.5; try { return d; } finally { d = 2.5; } }
    static Throwable made() { return new Custom("made here, thrown elsewhere"); }
    static synchronized void locked() { synchronized (LOCK) { throw new Custom("locked"); } }
    static void deep(int n) { if (n == 0) throw new Custom("deep"); deep(n - 1); }

    static String nested(int mode) {
        StringBuilder log = new StringBuilder();
        for (int i = 0; i < 2; i++) {
            try {
                try {
                    if (mode == 0) continue;
                    if (mode == 1) break;
                    if (mode == 2) throw new Custom("a");
                    if (mode == 3) throw new AssertionError();
                    if (mode == 4) throw null;
                    log.append("body ");
                } catch (Custom e) {
                    log.append("inner ");
                    throw new Custom("not caught by the same handler");
                } finally { log.append("f1 "); }
            } catch (Custom | Error e) { log.append(e.getClass().getSimpleName());
            } catch (Exception e) { log.append("other:").append(e.getClass().getSimpleName());
            } finally { log.append(" f2;"); }
        }
        return log.toString();
    }

    @SuppressWarnings("try")
    public static void main(String[] args) {
        p("finally", overridden(), saved());
        for (int mode = 0; mode < 6; mode++) p("nested", mode, nested(mode));
        try { new Fragile(); } catch (ArithmeticException e) { e.printStackTrace(System.out); }
        Throwable made = made();
        try { throw made; } catch (Throwable e) { e.printStackTrace(System.out); }
        made.fillInStackTrace().printStackTrace(System.out);
        try (Resource a = new Resource("a"); Resource b = new Resource("b"); Resource c = null) {
            throw new Custom("body", made());
        } catch (Custom e) { e.printStackTrace(System.out); }
        try {
            new Task<String>() { @Override public String once() { throw new Custom("through a bridge"); } }.twice();
        } catch (Custom e) { e.printStackTrace(System.out); }
        try { locked(); } catch (Custom e) { p("monitors released", Thread.holdsLock(LOCK), Thread.holdsLock(Exceptions.class)); }
        try { throw new Silent(); } catch (Silent e) { e.addSuppressed(made); p("silent", e.getStackTrace().length, e.getSuppressed().length); }
        try { deep(100); } catch (Custom e) { p("depth", e.getStackTrace().length); }
        try { deep(2000); } catch (Custom e) { p("depth is capped", e.getStackTrace().length); }
        try { System.arraycopy(null, 0, null, 0, 0); } catch (NullPointerException e) {
            StackTraceElement top = e.getStackTrace()[0];
            p("native frame", top, top.isNativeMethod(), top.getLineNumber(), top.getModuleName(), top.getClassLoaderName(), e.getStackTrace()[1].getClassLoaderName());
        }
        try { Integer.parseInt("x"); } catch (NumberFormatException e) { e.printStackTrace(System.out); }
        p("current", (Object[]) Thread.currentThread().getStackTrace());
        try { throw new Custom("uncaught: exit status 1"); } finally { p("last finally"); }
    }
}
