//! Compiling and loading value classes.

use std::fs;
use std::path::Path;

use crate::support::{Outcome, longship, run};

fn in_folder(folder: &Path, line: &str) -> Outcome {
    run(longship(line).current_dir(folder))
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

const POINT: &str = "public value record Point(int x, int y) {}";
const MAIN: &str = "class Main { static Point origin = new Point(0, 0);
    public static void main(String[] args) { System.out.println(origin == new Point(0, 0)); } }";

#[test]
fn value_classes_compile_separately_and_run_only_with_the_flag() {
    let plain = "class Plain { static Integer boxed = 1; public static void main(String[] args) {} }";
    let folder = folder_with(&[
        ("Point.java", POINT),
        ("Main.java", MAIN),
        ("Plain.java", plain),
        ("options", "--enable-preview"),
    ]);
    let here = |line| in_folder(folder.path(), line);
    assert_eq!(here("--enable-preview Main.java").success().stdout, "true\n");
    here("javac Point.java").fails_with("use --enable-preview");
    here("javac --enable-preview --release 25 -d out Point.java").success();
    here("javac @options -cp out -d out Main.java Plain.java").success();
    assert_eq!(here("--enable-preview -cp out Main").success().stdout, "true\n");
    here("-cp out Main").fails_with("--enable-preview");
    here("-cp out Plain").success();

    // These are JDK 28's version, and no mark.
    let file = folder.path().join("out/Point.class");
    let mut bytes = fs::read(&file).unwrap();
    assert_eq!(bytes[4..8], [0xFF, 0xFF, 0, 69]);
    let mark = bytes.windows(12).position(|text| text == b"ValueClasses").unwrap();
    (bytes[7], bytes[mark]) = (72, b'X');
    fs::write(file, bytes).unwrap();
    assert_eq!(here("--enable-preview -cp out Main").success().stdout, "true\n");
    fs::write(folder.path().join("Locks.java"), "class Locks { void m(Point p) { synchronized (p) {} } }").unwrap();
    here("javac --enable-preview -cp out -d out Locks.java").fails_with("cannot synchronize");
    here("javac --enable-preview -cp out -d out Main.java").success();
}

