# Threads that C has started, through JNI and through upcalls, and structures by value in both directions.
cat > Nat.java <<'J'
import module java.base;
import static java.lang.foreign.ValueLayout.*;
public class Nat {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    static final Object LOCK = new Object();
    static Thread last;
    static native void attach(ThreadGroup group, Object lock); static native int detachHere(); static native void linger(); static native int callBack(Runnable action);
    static void hello() { last = Thread.currentThread(); p("  attached", last.getName(), last.getThreadGroup().getName(), last.isDaemon(), last.getState(), Thread.getAllStackTraces().containsKey(last)); }
    static int forever(int n) { return forever(n + 1) + 1; }
    static void overflow() { try { forever(0); } catch (StackOverflowError e) { p("  overflow on a small stack"); } }
    static void fail() { Thread.currentThread().setUncaughtExceptionHandler((t, e) -> p("  pending at detach", e)); throw new IllegalStateException(); }
    static void late() throws Exception { Thread.sleep(300); p("the VM waits for an attached thread"); }
    static MemorySegment same(MemorySegment value) { System.gc(); return value; }
    static void visit() { last = Thread.currentThread(); }
    static MemorySegment upcall(String name, FunctionDescriptor f) throws Exception { return Linker.nativeLinker().upcallStub(MethodHandles.lookup().findStatic(Nat.class, name, f.toMethodType()), f, Arena.global()); }
    static MethodHandle c(String name, FunctionDescriptor f, Linker.Option... options) { return Linker.nativeLinker().downcallHandle(SymbolLookup.loaderLookup().findOrThrow(name), f, options); }
    static void struct(String name, MemoryLayout... members) throws Throwable {
        StructLayout layout = MemoryLayout.structLayout(members);
        MemorySegment value = Arena.global().allocate(layout);
        for (int i = 0; i < layout.byteSize(); i++) value.set(JAVA_BYTE, i, (byte) (i + 48));
        Object result = c(name, FunctionDescriptor.of(layout, ADDRESS, layout)).invoke(Arena.global(), upcall("same", FunctionDescriptor.of(layout, layout)), value);
        p(name, HexFormat.of().formatHex(((MemorySegment) result).toArray(JAVA_BYTE)));
    }
    public static void main(String[] args) throws Throwable {
        System.loadLibrary("nat");
        attach(new ThreadGroup("own"), LOCK);
        synchronized (LOCK) { p("detached", last.getState(), detachHere()); }
        Thread.startVirtualThread(() -> p("pinned under native code", callBack(() -> { synchronized (LOCK) { try { LOCK.wait(2); Thread.sleep(2); } catch (InterruptedException e) { } } }))).join();
        struct("floats", JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT);
        struct("doubles", JAVA_DOUBLE, JAVA_DOUBLE);
        struct("mixed", JAVA_DOUBLE, JAVA_LONG);
        struct("longs", JAVA_LONG, JAVA_LONG);
        struct("bytes", JAVA_BYTE, JAVA_BYTE, JAVA_BYTE);
        struct("large", JAVA_LONG, JAVA_DOUBLE, JAVA_LONG, JAVA_LONG);
        int[] ints = {1, 2, 3}, errno = {0};
        c("critical", FunctionDescriptor.ofVoid(ADDRESS), Linker.Option.critical(true), Linker.Option.captureCallState("errno")).invoke(MemorySegment.ofArray(errno), MemorySegment.ofArray(ints).asSlice(4));
        p("critical", ints, errno);
        c("on_threads", FunctionDescriptor.ofVoid(ADDRESS)).invoke(upcall("visit", FunctionDescriptor.ofVoid()));
        p("an upcall's thread ends with the native one", last.isDaemon(), last.getState());
        linger();
    }
}
J
cat > nat.c <<'C'
#include <errno.h>
#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#define J(f, ...) (*env)->f(env __VA_OPT__(,) __VA_ARGS__)
#define CALL(name) J(CallStaticVoidMethod, nat, J(GetStaticMethodID, nat, name, "()V"))
static JavaVM *vm; static jclass nat; static jobject group, lock; static pthread_key_t key; static sem_t attached;
static void detach(void *unused) { (*vm)->DetachCurrentThread(vm); }
JNIEXPORT jint JNI_OnLoad(JavaVM *v, void *unused) {
  JNIEnv *env; vm = v; (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
  nat = J(NewGlobalRef, J(FindClass, "Nat")); pthread_key_create(&key, detach);
  return JNI_VERSION_21;
}
static void run(void *(*body)(void *), void *argument) {
  pthread_t t; pthread_attr_t a; pthread_attr_init(&a); pthread_attr_setstacksize(&a, 256 << 10);
  pthread_create(&t, &a, body, argument); pthread_join(t, NULL);
}
static void *worker(void *identity) {
  JNIEnv *env; (*vm)->AttachCurrentThread(vm, (void **)&env, identity); pthread_setspecific(key, env);
  CALL("hello"); CALL("overflow");
  for (int i = 0; i < 100000; i++) J(DeleteLocalRef, J(FindClass, "Nat"));
  J(MonitorEnter, lock); J(MonitorEnter, lock); CALL("fail");
  return NULL;
}
JNIEXPORT void Java_Nat_attach(JNIEnv *env, jclass c, jobject g, jobject l) {
  group = J(NewGlobalRef, g); lock = J(NewGlobalRef, l);
  run(worker, NULL); run(worker, &(JavaVMAttachArgs){JNI_VERSION_1_8, "named", group});
}
JNIEXPORT jint Java_Nat_detachHere(JNIEnv *env, jclass c) { return (*vm)->DetachCurrentThread(vm); }
JNIEXPORT jint Java_Nat_callBack(JNIEnv *env, jclass c, jobject action) {
  J(CallVoidMethod, action, J(GetMethodID, J(GetObjectClass, action), "run", "()V"));
  jclass thread = J(FindClass, "java/lang/Thread");
  return J(IsVirtualThread, J(CallStaticObjectMethod, thread, J(GetStaticMethodID, thread, "currentThread", "()Ljava/lang/Thread;")));
}
static void *lingerer(void *unused) { JNIEnv *env; (*vm)->AttachCurrentThread(vm, (void **)&env, NULL); sem_post(&attached); CALL("late"); detach(NULL); return NULL; }
JNIEXPORT void Java_Nat_linger(JNIEnv *env, jclass c) { pthread_t t; sem_init(&attached, 0, 0); pthread_create(&t, NULL, lingerer, NULL); sem_wait(&attached); }
#define STRUCT(name, members) struct name { members; }; \
  struct name name(struct name (*f)(struct name), struct name v) { v.a += v.b; v = f(v); v.b += v.a; return v; }
STRUCT(floats, float a; float c; float b) STRUCT(doubles, double a; double b) STRUCT(mixed, double a; long b)
STRUCT(longs, long a; long b) STRUCT(bytes, char a; char c; char b) STRUCT(large, long a; double c; long d; long b)
void critical(int *ints) { ints[1] += ints[0]; errno = 7; }
static void *call_twice(void *f) { ((void (*)(void))f)(); ((void (*)(void))f)(); return NULL; }
void on_threads(void *f) { for (int i = 0; i < 50; i++) run(call_twice, f); }
C
gcc -shared -fPIC -O1 -pthread -I"$JDK/include" -I"$JDK/include/linux" nat.c -o libnat.so || exit 99
"$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 Nat.java || exit 99
"$JAVA" -Djava.library.path=. Nat
