//! `cargo xtask bench-tomcat`: loads a Tomcat of its own over loopback, on the VM under test and then on HotSpot.

use crate::Tally;
use crate::locations::{self, Launcher, repository};
use crate::process::{Sandbox, execute, words};
use anyhow::Result;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

const TOMCAT: &str = "/usr/share/tomcat10";
const HEAP: &str = "-Xmx256m";

#[derive(Copy, Clone, clap::ValueEnum)]
enum Side {
    Vm,
    Hotspot,
}

#[derive(clap::Args)]
pub struct Options {
    /// The VM under test
    #[arg(long, default_value_os_t = locations::executable("release"))]
    vm: PathBuf,
    /// How long the load is measured
    #[arg(long, default_value = "600")]
    seconds: NonZero<u32>,
    /// The seconds of load before that
    #[arg(long, default_value_t = 30)]
    warm_up: u32,
    #[arg(long, default_value = "8")]
    connections: NonZero<u32>,
    /// Deploy a second application anew after this many seconds, over and over. 0 is never
    #[arg(long, default_value_t = 0)]
    redeploy: u32,
    /// Run on one of the two VMs
    #[arg(long)]
    only: Option<Side>,
}

pub fn run(options: &Options) -> Result<Tally> {
    execute(Command::new(repository().join("scripts/apt-install")).arg("tomcat10-common"))?;
    let jdk = locations::jdk()?;
    let mut tally = Tally::default();
    for side in options.only.map_or(vec![Side::Vm, Side::Hotspot], |side| vec![side]) {
        let java = match side {
            Side::Vm => Launcher::at(&options.vm)?.path,
            Side::Hotspot => jdk.join("bin/java"),
        };
        println!("== {}", java.display());
        let scratch = tempfile::tempdir()?;
        let base = scratch.path().join("base");
        make_base(&jdk, &base, options.redeploy > 0)?;
        let has_passed = load(options, &jdk, &java, &base)?;
        if !has_passed {
            execute(Command::new("tail").args(["-n", "40"]).arg(base.join("log")))?;
        }
        tally.count(has_passed);
    }
    Ok(tally)
}

/// Makes a `catalina.base` with the application, and with a second copy if it `has_annex`.
fn make_base(jdk: &Path, base: &Path, has_annex: bool) -> Result<()> {
    let sources = repository().join("bench/tomcat");
    let shop = base.join("webapps/shop");
    execute(Command::new("cp").arg("-R").arg(sources.join("base")).arg(base))?;
    fs::create_dir(base.join("temp"))?;
    let mut javac = Command::new(jdk.join("bin/javac"));
    javac.args(["--release", "17", "-cp", &format!("{TOMCAT}/lib/servlet-api.jar"), "-d"]);
    execute(javac.arg(shop.join("WEB-INF/classes")).arg(sources.join("Shop.java")))?;
    execute(Command::new(jdk.join("bin/javac")).arg("-d").arg(base.join("client")).arg(sources.join("Load.java")))?;
    if has_annex {
        let mut jar = Command::new(jdk.join("bin/jar"));
        execute(jar.arg("cf").arg(base.join("webapps/annex.war")).arg("-C").arg(shop).arg("."))?;
    }
    Ok(())
}

/// The client starts the server, and stops it again. Returns whether every answer was right.
fn load(options: &Options, jdk: &Path, java: &Path, base: &Path) -> Result<bool> {
    let base = base.display();
    let client =
        words![jdk.join("bin/java").display(), "-XX:+UseSerialGC", HEAP, "-cp", format!("{base}/client"), "Load"];
    let plan = words![base, options.warm_up, options.seconds, options.connections, options.redeploy];
    let server = words![
        java.display(),
        HEAP,
        "-cp",
        format!("{TOMCAT}/bin/bootstrap.jar:{TOMCAT}/bin/tomcat-juli.jar"),
        "-Duser.language=en",
        format!("-Dcatalina.home={TOMCAT}"),
        format!("-Dcatalina.base={base}"),
        format!("-Djava.io.tmpdir={base}/temp"),
        "org.apache.catalina.startup.Bootstrap",
        "start",
    ];
    Ok(Sandbox { jdk, variables: &[] }.command(&[client, plan, server].concat()).status()?.success())
}
