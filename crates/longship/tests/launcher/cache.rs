//! The start-up cache: it is used, and it changes nothing but speed.

use crate::support::{Program, longship, run};
use std::fs::{self, File};
use std::path::PathBuf;

const FLAGS: &str = "-Xbatch -XX:StartupCacheDirectory=cache";
const RESTORED_LAYER: &str = "The boot layer is restored";

/// Runs `Warm`, holds its output to that of tier 0, and returns the log.
#[track_caller]
fn run_warm(program: &Program, properties: &str) -> String {
    let expected = program.run(&format!("-Xint {properties} Warm")).success().stdout;
    let outcome = program.run(&format!("{FLAGS} -Xlog:cache:stderr {properties} Warm")).success();
    assert_eq!(outcome.stdout, expected, "{}", outcome.stderr);
    outcome.stderr
}

fn is_restored(log: &str, method: &str) -> bool {
    log.lines().any(|line| line.contains(&format!("Warm::{method}(")) && line.ends_with("is restored"))
}

fn files(program: &Program) -> Vec<PathBuf> {
    fs::read_dir(program.directory().join("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Holds a run with the cache to one without, and returns its log.
#[track_caller]
fn run_like_uncached(program: &Program, line: &str) -> String {
    let expected = program.run(&format!("-XX:-UseStartupCache {line}"));
    let outcome = program.run(&format!("-XX:StartupCacheDirectory=cache -Xlog:cache:file=log::filecount=0 {line}"));
    assert_eq!((outcome.stdout, outcome.stderr), (expected.stdout, expected.stderr));
    fs::read_to_string(program.directory().join("log")).unwrap()
}

#[test]
fn a_second_run_compiles_nothing_of_the_program() {
    let program = Program::compile("Warm");
    assert!(!run_warm(&program, "").contains("is restored"));
    let log = run_warm(&program, "");
    for method in ["callee", "secret", "doubled", "late", "lambda"] {
        assert!(is_restored(&log, method), "{method}: {log}");
    }
    assert!(!log.lines().any(|line| line.contains("Warm::") && line.ends_with("is stored")), "{log}");
    assert!(!is_restored(&run_warm(&program, "-XX:-UseStartupCache"), "callee"));
    assert!(!is_restored(&run_warm(&program, "-XX:UseAVX=0"), "callee"));
}

#[test]
fn code_is_used_only_while_its_facts_hold() {
    let program = Program::compile("Warm");
    run_warm(&program, "");
    for (property, method) in [("-Ddoubled=true", "doubled"), ("-Dsecret=1", "secret"), ("-Dpassword=x", "password")] {
        let log = run_warm(&program, property);
        assert!(!is_restored(&log, method) && is_restored(&log, "lambda"), "{property}: {log}");
    }
    // A receiver's class is no fact: the stored code meets another, and deoptimizes.
    run_warm(&program, "-Dother=true");
    // The stored code reads a class that is initialized. Here that must not happen before half the work is done.
    run_warm(&program, "-Dlate=4000");
}

#[test]
fn a_changed_class_is_noticed_whatever_its_size_and_time() {
    let program = Program::compile("Warm");
    run_warm(&program, "");
    let path = program.directory().join("classes/Warm$Shape.class");
    let (mut bytes, modified) = (fs::read(&path).unwrap(), fs::metadata(&path).unwrap().modified().unwrap());
    let constant = bytes.windows(8).position(|it| it == 1111i64.to_be_bytes()).unwrap();
    bytes[constant + 7] += 1;
    fs::write(&path, bytes).unwrap();
    File::open(&path).unwrap().set_modified(modified).unwrap();
    let log = run_warm(&program, "");
    assert!(!is_restored(&log, "callee") && is_restored(&log, "doubled"), "{log}");
}

#[test]
fn no_datum_is_written() {
    const SECRET: i64 = 0x1357_9bdf_2468_ace1;
    let program = Program::compile("Warm");
    let log = run_warm(&program, &format!("-Dsecret={SECRET} -Dpassword=swordfish"));
    for method in ["secret", "password"] {
        assert!(
            log.lines().any(|line| line.contains(&format!("Warm::{method}(")) && line.contains("holds data")),
            "{log}"
        );
    }
    // In the background, a later run compiles those methods without their numbers.
    for _ in 0..3 {
        run_like_uncached(&program, &format!("-Dsecret={SECRET} -Dpassword=swordfish Warm"));
    }
    let folder = program.directory().file_name().unwrap().as_encoded_bytes();
    for bytes in files(&program).iter().map(|path| fs::read(path).unwrap()) {
        assert!(!bytes.windows(8).any(|it| it == SECRET.to_le_bytes() || it == b"swordfis" || it == &folder[..8]));
    }
}

#[test]
fn a_damaged_cache_changes_nothing_and_is_mended() {
    let program = Program::compile("Warm");
    run_warm(&program, "");
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |whole| whole.iter().enumerate().map(|(at, byte)| byte ^ u8::from(at % 97 == 50)).collect(),
        |whole| whole[..whole.len() / 2].into(),
        |_| b"not a journal".into(),
    ];
    for damage in damages {
        files(&program).iter().for_each(|path| fs::write(path, damage(fs::read(path).unwrap())).unwrap());
        run_warm(&program, "");
        let log = run_warm(&program, "");
        assert!(is_restored(&log, "callee") && log.contains(RESTORED_LAYER), "{log}");
    }
    assert!(run_warm(&program, "-XX:StartupCacheDirectory=/dev/null/cache").contains("is not written"));
    assert!(run_warm(&program, "-XX:StartupCacheDirectory=small -XX:StartupCacheSize=4k").contains("filled its share"));
}

#[test]
fn a_restored_boot_layer_is_like_a_new_one() {
    let program = Program::compile("Booted");
    let module_options = [
        "",
        "--enable-preview",
        "--add-modules jdk.incubator.vector --enable-native-access=ALL-UNNAMED,absent",
        "--add-opens java.base/java.lang=ALL-UNNAMED --add-exports java.base/absent=ALL-UNNAMED \
         --add-exports java.base/sun.nio.ch=java.sql --add-reads java.sql=ALL-UNNAMED",
    ];
    for options in module_options {
        assert!(!run_like_uncached(&program, &format!("{options} -Duser.language=de Booted")).contains(RESTORED_LAYER));
        let log = run_like_uncached(&program, &format!("{options} -Dfile.encoding=UTF-16 -cp .:classes Booted"));
        assert!(log.contains(RESTORED_LAYER), "{options}: {log}");
    }
    assert!(run_like_uncached(&program, "--limit-modules java.sql Booted").contains("is made anew"));
}

#[test]
fn a_verdict_counts_only_among_the_same_classes() {
    let program = Program::compile("Verified");
    run_like_uncached(&program, "Verified");
    let log = run_like_uncached(&program, "Verified");
    assert!(log.contains("have left 5 checked classes") && !log.contains("verified again"), "{log}");

    let source = "class Cat {}";
    fs::write(program.directory().join("Cat.java"), source).unwrap();
    program.jdk_tool("javac", &["-d", "classes", "Cat.java"]);
    assert!(run_like_uncached(&program, "Verified").contains("Keeper is verified again"));
    assert!(program.run("-XX:StartupCacheDirectory=cache Verified").stdout.contains("VerifyError"));

    fs::remove_file(program.directory().join("classes/Cat.class")).unwrap();
    run_like_uncached(&program, "Verified");
}

#[test]
fn runs_at_once_share_a_cache() {
    let program = Program::compile("Warm");
    let expected = program.run("-Xint Warm").success().stdout;
    std::thread::scope(|scope| {
        for _ in 0..30 {
            scope.spawn(|| assert_eq!(program.run(&format!("{FLAGS} Warm")).success().stdout, expected));
        }
    });
    assert!(is_restored(&run_warm(&program, ""), "callee"));
}

#[test]
fn the_subcommand_shows_and_clears_it() {
    let program = Program::compile("Warm");
    let in_own_home =
        |line| run(longship(line).current_dir(program.directory()).env("XDG_CACHE_HOME", program.directory()));
    in_own_home("-Xbatch -cp classes Warm").success();
    let shown = in_own_home("cache").success().stdout;
    assert!(shown.contains("/longship/code\nFiles:  ") && shown.ends_with("\nSize:   1 of 1024 MB\n"), "{shown}");
    assert!(in_own_home("cache -XX:StartupCacheDirectory=absent").success().stdout.contains("Files:  0"));
    assert!(in_own_home("cache clear").success().stdout.contains("Files:  0"));
    in_own_home("cache empty").fails_with("Usage: longship cache");
}

/// Without it, a run could take the code of another build for its own.
#[test]
fn the_first_page_of_the_executable_has_its_build_id() {
    let note = [&4u32.to_le_bytes()[..], &20u32.to_le_bytes(), &3u32.to_le_bytes(), b"GNU\0"].concat();
    let bytes = fs::read(env!("CARGO_BIN_EXE_longship")).unwrap();
    assert!(bytes[..4096 - 20].windows(note.len()).any(|it| it == note));
}
