# An agent wraps native methods, which it renames with a prefix. They are still found by name and by RegisterNatives.
tool() { "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" || exit 99; }
cat > Main.java <<'E'
import java.lang.instrument.*;
public class Main {
    public static void premain(String options, Instrumentation agent) {
        var transformer = new ClassFileTransformer() { };
        agent.addTransformer(transformer);
        agent.setNativeMethodPrefix(transformer, "wrapped_");
    }
    public static void main(String[] args) {
        System.load(args[0]);
        IO.println(named() + " " + registered());
        try { wrapped_lonely(); } catch (UnsatisfiedLinkError e) { IO.println("without a wrapper the prefix counts"); }
    }
    static int named() { return wrapped_named() + 10; }
    static int registered() { return wrapped_registered() + 20; }
    static native int wrapped_named();
    static native int wrapped_registered();
    static native int wrapped_lonely();
}
E
cat > natives.c <<'E'
#include <jni.h>
static jint two(JNIEnv *env, jclass class) { return 2; }
JNIEXPORT jint Java_Main_lonely(JNIEnv *env, jclass class) { return 3; }
JNIEXPORT jint Java_Main_named(JNIEnv *env, jclass class) {
    JNINativeMethod method = {"registered", "()I", two};
    return 1 + (*env)->RegisterNatives(env, class, &method, 1);
}
E
cc -shared -fPIC -I"$JDK/include" -I"$JDK/include/linux" -o libnatives.so natives.c || exit 99
tool javac Main.java
printf 'Premain-Class: Main\nCan-Set-Native-Method-Prefix: true\n' > manifest
tool jar -cfm agent.jar manifest *.class
"$JAVA" -javaagent:agent.jar --enable-native-access=ALL-UNNAMED Main "$PWD/libnatives.so"; echo "status $?"
