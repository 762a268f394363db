# What agents do to classes that are in use: hot and inlined code, frames under way, the JDK's classes and intrinsics,
# reflection, forbidden changes, the boot class path, and an agent that its own jar's manifest starts.
tool() { "$JDK/bin/$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" || exit 99; }
mkdir probes
cat > probes/Probe.java <<'E'
package probes;
public class Probe {
    public static Thread watched;
    public static int hits;
    public static void hit() { if (Thread.currentThread() == watched) hits++; }
}
E
cat > Late.java <<'E'
package late;
public class Late { }
E
subject() { cat <<E
import java.lang.annotation.*;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
@Retention(RetentionPolicy.RUNTIME) @Inherited @interface Mark { String value(); }
interface Greeter { default String greet() { return "hello $1"; } }
@Mark("class $1") class Subject implements Greeter {
    $2
    static String initialized = "initialized by $1";
    @Mark("field $1") int state;
    Subject() { state = $1; }
    static int number() { return $1; }
    @Mark("method $1") synchronized String text(int n) { return "text $1 " + n; }
    Supplier<String> lambda() { return () -> "lambda $1"; }
    static int fold(java.util.function.IntUnaryOperator step) { int x = $1; for (int i = 0; i < 10; i++) x = step.applyAsInt(x); return x; }
    static void fail() { throw new IllegalStateException("from $1"); }
    static String across(Semaphore entered, Semaphore go) {
        int before = number();
        if (entered != null) { entered.release(); go.acquireUninterruptibly(); }
        return before < 0 ? "" : "frame of $1, callee " + before + " then " + number() + ", " + new java.math.BigDecimal("$1.5");
    }
}
class Heir extends Subject { }
E
}
variant() { mkdir -p src$1; subject "$2" "$3" | sed "$4" > src$1/Subject.java; sources+=("$1"); }
variant 1 1
variant 2 2 $'\n\n'
variant field 1 'int added;'
variant method 1 'void added() { }'
variant deleted 1 '' '/static void fail/d'
variant modifiers 1 '' 's/synchronized //'
variant final 1 '' 's/class Subject/abstract &/'
variant super 1 '' 's/implements Greeter/&, Cloneable/'
cat > Compile.java <<'E'
void main(String[] names) {
    var javac = java.util.spi.ToolProvider.findFirst("javac").get();
    for (String name : names) javac.run(System.out, System.out, "-d", "v" + name, "src" + name + "/Subject.java");
}
E
tool javac -d compile Compile.java
"$JDK/bin/java" -XX:TieredStopAtLevel=1 -cp compile Compile "${sources[@]}"
cat > Main.java <<'E'
import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.*;
import java.util.jar.JarFile;
import probes.Probe;
public class Main {
    static Instrumentation agent;
    static volatile boolean spinning;
    public static void premain(String options, Instrumentation given) { agent = given; }
    public static void agentmain(String options, Instrumentation given) { IO.println("agentmain, can redefine: " + given.isRedefineClassesSupported()); }
    static byte[] bytes(String version, String name) throws Exception { return Files.readAllBytes(Path.of("v" + version, name + ".class")); }
    static void become(String version) throws Exception {
        agent.redefineClasses(new ClassDefinition(Subject.class, bytes(version, "Subject")), new ClassDefinition(Greeter.class, bytes(version, "Greeter")));
    }
    static long sum(int n) { long sum = 0; for (int i = 0; i < n; i++) sum += Subject.number() + new Subject().state; return sum; }

    static void codeAndReflection() throws Throwable {
        Subject old = new Heir();
        var lambda = old.lambda();
        var method = Subject.class.getDeclaredMethod("text", int.class);
        var handle = MethodHandles.lookup().findStatic(Subject.class, "number", MethodType.methodType(int.class));
        for (String version : List.of("1", "2", "2", "1")) {
            become(version);
            IO.println("first " + sum(10) + ", " + old.text(7) + ", " + method.invoke(old, 8) + ", " + (int) handle.invokeExact() + ", " + lambda.get() + ", " + old.greet());
            for (int i = 0; i < 300; i++) sum(1000);
            IO.println("hot " + sum(10) + ", state " + old.state + ", " + Subject.initialized);
            IO.println(Heir.class.getAnnotation(Mark.class) + " " + Subject.class.getDeclaredField("state").getAnnotation(Mark.class) + " " + Subject.class.getDeclaredMethod("text", int.class).getAnnotation(Mark.class));
            try { Subject.fail(); } catch (IllegalStateException e) { IO.println(e.getMessage() + " at " + e.getStackTrace()[0]); }
        }
    }

