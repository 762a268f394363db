# A string without a constructor, a store of the wrong type, and an exit handler that asks for the VM. Needs gcc.
cat > Edges.java <<'X'
@SuppressWarnings("restricted")
public class Edges {
    static native boolean hasCharacters();
    static native void store(Object[] array, Object value);
    public static void main(String[] args) {
        System.loadLibrary("edges");
        System.out.println("characters of an unconstructed string: " + hasCharacters());
        try {
            store(new Integer[2][], "text");
        } catch (ArrayStoreException e) {
            System.out.println(e.getMessage());
        }
        if (args.length > 0) System.exit(0);
    }
}
X
cat > edges.c <<'X'
#include <jni.h>
#include <stdlib.h>
static JavaVM *vm;
static void at_exit(void) {
    void *env;
    printf("GetEnv at exit: %d\n", (*vm)->GetEnv(vm, &env, JNI_VERSION_1_8));
}
JNIEXPORT jint JNI_OnLoad(JavaVM *given, void *unused) { vm = given; atexit(at_exit); return JNI_VERSION_1_8; }
JNIEXPORT jboolean Java_Edges_hasCharacters(JNIEnv *env, jclass class) {
    jstring text = (*env)->AllocObject(env, (*env)->FindClass(env, "java/lang/String"));
    return (*env)->GetStringChars(env, text, NULL) || (*env)->GetStringUTFChars(env, text, NULL);
}
JNIEXPORT void Java_Edges_store(JNIEnv *env, jclass class, jobjectArray array, jobject value) {
    (*env)->SetObjectArrayElement(env, array, 1, value);
}
X
"$JDK/bin/javac" Edges.java && gcc -shared -fPIC -I"$JDK/include" -I"$JDK/include/linux" -o libedges.so edges.c || exit 99
for way in "" exit; do "$JAVA" --enable-native-access=ALL-UNNAMED -Djava.library.path=. -cp . Edges $way; done
