# -Xcheck:jni warns of what is harmless, and ends the process over what is not. Clean code gets no report. Needs gcc.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
cc() { gcc -O1 -shared -fPIC -pthread -I"$JDK/include" -I"$JDK/include/linux" "$@" || exit 99; }
run() { "$JAVA" --enable-native-access=ALL-UNNAMED -Djava.library.path=. -cp . "$@"; }
cat > Checked.java <<'E'
@SuppressWarnings("restricted")
public class Checked {
    int number;
    static native void commit(int mistake, Checked object);
    void nothing() {}
    public static void main(String[] args) throws Exception {
        System.loadLibrary("checked");
        new ProcessBuilder("true").start().waitFor();
        commit(Integer.parseInt(args[0]), new Checked());
    }
}
E
cat > checked.c <<'E'
#include <jni.h>
JNIEXPORT void JNICALL Java_Checked_commit(JNIEnv *env, jclass class, jint mistake, jobject object) {
    switch (mistake) {
    case 1: (*env)->FindClass(env, "Absent"); (*env)->GetObjectClass(env, object); (*env)->ExceptionClear(env); break;
    case 2: (*env)->FindClass(env, "Ljava/lang/String;"); break;
    case 3: (*env)->DeleteLocalRef(env, object); (*env)->GetObjectClass(env, object); break;
    case 4: (*env)->CallVoidMethod(env, class, (*env)->GetMethodID(env, class, "nothing", "()V")); break;
    case 5: (*env)->GetLongField(env, object, (*env)->GetFieldID(env, class, "number", "I")); break;
    case 6: (*env)->DeleteGlobalRef(env, object); break;
    case 7: (*env)->GetMethodID(env, object, "toString", "()Ljava/lang/String;"); break;
    case 8: (*env)->CallVoidMethod(env, object, (*env)->GetMethodID(env, class, "nothing", "()V")); (*env)->GetObjectClass(env, object); break;
    case 9: (*env)->FindClass(env, "\377"); break;
    }
}
E
javac Checked.java; cc -o libchecked.so checked.c
for mistake in 0 1 2 3 4 5 6 7 8 9; do
    run -Xcheck:jni -XX:-CreateCoredumpOnCrash Checked $mistake > out 2>&1
    echo "mistake $mistake: status $?, $(grep -oE -m1 '(WARNING|FATAL ERROR) in native method' out || echo no report)"
done
