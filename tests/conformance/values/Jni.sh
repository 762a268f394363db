# Native code reads and writes flat fields and arrays, and may not store null where that is restricted.
cat > Main.java <<'E'
import jdk.internal.value.ValueClass;
import jdk.internal.vm.annotation.NullRestricted;
public class Main {
    value record Point(int x, int y) {}
    @NullRestricted Point strict = new Point(1, 2);
    Point nullable = new Point(3, 4);

    static native Object swapField(Main holder, String name, Object value);
    static native Object swapElement(Object[] array, Object value);
    static native boolean isSame(Object a, Object b);
    static native void lock(Object object);

    static void show(String label, java.util.function.Supplier<Object> action) {
        try { IO.println(label + ": " + action.get()); }
        catch (RuntimeException e) { IO.println(label + ": " + e.getClass().getSimpleName()); }
    }

    public static void main(String[] args) {
        System.load(args[0]);
        Main holder = new Main();
        Point other = new Point(5, 6);
        for (String name : new String[] {"strict", "nullable"}) {
            for (Point value : new Point[] {other, null, other}) show(name, () -> swapField(holder, name, value));
        }
        Object[] strict = ValueClass.newNullRestrictedAtomicArray(Point.class, 2, new Point(7, 8));
        for (Object[] array : new Object[][] {strict, new Point[2]}) {
            for (Object value : new Object[] {other, null, "text", other}) show("element", () -> swapElement(array, value));
        }
        show("same", () -> isSame(other, new Point(5, 6)) + " " + isSame(other, new Point(5, 7)));
        show("lock", () -> { lock(other); return "held"; });
    }
}
E
cat > natives.c <<'E'
#include <jni.h>
JNIEXPORT jobject Java_Main_swapField(JNIEnv *env, jclass class, jobject holder, jstring name, jobject value) {
    const char *text = (*env)->GetStringUTFChars(env, name, 0);
    jfieldID field = (*env)->GetFieldID(env, class, text, "LMain$Point;");
    (*env)->ReleaseStringUTFChars(env, name, text);
    jobject old = (*env)->GetObjectField(env, holder, field);
    (*env)->SetObjectField(env, holder, field, value);
    return old;
}
JNIEXPORT jobject Java_Main_swapElement(JNIEnv *env, jclass class, jobjectArray array, jobject value) {
    jobject old = (*env)->GetObjectArrayElement(env, array, 1);
    (*env)->SetObjectArrayElement(env, array, 1, value);
    return old;
}
JNIEXPORT jboolean Java_Main_isSame(JNIEnv *env, jclass class, jobject a, jobject b) {
    return (*env)->IsSameObject(env, a, b);
}
JNIEXPORT void Java_Main_lock(JNIEnv *env, jclass class, jobject object) { (*env)->MonitorEnter(env, object); }
E
cc -shared -fPIC -I"$JDK/include" -I"$JDK/include/linux" -o libnatives.so natives.c || exit 99
exports=(--add-exports=java.base/jdk.internal.{value,vm.annotation}=ALL-UNNAMED)
"$VM" javac --enable-preview "${exports[@]}" -d . Main.java || exit 99
"$JAVA" --enable-preview "${exports[@]}" --enable-native-access=ALL-UNNAMED Main "$PWD/libnatives.so"
