# Native methods that are called often get their arguments, results and exceptions right, while objects move. Needs gcc.
javac() { "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@" || exit 99; }
cc() { gcc -O1 -shared -fPIC -I"$JDK/include" -I"$JDK/include/linux" "$@" || exit 99; }
run() { "$JAVA" --enable-native-access=ALL-UNNAMED -Djava.library.path=. -cp . "$@"; }
cat > Often.java <<'E'
import java.lang.ref.WeakReference;

@SuppressWarnings("restricted")
public class Often {
    static native double mix(int a, double b, long c, float d, byte e, char f, short g, boolean h, int i, double j, double k,
            double l, double m, double n, double o, float p, float q, long r);
    native Object pick(int which, Object a, Object b, Object c, Object d, Object e, Object f, Object g);
    static native Object afterNap(Object object);
    static native Class<?> holder();
    static native boolean flag(long bits);
    static native byte low(long bits);
    static native char unsigned(long bits);
    static native short signed(long bits);
    static native float half(float value);
    static native Object fail(int round);
    static native int descend(int depth, String text);
    static native Object copy(Object object);
    static native int version();
    static native void rebind(int version);
    static native int detach();
    synchronized native Object count(int round, Object token);
    static synchronized native double countInClass();

    static int step(int depth, String text) {
        if (depth == 0) System.gc();
        return depth == 0 ? 0 : descend(depth - 1, text + "x");
    }

    void countOften() {
        for (int i = 0; i < 100_000; i++) {
            try {
                if (count(i, this) != this) System.out.println("wrong token");
            } catch (IllegalStateException e) {
                if (Thread.holdsLock(this)) System.out.println("still locked");
            }
            countInClass();
            if (i % 10 == 0) {
                synchronized (Often.class) {
                    synchronized (this) {
                        countInClass();
                    }
                }
            }
        }
    }

