# A program that is linked with libjvm.so gets errors returned, may try again, and has its hooks called. Needs gcc.
property() { "$JAVA" -XshowSettings:properties -version 2>&1 | sed -n "s/^ *$1 = //p"; }
cat > host.c <<'E'
#include <jni.h>
#include <stdarg.h>
#include <stdio.h>
static int printed;
static jint print_hook(FILE *file, const char *format, va_list arguments) { return ++printed; }
static void exit_hook(jint status) { printf("exit hook: %d\n", status); }
int main(void) {
    JavaVM *vm;
    JNIEnv *env;
    jsize count;
    JavaVMOption options[] = {{"vfprintf", print_hook}, {"exit", exit_hook}, {"-Xunheard-of"}, {"-Xmx32m"}};
    JavaVMInitArgs arguments = {0x7fff0000, 4, options, JNI_FALSE};
    setvbuf(stdout, 0, _IOLBF, 0);
    printf("a later version: %d\n", JNI_CreateJavaVM(&vm, (void **)&env, &arguments));
    arguments.version = JNI_VERSION_21;
    printf("an unknown option fails: %d\n", JNI_CreateJavaVM(&vm, (void **)&env, &arguments) < 0);
    JNI_GetCreatedJavaVMs(&vm, 1, &count);
    printf("the hook has been told: %d, VMs: %d\n", printed > 0, count);
    arguments.ignoreUnrecognized = JNI_TRUE;
    printf("ignored: %d\n", JNI_CreateJavaVM(&vm, (void **)&env, &arguments));
    jclass system = (*env)->FindClass(env, "java/lang/System");
    (*env)->CallStaticVoidMethod(env, system, (*env)->GetStaticMethodID(env, system, "exit", "(I)V"), 7);
}
E
server=$(property java.home)/lib/server
gcc -I"$JDK/include" -I"$JDK/include/linux" -o host host.c -L"$server" -ljvm -Wl,-rpath,"$server" || exit 99
./host; echo "status $?"