    static int folds() { return Subject.fold(x -> x + 1) + Subject.fold(x -> x * 2); }
    static void profilesOfOneCaller() throws Exception {
        for (String version : List.of("2", "1", "2")) {
            become(version);
            Set<Integer> results = new TreeSet<>();
            for (int i = 0; i < 20_000; i++) results.add(folds());
            Thread.sleep(100);
            IO.println("folds " + results);
        }
    }

    static void framesUnderWay() throws Exception {
        for (int i = 0; i < 50_000; i++) Subject.across(null, null);
        Semaphore entered = new Semaphore(0), go = new Semaphore(0);
        List<FutureTask<String>> tasks = new ArrayList<>();
        for (var builder : List.of(Thread.ofPlatform(), Thread.ofVirtual())) {
            tasks.add(new FutureTask<>(() -> Subject.across(entered, go)));
            builder.start(tasks.getLast());
        }
        tasks.add(new FutureTask<>(() -> { spinning = true; while (Subject.number() == 1 && spinning) { } return "the loop has seen " + Subject.number(); }));
        Thread.ofPlatform().daemon().start(tasks.getLast());
        entered.acquire(2);
        Thread.sleep(200);
        become("2");
        System.gc();
        go.release(2);
        for (var task : tasks) IO.println(task.get(60, TimeUnit.SECONDS));
    }

    static void whileOthersCall() throws Exception {
        spinning = true;
        Callable<Boolean> caller = () -> { boolean sane = true; while (spinning) { long sum = sum(100); sane &= sum >= 200 && sum <= 400; } return sane; };
        try (var pool = Executors.newFixedThreadPool(2)) {
            var callers = List.of(pool.submit(caller), pool.submit(caller));
            int stale = 0;
            for (int i = 0; i < 60; i++) { become("" + (1 + i % 2)); Thread.sleep(i % 7); if (sum(100) != 200 * (1 + i % 2)) stale++; }
            spinning = false;
            IO.println("stale " + stale + ", sane " + (callers.get(0).get() && callers.get(1).get()));
        }
    }