    static volatile boolean isDone;

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("often");
        Thread collector = Thread.ofPlatform().start(() -> {
            while (!isDone) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
            }
        });
        Often self = new Often();
        Thread rival = Thread.ofPlatform().start(self::countOften);
        self.countOften();
        rival.join();
        System.out.println(self.count(-1, null) + " " + countInClass() + " " + Thread.holdsLock(self) + " " + Thread.holdsLock(Often.class));
        long sum = 0, wrong = 0, caught = 0;
        for (int i = 0; i < 30_000; i++) {
            sum += (long) mix(i, 2, 3, 4, (byte) -5, '\uffff', (short) -7, true, 9, 10, 11, 12, 13, 14, 15, 16, 17, 1L << 40);
            Object[] all = {self, new int[1], null, "c", new Object(), null, i, new long[2]};
            if (self.pick(i & 7, all[1], all[2], all[3], all[4], all[5], all[6], all[7]) != all[i & 7]) wrong++;
            if (i % 100 == 0 && afterNap(all) != all || holder() != Often.class || copy(all) != all) wrong++;
            long bits = i * 0x0101_0101_0101L;
            if (flag(bits) != ((byte) bits != 0) || low(bits) != (byte) bits || half(i) != i / 2f) wrong++;
            if (unsigned(bits) != (char) bits || signed(bits) != (short) bits) wrong++;
            try {
                if (fail(i) != null) wrong++;
            } catch (IllegalStateException e) {
                caught += e.getStackTrace()[0].getMethodName().length();
            }
            if (i % 3000 == 0) sum += descend(20, "") + detach();
        }
        isDone = true;
        collector.join();
        System.out.println(sum + " " + wrong + " " + caught);

        Object object = new Object();
        WeakReference<Object> weak = new WeakReference<>(copy(object));
        object = null;
        System.gc();
        System.out.println("released: " + (weak.get() == null));

        for (int version : new int[] {2, 0, 2}) {
            System.out.print(version() + version() + version() + " ");
            rebind(version);
        }
        System.out.println(version());
    }
}
E
cat > often.c <<'E'
#include <jni.h>
#include <unistd.h>
JNIEXPORT jdouble Java_Often_mix(JNIEnv *env, jclass class, jint a, jdouble b, jlong c, jfloat d, jbyte e, jchar f, jshort g,
                                 jboolean h, jint i, jdouble j, jdouble k, jdouble l, jdouble m, jdouble n, jdouble o, jfloat p,
                                 jfloat q, jlong r) {
    double all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r}, sum = 0;
    for (int index = 0; index < 18; index++) sum += (index + 1) * all[index];
    return sum;
}
JNIEXPORT jobject Java_Often_pick(JNIEnv *env, jobject self, jint which, jobject a, jobject b, jobject c, jobject d, jobject e,
                                  jobject f, jobject g) {
    jobject all[] = {self, a, b, c, d, e, f, g};
    return b == NULL && e == NULL ? all[which] : a;
}
JNIEXPORT jobject Java_Often_afterNap(JNIEnv *env, jclass class, jobject object) {
    usleep(1000);
    return object;
}
JNIEXPORT jclass Java_Often_holder(JNIEnv *env, jclass class) { return class; }
/* These leave the rest of the register set, as C may. */
JNIEXPORT jlong Java_Often_flag(JNIEnv *env, jclass class, jlong bits) { return bits; }
JNIEXPORT jlong Java_Often_low(JNIEnv *env, jclass class, jlong bits) { return bits; }
JNIEXPORT jlong Java_Often_unsigned(JNIEnv *env, jclass class, jlong bits) { return bits; }
JNIEXPORT jlong Java_Often_signed(JNIEnv *env, jclass class, jlong bits) { return bits; }
JNIEXPORT jfloat Java_Often_half(JNIEnv *env, jclass class, jfloat value) { return (*env)->ExceptionCheck(env) ? 0 : value / 2; }
JNIEXPORT jobject Java_Often_fail(JNIEnv *env, jclass class, jint round) {
    if (round % 50 == 0) (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "no");
    return NULL;
}
JNIEXPORT jint Java_Often_descend(JNIEnv *env, jclass class, jint depth, jstring text) {
    jobject same = (*env)->NewLocalRef(env, text);
    jmethodID step = (*env)->GetStaticMethodID(env, class, "step", "(ILjava/lang/String;)I");
    jint below = (*env)->CallStaticIntMethod(env, class, step, depth, text);
    return below + (*env)->GetStringLength(env, text) + (*env)->GetStringLength(env, same);
}
JNIEXPORT jobject Java_Often_copy(JNIEnv *env, jclass class, jobject object) {
    return (*env)->NewLocalRef(env, (*env)->NewLocalRef(env, object));
}
JNIEXPORT jint Java_Often_version(JNIEnv *env, jclass class) { return 1; }
static jint second(JNIEnv *env, jclass class) { return 2; }
JNIEXPORT void Java_Often_rebind(JNIEnv *env, jclass class, jint version) {
    JNINativeMethod method = {"version", "()I", second};
    if (version == 2) (*env)->RegisterNatives(env, class, &method, 1);
    else (*env)->UnregisterNatives(env, class);
}
JNIEXPORT jobject Java_Often_count(JNIEnv *env, jobject self, jint round, jobject token) {
    static volatile int calls;
    int before = calls;
    if (round < 0) return (*env)->NewStringUTF(env, before == 200000 ? "all" : "lost");
    if (round % 5000 == 0) usleep(1000);
    calls = before + 1;
    if (round % 999 == 0) (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "no");
    return token;
}
JNIEXPORT jdouble Java_Often_countInClass(JNIEnv *env, jclass class) {
    static volatile double calls;
    return calls += 0.5;
}
JNIEXPORT jint Java_Often_detach(JNIEnv *env, jclass class) {
    JavaVM *vm;
    (*env)->GetJavaVM(env, &vm);
    return (*vm)->DetachCurrentThread(vm);
}
E
javac Often.java
cc often.c -o liboften.so
run Often
run -Xint Often
