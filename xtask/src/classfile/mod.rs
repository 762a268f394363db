//! `cargo xtask fuzz-classfile`: no damaged class file may make the class-file crate panic or take long, or crash the VM.

mod layout;
mod mutate;
mod on_vm;

use crate::{Tally, locations};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use layout::Layout;
use longship_classfile::{
    Body, ClassFile, ClassName, Hierarchy, Liveness, LoadFailed, Name, SlotKinds, annotation_types, verify,
};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, panic, thread};

/// The part of the JDK that is mutated by default. It has records, sealed classes, annotations and large switches.
const JDK_CLASSES: &str =
    "regex:/java.base/(module-info.class|java/(lang/constant|lang/runtime|time|util/concurrent)/.*)";
/// An input takes about a millisecond. This leaves room for a busy machine.
const SLOW: Duration = Duration::from_secs(2);
/// An input that takes this long ends the run, because its thread cannot be stopped.
const STUCK: Duration = Duration::from_secs(30);

#[derive(clap::Parser)]
pub struct Options {
    /// The seed of the first input. Each later one has the next number
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many inputs to give to the class-file crate
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// How many other inputs the VM is to define, verify and run
    #[arg(long, default_value_t = 10_000)]
    vm_count: u64,
    /// The Longship executable
    #[arg(long, default_value_os_t = locations::executable("debug"))]
    vm: PathBuf,
    /// More flags for the VM, separated by spaces
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    flags: String,
    /// A folder of valid class files to mutate for the crate, instead of the JDK's
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// Where failing inputs are saved
    #[arg(long, default_value_os_t = locations::cargo_target().join("fuzz"))]
    out: PathBuf,
}

/// How far an input got.
#[derive(Copy, Clone)]
enum Stage {
    RefusedByParser,
    RefusedByDecoder,
    Analysed,
}

pub fn run(options: &Options) -> Result<Tally> {
    options.seed.checked_add(options.count.max(options.vm_count)).context("the seed is too large")?;
    let mut tally = if options.count > 0 { run_in_process(options)? } else { Tally::default() };
    if options.vm_count > 0 {
        on_vm::run(options, options.seed..options.seed + options.vm_count, &mut tally)?;
    }
    Ok(tally)
}

fn run_in_process(options: &Options) -> Result<Tally> {
    let end = options.seed + options.count;
    let corpus = options.corpus.as_deref().map_or_else(jdk_corpus, read_corpus)?;
    ensure!(!corpus.is_empty(), "there are no class files to mutate");
    let input = move |seed| {
        let mut random = Rng::with_seed(seed);
        let original = &corpus[random.usize(..corpus.len())];
        mutate::mutate(original, &mut random)
    };

    // The worker sends each input before it tries it, so that one which never returns can still be saved.
    let ((input_sender, inputs), (result_sender, results)) = (mpsc::sync_channel(256), mpsc::channel());
    let seeds = options.seed..end;
    thread::spawn(move || {
        seeds.map(input).try_for_each(|bytes| {
            input_sender.send(bytes.clone()).ok()?;
            let started = Instant::now();
            result_sender.send((panic::catch_unwind(|| exercise(&bytes)).ok(), started.elapsed())).ok()
        })
    });

    let (mut tally, mut stages) = (Tally::default(), [0u64; 3]);
    for seed in options.seed..end {
        let bytes = inputs.recv().with_context(|| format!("the mutator failed on seed {seed}"))?;
        let result = results.recv_timeout(STUCK);
        let problem = match result {
            Ok((Some(stage), time)) if time < SLOW => {
                stages[stage as usize] += 1;
                tally.passed += 1;
                continue;
            }
            Ok((Some(_), time)) => format!("takes {time:.1?}"),
            Ok((None, _)) => "panics".into(),
            Err(_) => format!("is still running after {STUCK:?}"),
        };
        let file = options.out.join(format!("Mutant{seed}.class"));
        fs::create_dir_all(&options.out)?;
        fs::write(&file, bytes)?;
        println!("FAIL seed {seed} {problem}: {}", file.display());
        tally.failed += 1;
        if result.is_err() {
            break;
        }
    }
    let [by_parser, by_decoder, analysed] = stages;
    println!("{by_parser} refused by the parser, {by_decoder} by the decoder, {analysed} analysed in full");
    Ok(tally)
}

fn exercise(bytes: &[u8]) -> Stage {
    let (checked, trusted) = (ClassFile::parse(bytes), ClassFile::parse_trusted(bytes));
    assert!(checked.is_err() || trusted.is_ok(), "the trusting parser refuses what the checking one accepts");
    let mut stage = Stage::Analysed;
    if let Ok(class) = &trusted {
        (0..class.pool.len()).for_each(|index| _ = black_box(class.pool.get(index as u16)));
        black_box(annotation_types(class.annotations.unwrap_or_default(), &class.pool).count());
        for method in &class.methods {
            black_box(annotation_types(method.details().annotations.unwrap_or_default(), &class.pool).count());
            let Some(code) = &method.code else { continue };
            black_box((code.line_at(0), code.local_variables().count()));
            match Body::decode(method, &class.pool) {
                Ok(body) => analyse(&body),
                Err(error) => {
                    black_box(error.to_string());
                    stage = Stage::RefusedByDecoder;
                }
            }
        }
    }
    checked.map_or(Stage::RefusedByParser, |class| {
        _ = black_box(verify(&class, &mut Permissive));
        stage
    })
}

/// Lets any class stand for any other, so that the verifier gets as far as it can.
struct Permissive;

impl Hierarchy for Permissive {
    fn is_hidden(&self) -> bool {
        false
    }

    fn is_interface(&mut self, _: ClassName<'_>) -> Result<bool, LoadFailed> {
        Ok(false)
    }

    fn is_subclass(&mut self, _: ClassName<'_>, _: ClassName<'_>) -> Result<bool, LoadFailed> {
        Ok(true)
    }

    fn is_protected_elsewhere(&self, _: Name<'_>, _: Name<'_>, _: Name<'_>) -> bool {
        true
    }
}

fn analyse(body: &Body) {
    let (liveness, kinds) = (Liveness::new(body), SlotKinds::new(body));
    for position in body.positions().filter(|&position| body.is_block_start(position)) {
        if let Some(depth) = body.stack_depth(position) {
            black_box(liveness.live_at(position));
            assert_eq!(kinds.at(position).stack.len(), usize::from(depth), "the stack's depth at {position}");
        }
    }
}

fn jdk_corpus() -> Result<Vec<Layout>> {
    let (jdk, folder) = (locations::jdk()?, tempfile::tempdir()?);
    let mut jimage = Command::new(jdk.join("bin/jimage"));
    jimage.args(["extract", "--include", JDK_CLASSES, "--dir"]).arg(folder.path()).arg(jdk.join("lib/modules"));
    ensure!(jimage.status().context("cannot run jimage")?.success(), "jimage cannot extract the JDK's classes");
    read_corpus(folder.path())
}

/// In order of path, so that a seed picks the same file each time.
fn read_corpus(folder: &Path) -> Result<Vec<Layout>> {
    let mut corpus = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "class") {
            corpus.push(Layout::new(fs::read(&path)?).with_context(|| format!("{} is refused", path.display()))?);
        }
    }
    Ok(corpus)
}
