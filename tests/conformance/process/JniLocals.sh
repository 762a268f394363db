# Millions of local references, frames that hand one on, and JNI in a library's destructor. Needs gcc.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
cc() { gcc -O1 -shared -fPIC -pthread -I"$JDK/include" -I"$JDK/include/linux" "$@" || exit 99; }
run() { "$JAVA" --enable-native-access=ALL-UNNAMED -Djava.library.path=. -cp . "$@"; }
cat > Locals.java <<'E'
@SuppressWarnings("restricted")
public class Locals {
    static native boolean holdMany(Object object, int count);
    static native boolean reuseAcrossFrames(Object object, int rounds);
    static native String decode(byte[] bytes);
    public static void main(String[] args) {
        System.loadLibrary("locals");
        System.out.println("many are kept: " + holdMany(new Object(), 6_000_000));
        System.out.println("few places are used: " + reuseAcrossFrames(new Object(), 1_000_000));
        for (int[] text : new int[][] {{0xe9, 'a'}, {'a', 0xe2, 0x82}, {0xf0, 0x9f, 0x98, 0x80, '!'}, {0xe2, 0x82, 0xac, 0xff}}) {
            byte[] bytes = new byte[text.length + 1];
            for (int i = 0; i < text.length; i++) bytes[i] = (byte) text[i];
            System.out.println(decode(bytes).chars().boxed().toList());
        }
    }
}
E
cat > locals.c <<'E'
#include <jni.h>
#include <stdio.h>
#include <sys/resource.h>
static JavaVM *vm;
static jobject kept;
static long peak(void) { struct rusage usage; getrusage(RUSAGE_SELF, &usage); return usage.ru_maxrss; }
JNIEXPORT jboolean JNICALL Java_Locals_holdMany(JNIEnv *env, jclass class, jobject object, jint count) {
    jobject first = (*env)->NewLocalRef(env, object), last = 0;
    while (count--) last = (*env)->NewLocalRef(env, object);
    jclass system = (*env)->FindClass(env, "java/lang/System");
    (*env)->CallStaticVoidMethod(env, system, (*env)->GetStaticMethodID(env, system, "gc", "()V"));
    (*env)->GetJavaVM(env, &vm);
    kept = (*env)->NewGlobalRef(env, object);
    return (*env)->IsSameObject(env, first, last) && (*env)->IsSameObject(env, first, object);
}
JNIEXPORT jboolean JNICALL Java_Locals_reuseAcrossFrames(JNIEnv *env, jclass class, jobject object, jint rounds) {
    jobject held = (*env)->NewLocalRef(env, object);
    long before = peak();
    for (long round = 0; round < 20L * rounds; round++) {
        (*env)->PushLocalFrame(env, 4);
        jobject next = (*env)->NewLocalRef(env, held);
        (*env)->DeleteLocalRef(env, held);
        held = (*env)->PopLocalFrame(env, next);
    }
    return (*env)->IsSameObject(env, held, object) && peak() - before < 20000;
}
JNIEXPORT jstring JNICALL Java_Locals_decode(JNIEnv *env, jclass class, jbyteArray bytes) {
    jbyte text[8];
    (*env)->GetByteArrayRegion(env, bytes, 0, (*env)->GetArrayLength(env, bytes), text);
    return (*env)->NewStringUTF(env, (char *)text);
}
__attribute__((destructor)) static void clean_up(void) {
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK) (*env)->DeleteGlobalRef(env, kept);
    puts("the destructor has ended");
}
E
javac Locals.java; cc -o liblocals.so locals.c
run Locals
