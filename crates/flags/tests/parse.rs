//! VM options, from their text to their values or their error.

use longship_flags::{Flags, Mode};

fn parse(options: &str) -> Flags {
    Flags::parse(options.split_whitespace()).unwrap()
}

#[test]
fn the_last_setting_wins_and_all_are_recorded() {
    let flags = parse("-XX:+PrintCompilation -XX:+Inline -XX:-Inline -Xint -Xmixed");
    assert!(flags.print_compilation && !flags.inline);
    assert_eq!(flags.mode, Mode::Mixed);
    assert_eq!(flags.arguments, ["-XX:+PrintCompilation", "-XX:+Inline", "-XX:-Inline", "-Xint", "-Xmixed"]);
}

#[test]
fn sizes_take_suffixes_in_either_case() {
    for option in ["-Xmx1G", "-Xmx1024m", "-Xmx1048576K", "-Xmx1073741824", "-Xmx0x40000000", "-XX:MaxHeapSize=1g"] {
        assert_eq!(parse(option).max_heap_size, Some(1 << 30), "{option}");
    }
    assert_eq!(parse("-XX:StressGCInterval=1m").stress_gc_interval, 1 << 20);
}

#[test]
fn the_long_form_of_the_stack_size_is_in_kib() {
    assert_eq!(parse("-XX:ThreadStackSize=512").thread_stack_size, 512 << 10);
    assert_eq!(parse("-Xss144k").thread_stack_size, 144 << 10);
}

#[test]
fn zero_sizes_restore_the_defaults() {
    let flags = parse("-Xss8m -Xss0 -Xms8m -Xms0");
    assert_eq!((flags.thread_stack_size, flags.initial_heap_size), (1 << 20, None));
}

#[test]
fn flags_imply_one_another() {
    assert!(parse("").background_compilation);
    assert!(!parse("-Xbatch").background_compilation);
    assert!(!parse("-Xcomp").background_compilation);
    assert_eq!(parse("-XX:CompileThresholdScaling=0 -Xcomp").mode, Mode::Interpreted);
}

#[test]
fn heap_sizes_are_compared_after_the_last_option() {
    assert_eq!(parse("-Xmx8m -Xms16m -Xmx16m").initial_heap_size, Some(16 << 20));
}

#[test]
fn properties_split_at_the_first_equals_sign() {
    let expected = [("a", "x=y"), ("b", ""), ("a", "")].map(|(name, value)| (name.to_owned(), value.to_owned()));
    assert_eq!(parse("-Da=x=y -Db -Da=").properties, expected);
}

#[test]
fn the_most_specific_assertion_rule_wins() {
    for (options, class, is_system_class, expected) in [
        ("", "A", false, false),
        ("-ea", "A", false, true),
        ("-ea", "java.lang.String", true, false),
        ("-esa", "java.lang.String", true, true),
        ("-esa -disablesystemassertions", "java.lang.String", true, false),
        ("-ea:java...", "java.lang.String", true, true),
        ("-da:a.B -ea:a... -ea", "a.B", false, false),
        ("-da:a.B -enableassertions:a.B", "a.B", false, true),
        ("-ea:a.b... -da:a...", "a.b.c.D", false, true),
        ("-ea:a...", "ab.C", false, false),
        ("-ea:...", "A", false, true),
        ("-ea:...", "a.B", false, false),
    ] {
        assert_eq!(parse(options).assertions.enabled_for(class, is_system_class), expected, "{options} on {class}");
    }
}

#[test]
fn errors_name_the_option() {
    for (options, message) in [
        ("-Xfoo", "Unrecognized option: -Xfoo"),
        ("-eax", "Unrecognized option: -eax"),
        ("-XX:+Foo", "Unrecognized VM option 'Foo'"),
        ("-XX:InlineMore=1", "Unrecognized VM option 'InlineMore=1'"),
        ("-XX:Inline=true", "Missing +/- setting for VM option 'Inline=true'"),
        ("-XX:+Inline=true", "Improperly specified VM option '+Inline=true'"),
        ("-XX:+MaxHeapSize", "Unexpected +/- setting in VM option 'MaxHeapSize'"),
        ("-XX:MaxHeapSize", "Improperly specified VM option 'MaxHeapSize'"),
        ("-XX:CompileThresholdScaling=-1", "Improperly specified VM option 'CompileThresholdScaling=-1'"),
        ("-XX:CompileThresholdScaling=NaN", "Improperly specified VM option 'CompileThresholdScaling=NaN'"),
        ("-XX:MaxJavaStackTraceDepth=2g", "Improperly specified VM option 'MaxJavaStackTraceDepth=2g'"),
        ("-Xmx", "Invalid maximum heap size: -Xmx\nExpected"),
        ("-Xmx1Q", "Invalid maximum heap size: -Xmx1Q\nExpected"),
        ("-Xmx+1g", "Invalid maximum heap size: -Xmx+1g\nExpected"),
        ("-Xmx99999999999t", "Invalid maximum heap size: -Xmx99999999999t"),
        ("-Xmx1m", "Invalid maximum heap size: -Xmx1m\nToo small. Specify at least 2m."),
        ("-Xss143k", "Invalid thread stack size: -Xss143k\nToo small. Specify at least 144k."),
        ("-Xss2g", "Invalid thread stack size: -Xss2g\nToo large. Specify at most 1g."),
        ("-XX:ReservedCodeCacheSize=3g", "Invalid code cache size: -XX:ReservedCodeCacheSize=3g\nToo large"),
        ("-Xms2g -Xmx1g", "Initial heap size (-Xms2g) set to a larger value than the maximum heap size (-Xmx1g)"),
    ] {
        let error = Flags::parse(options.split(' ')).unwrap_err().to_string();
        assert!(error.starts_with(message), "{options}: {error}");
    }
}