    static void refusals() throws Exception {
        byte[] good = bytes("1", "Subject"), future = good.clone();
        future[7] = 99;
        var file = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);
        byte[] unverifiable = file.transformClass(file.parse(good), ClassTransform.transformingMethodBodies(m -> m.methodName().equalsString("number"), (code, it) -> code.aconst_null().ireturn()));
        List<byte[]> all = new ArrayList<>(List.of(Arrays.copyOf(good, 100), new byte[0], future, unverifiable, bytes("1", "Heir")));
        for (String version : List.of("field", "method", "deleted", "modifiers", "final", "super")) all.add(bytes(version, "Subject"));
        for (byte[] bad : all) {
            try { agent.redefineClasses(new ClassDefinition(Greeter.class, bytes("1", "Greeter")), new ClassDefinition(Subject.class, bad)); IO.println("accepted"); }
            catch (Throwable e) { IO.println(e + "; still " + new Subject().greet()); }
        }
        Runnable hidden = () -> { };
        for (Class<?> fixed : List.of(int.class, Subject[].class, hidden.getClass())) {
            try { agent.retransformClasses(fixed); } catch (UnmodifiableClassException e) { IO.println("unmodifiable, says so: " + !agent.isModifiableClass(fixed)); }
        }
    }

    static int library(int n) { int sum = 0; for (int i = 0; i < n; i++) sum += new StringJoiner(",").length() + Objects.requireNonNull(List.of(1, 2, 3)).size(); return sum; }
    static void libraryClasses() throws Exception {
        for (int i = 0; i < 300; i++) library(1000);
        Set<String> probed = Set.of("java/util/StringJoiner.length", "java/util/Objects.requireNonNull", "java/sql/Date.valueOf");
        var transformer = new ClassFileTransformer() {
            @Override public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (!name.equals("java/sql/Date") && old == null) return null;
                var file = ClassFile.of();
                return file.transformClass(file.parse(bytes), (builder, element) -> {
                    if (!(element instanceof MethodModel method) || !probed.contains(name + "." + method.methodName())) builder.with(element);
                    else builder.transformMethod(method, MethodTransform.transformingCode(new CodeTransform() {
                        @Override public void atStart(CodeBuilder code) { code.invokestatic(ClassDesc.of("probes.Probe"), "hit", ConstantDescs.MTD_void); }
                        @Override public void accept(CodeBuilder code, CodeElement it) { code.with(it); }
                    }));
                });
            }
        };
        agent.addTransformer(transformer, true);
        for (int round = 0; round < 3; round++) {
            if (round == 2) agent.removeTransformer(transformer);
            agent.retransformClasses(StringJoiner.class, Objects.class);
            java.sql.Date.valueOf(java.time.LocalDate.EPOCH);
            Probe.hits = 0;
            Probe.watched = Thread.currentThread();
            for (int i = 0; i < 100; i++) library(1000);
            Probe.watched = null;
            IO.println("hits " + Probe.hits);
        }
        IO.println("java.sql reads the probes: " + java.sql.Date.class.getModule().canRead(Probe.class.getModule()));
    }

    static void everyClass() throws Exception {
        var rewriter = new ClassFileTransformer() {
            int count;
            @Override public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (old == null || !name.startsWith("java/lang/") || name.startsWith("java/lang/classfile/")) return null;
                var file = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL);
                bytes = file.transformClass(file.parse(bytes), ClassTransform.transformingMethodBodies(CodeTransform.endHandler(code -> code.aconst_null().athrow())));
                count++;
                return bytes;
            }
        };
        agent.addTransformer(rewriter, true);
        agent.retransformClasses(Arrays.stream(agent.getAllLoadedClasses()).filter(agent::isModifiableClass).toArray(Class<?>[]::new));
        agent.removeTransformer(rewriter);
        double roots = 0;
        for (int i = 0; i < 20_000; i++) roots += Math.sqrt(i) + Math.log(i + 1) + ("" + i).hashCode() + Integer.bitCount(i);
        IO.println("java.lang is rewritten: " + (rewriter.count > 200) + ", " + (long) roots + ", " + CompletableFuture.supplyAsync(() -> "%d".formatted(5), Thread::startVirtualThread).get());
    }

    static WeakReference<ClassLoader> redefineInOwnLoader() throws Exception {
        try (var loader = new URLClassLoader(new URL[] {Path.of("v1").toUri().toURL()}, null)) {
            var number = loader.loadClass("Subject").getDeclaredMethod("number");
            number.setAccessible(true);
            agent.redefineClasses(new ClassDefinition(number.getDeclaringClass(), bytes("2", "Subject")));
            IO.println("own loader " + number.invoke(null) + ", initiated " + Arrays.asList(agent.getInitiatedClasses(loader)).containsAll(List.of(number.getDeclaringClass(), Object.class)));
            return new WeakReference<>(loader);
        }
    }

    public static void main(String[] args) throws Throwable {
        if (agent == null) return;
        codeAndReflection();
        framesUnderWay();
        whileOthersCall();
        profilesOfOneCaller();
        refusals();
        libraryClasses();
        var loader = redefineInOwnLoader();
        for (int i = 0; i < 20 && !loader.refersTo(null); i++) { System.gc(); Thread.sleep(20); }
        IO.println("unloaded " + loader.refersTo(null));
        agent.appendToBootstrapClassLoaderSearch(new JarFile("late.jar"));
        Class<?> late = Class.forName("late.Late");
        IO.println("boot: " + Probe.class.getClassLoader() + " " + late.getClassLoader() + " " + late.getPackage() + " " + (Probe.class.getResource("Probe.class") != null));
        java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        var packages = Arrays.asList(Package.getPackages());
        IO.println("packages: " + packages.contains(late.getPackage()) + ", null " + packages.contains(null));
        everyClass();
    }
}
E
tool javac -cp v1 -d classes Main.java probes/Probe.java Late.java
tool jar -cf probes.jar -C classes probes
tool jar -cf late.jar -C classes late
rm -r classes/probes classes/late
printf '%s\n' 'Premain-Class: Main' 'Launcher-Agent-Class: Main' 'Main-Class: Main' 'Class-Path: v1/' 'Boot-Class-Path: probes.jar' \
    'Can-Redefine-Classes: true' 'Can-Retransform-Classes: true' > manifest
tool jar -cfm agent.jar manifest -C classes .
"$JAVA" -javaagent:agent.jar -cp v1 Main; echo "status $?"
"$JAVA" -jar agent.jar; echo "status $?"