#[test]
fn reflection_shows_identity_and_strict_fields() {
    let source = "import java.lang.reflect.*;
        public class Main {
            value record Point(int x) {}
            static class Plain {}
            public static void main(String[] args) throws Exception {
                for (Class<?> type : new Class<?>[] {Point.class, Plain.class, Main.class, int[].class, Runnable.class, Integer.class})
                    System.out.print(type.accessFlags().contains(AccessFlag.IDENTITY) + \"/\" + (type.getModifiers() & 0x20) + \" \");
                Field x = Point.class.getDeclaredField(\"x\");
                System.out.print(x.accessFlags() + \" \" + x + \"; \" + Plain.class.toGenericString());
            }
        }";
    let folder = folder_with(&[("Main.java", source)]);
    assert_eq!(
        in_folder(folder.path(), "--enable-preview Main.java").success().stdout,
        "false/0 true/32 true/32 true/32 false/0 false/0 \
         [PRIVATE, FINAL, STRICT_INIT] private final int Main$Point.x; static class Main$Plain"
    );
}

#[test]
fn an_annotation_processor_reads_and_writes_value_classes() {
    let processor = "import java.util.Set; import javax.annotation.processing.*; import javax.lang.model.element.*;
        @SupportedAnnotationTypes(\"java.lang.Deprecated\") @SupportedSourceVersion(javax.lang.model.SourceVersion.RELEASE_25)
        public class Twins extends AbstractProcessor {
            public boolean process(Set<? extends TypeElement> annotations, RoundEnvironment round) {
                for (Element marked : round.getElementsAnnotatedWith(Deprecated.class))
                    try (var out = processingEnv.getFiler().createSourceFile(marked + \"Twin\").openWriter()) {
                        out.write(\"value record \" + marked + \"Twin(\" + marked + \" first) {}\");
                    } catch (java.io.IOException e) { throw new AssertionError(e); }
                return false;
            }
        }";
    let main = "@Deprecated value class Id { int number = 1; }
        class Main { public static void main(String[] args) { System.out.print(new IdTwin(new Id()) == new IdTwin(new Id())); } }";
    let folder = folder_with(&[("Twins.java", processor), ("Main.java", main)]);
    in_folder(folder.path(), "javac Twins.java").success();
    in_folder(folder.path(), "javac --enable-preview -processor Twins -cp . -d out Main.java").success();
    assert_eq!(in_folder(folder.path(), "--enable-preview -cp out Main").success().stdout, "true");
}

#[test]
fn javac_reports_each_misuse_at_its_line() {
    let cases = [
        ("value class A extends Thread {}", "cannot extend the identity class"),
        ("value class B { synchronized void m() {} }", "cannot be synchronized"),
        ("value class C { protected void finalize() {} }", "cannot override finalize"),
        ("value class D { static void m(D d) { synchronized (d) {} } }", "cannot synchronize"),
        ("value class E { int x = 1; void m() { x = 2; } }", "final variable x"),
        ("value class F { int x = hashCode(); }", "before supertype constructor"),
        ("value class G { int x; G() { x = 1; System.out.println(this); } }", "before supertype constructor"),
        ("value class H { int x; H() { super(); x = 1; } }", "after the supertype constructor"),
        ("value class I { int x; I() { x = 1; return; } }", "'return' is not allowed"),
        ("class J extends A {}", "cannot inherit from final"),
        ("value class K { int x = 1; Runnable r = () -> System.out.println(x); }", "before supertype constructor"),
        ("value class L { int x; { x = 1; } }", "after the supertype constructor"),
    ];
    let folder = folder_with(&[("Bad.java", &cases.map(|(source, _)| source).join("\n"))]);
    let report = in_folder(folder.path(), "javac --enable-preview Bad.java").exits_with(1).stderr;
    for (number, (_, message)) in (1..).zip(cases) {
        let place = format!("Bad.java:{number}: error");
        assert!(report.lines().any(|line| line.starts_with(&place) && line.contains(message)), "{number}: {report}");
    }
}

#[test]
fn a_null_restricted_field_must_be_assigned_before_super() {
    let source = "import jdk.internal.vm.annotation.NullRestricted;
        class Late { @NullRestricted Integer f; Late() { f = 1; } }
        class Sometimes { @NullRestricted Integer f; Sometimes(boolean b) { if (b) f = 1; super(); } }
        class Early { @NullRestricted Integer f; Early(boolean b) { if (b) f = 1; else f = 2; super(); f++; } }";
    let folder = folder_with(&[("Strict.java", source)]);
    let line = "javac --enable-preview -XDcompilePolicy=simple --should-stop=ifError=GENERATE \
        --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED Strict.java";
    let report = in_folder(folder.path(), line).exits_with(1).stderr;
    let errors: Vec<_> =
        report.lines().filter_map(|line| line.split_once(": error: the field f must be assigned")).collect();
    assert_eq!(errors.iter().map(|error| error.0).collect::<Vec<_>>(), ["Strict.java:2", "Strict.java:3"], "{report}");
}

#[test]
fn the_vm_holds_hand_made_classes_to_the_rules() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/launcher/java/StrictRules.java");
    let expected = "\
        set, read: ok\n\
        constant: ok\n\
        read first: Strict static \"f\" is unset before first read in T\n\
        final set again: Strict static \"f\" is set after read (as final) in T\n\
        mutable set again: ok\n\
        never set: Strict static \"f\" is unset after initialization of T\n\
        value below Thread: Value type T has an identity type as supertype\n\
        null-restricted: Null-restricted field f is not strict in class file T\n";
    assert_eq!(run(longship("--enable-preview").arg(source)).success().stdout, expected);
}

#[test]
fn hot_calls_allocate_neither_their_arguments_nor_their_results() {
    let source = "import com.sun.management.ThreadMXBean;
        public class Main {
            value record Sum(long total, String name) {}
            static Sum add(Sum sum, int depth) { return new Sum((depth == 0 ? sum : add(sum, depth - 1)).total + 1, sum.name); }
            static long run() { return add(new Sum(0, \"sum\"), 3).total; }
            public static void main(String[] args) {
                var threads = (ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
                long before = 0;
                for (int i = 0; i < 200_000; i++) before = i == 100_000 ? threads.getCurrentThreadAllocatedBytes() : before + run() - 4;
                System.out.println(threads.getCurrentThreadAllocatedBytes() - before < 500_000);
            }
        }";
    let folder = folder_with(&[("Main.java", source)]);
    in_folder(folder.path(), "javac --enable-preview Main.java").success();
    let flags = "--enable-preview -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Main::add";
    for (flag, is_free) in
        [("", true), ("-XX:-InlineTypeReturnedAsFields", false), ("-XX:-InlineTypePassFieldsAsArgs", false)]
    {
        assert_eq!(
            in_folder(folder.path(), &format!("{flags} {flag} Main")).success().stdout,
            format!("{is_free}\n"),
            "{flag}"
        );
    }
}

#[test]
fn a_damaged_or_absent_cache_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Same.java");
    let program = "void main() { IO.println(Optional.of(1) == Optional.of(1)); }";
    fs::write(&source, program).unwrap();
    let run_with = |cache: &Path| {
        let mut java = longship("--enable-preview");
        java.arg(&source).env("XDG_CACHE_HOME", cache).env("TMPDIR", "/dev/null/tmp");
        assert_eq!(run(&mut java).success().stdout, "true\n");
    };
    run_with(folder.path());
    let entry = fs::read_dir(folder.path().join("longship/preview")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&entry).unwrap();
    bytes[1000] ^= 1;
    fs::write(&entry, &bytes).unwrap();
    run_with(folder.path());
    assert_ne!(fs::read(&entry).unwrap(), bytes);
    run_with(Path::new("/dev/null/cache"));
}
