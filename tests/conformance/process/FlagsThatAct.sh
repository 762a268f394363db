# Flags that a program can observe, or that say what to do after a crash.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
cat > Observe.java <<'E'
import java.lang.ref.WeakReference;
import java.net.*;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Contended;
public class Observe {
    public static class Loaded {}
    @Contended("hot") int first, second;
    int plain;
    static int at(int[] array) { return array[0]; }
    static boolean losesTraces() {
        for (int i = 0; i < 300_000; i++) {
            try { at(i % 2 == 0 ? null : new int[1]); } catch (NullPointerException e) { if (e.getStackTrace().length == 0) return true; }
        }
        return false;
    }
    static boolean unloads() throws Exception {
        URL[] here = {new java.io.File(".").toURI().toURL()};
        var loaded = new WeakReference<>(new URLClassLoader(here, null).loadClass("Observe$Loaded"));
        System.gc();
        return loaded.refersTo(null);
    }
    static long offset(String field) { return Unsafe.getUnsafe().objectFieldOffset(Observe.class, field); }
    public static void main(String[] args) throws Exception {
        System.out.println(args[0] + " " + switch (args[0]) {
            case "traced" -> new Error().getStackTrace().length > 0;
            case "hidden" -> ((java.util.function.IntSupplier) () -> new Error().getStackTrace().length).getAsInt();
            case "fast" -> losesTraces();
            case "hash" -> new Object().hashCode();
            case "unloads" -> unloads();
            case "padded" -> Math.abs(offset("first") - offset("plain")) / 64 + " " + Math.abs(offset("first") - offset("second"));
            case "reserved" -> ModuleLayer.boot().findModule("java.sql").isPresent();
            default -> Unsafe.getUnsafe().getInt(1L << 62);
        });
    }
}
E
exports=(--add-exports=java.base/jdk.internal.{misc,vm.annotation}=ALL-UNNAMED)
javac "${exports[@]}" Observe.java
run() { "$JAVA" -XX:+Unlock{Diagnostic,Experimental}VMOptions "${exports[@]}" -cp . "$@"; }
run -XX:-StackTraceInThrowable Observe traced
run Observe hidden; run -XX:+ShowHiddenFrames Observe hidden
run -Xbatch -XX:-OmitStackTraceInFastThrow Observe fast; run -Xbatch -XX:+OmitStackTraceInFastThrow Observe fast
run -XX:hashCode=2 Observe hash
run Observe unloads; run -Xnoclassgc Observe unloads
run -XX:-RestrictContended Observe padded; run -XX:-RestrictContended -XX:ContendedPaddingWidth=256 Observe padded
run -Djdk.module.limitmods=java.base Observe reserved | tail -1
run -XX:+PrintCommandLineFlags -Xmx64m -XX:NewRatio=3 -version | grep -oE -- '-XX:(MaxHeapSize|NewRatio)=[0-9]+'
run -XX:-CreateCoredumpOnCrash -XX:+ErrorFileToStderr '-XX:OnError=touch ran' Observe crash > out 2> err
echo "status $?, files: $(ls ran hs_err* 2> /dev/null), report on stderr: $(grep -c 'T H R E A D' err)"
