// not with: -Xcomp
// In code that runs once, a variable keeps its object although nothing reads it again.
import java.lang.ref.WeakReference;
import java.util.logging.*;

public class ColdLocals {
    public static void main(String[] args) {
        Logger logger = Logger.getLogger("held.only.here");
        logger.setLevel(Level.FINE);
        Object object = new Object();
        var reference = new WeakReference<>(object);
        System.gc();
        System.out.println("level: " + Logger.getLogger("held.only.here").getLevel() + ", cleared: " + reference.refersTo(null));
        object = null;
        System.gc();
        System.out.println("after assigning null, cleared: " + reference.refersTo(null));
    }
}