#[test]
fn a_misspelt_flag_is_refused_with_the_nearest_name() {
    for (option, suggestion) in [
        ("-XX:+UseG1Gc", Some("-XX:[+-]UseG1GC")),
        ("-XX:MaxHeapSzie=1g", Some("-XX:MaxHeapSize=<size>")),
        ("-XX:MaxRamPercentage=50", Some("-XX:MaxRAMPercentage=<percent>")),
        ("-XX:MetaspaceSize", Some("-XX:MetaspaceSize=")),
        ("--enable-previews", Some("--enable-preview")),
        ("-XX:+Zzzzz", None),
    ] {
        let error = Flags::parse([option]).unwrap_err().to_string();
        let expected = suggestion.map(|spelling| format!("Did you mean '{spelling}'?"));
        assert_eq!(error.lines().nth(1), expected.as_deref(), "{error}");
    }
}

#[test]
fn unknown_flags_are_passed_over_on_request_but_bad_values_are_not() {
    assert!(!parse("-XX:+Foo -Xfoo -XX:-Inline -XX:+IgnoreUnrecognizedVMOptions").inline);
    assert!(Flags::parse(["-XX:+IgnoreUnrecognizedVMOptions", "-Xmx1Q"]).is_err());
}

#[test]
fn only_an_ignored_flag_that_would_be_missed_gets_a_warning() {
    let flags = parse("-server -Xmn8m -XX:+UseG1GC -XX:TieredStopAtLevel=1 -XX:-UseZGC -XX:+UseZGC -Xlog:safepoint");
    assert_eq!(
        flags.warnings(),
        ["-XX:+UseZGC", "-Xlog:safepoint"].map(|it| format!("{it} is not supported, and is ignored"))
    );
}

#[test]
fn an_ignored_flag_gets_no_warning_for_its_default() {
    assert_eq!(parse("-XX:+VMContinuations").warnings(), [""; 0]);
    assert_eq!(parse("-XX:-VMContinuations").warnings().len(), 1);
}

#[test]
fn no_flag_both_acts_and_is_ignored() {
    let mut names = std::collections::HashSet::new();
    // HotSpot takes this one flag both alone and with a value.
    for spelling in longship_flags::all_spellings().filter(|it| it != "-XX:StartFlightRecording") {
        assert!(names.insert(spelling.split("=<").next().unwrap().trim_end_matches('=').to_owned()), "{spelling}");
    }
}

#[test]
fn quotes_protect_white_space_in_a_text_of_options() {
    let split = |text| longship_flags::split_options(text, "here").map_err(|error| error.to_string());
    assert_eq!(split(" -Da='x \"y'\r\n\t\"-Db=c d\"\\ ").unwrap(), ["-Da=x \"y", "-Db=c d\\"]);
    assert_eq!(split("-Da='x").unwrap_err(), "Unmatched quote in here");
}

#[test]
fn files_of_commands_and_options_are_read_as_people_save_them() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let with_file = |flag: &str, text: &str| {
        std::fs::write(&file, text).unwrap();
        Flags::parse([format!("-XX:{flag}={}", file.path().display())])
    };
    let text = "\u{feff}# why\r\nexclude A.b \r\n\r\n  # more\r\nquiet\r\ndontinline,C::d";
    let expected = parse("-XX:CompileCommand=exclude,A.b -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,C.d");
    assert_eq!(with_file("CompileCommandFile", text).unwrap().compile_commands, expected.compile_commands);
    assert_eq!(with_file("VMOptionsFile", "\u{feff}-Xint\r\n-Xmx8m\r\n").unwrap().max_heap_size, Some(8 << 20));
    assert!(with_file("VMOptionsFile", "-XX:VMOptionsFile=x").unwrap_err().to_string().contains("may not name"));
    assert!(Flags::parse(["-XX:CompileCommandFile=/absent"]).unwrap_err().to_string().contains("'/absent'"));
}
