//! Creates a conda environment on a machine with no conda client. Arguments: PREFIX CHANNEL SPEC

use anyhow::{Context, Result, bail};
use rattler::install::Installer;
use rattler_conda_types::{Channel, ChannelConfig, MatchSpec, ParseStrictness, Subdir};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo};
use rattler_virtual_packages::{VirtualPackageOverrides, VirtualPackages};

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [prefix, channel, spec] = &arguments[..] else { bail!("usage: conda-create PREFIX CHANNEL SPEC") };
    let channel = Channel::from_str(channel, &ChannelConfig::default_with_root_dir(std::env::current_dir()?))?;
    let spec = MatchSpec::from_str(spec, ParseStrictness::Lenient)?;
    let platforms = [Subdir::current().context("conda has no packages for this platform")?, Subdir::NoArch];

    let available = Gateway::new().query([channel], platforms, [spec.clone()]).recursive(true).await?;
    let system = VirtualPackages::detect(&VirtualPackageOverrides::default(), None)?;
    let task = SolverTask {
        specs: vec![spec],
        virtual_packages: system.into_generic_virtual_packages().collect(),
        ..SolverTask::from_iter(&available.repodata)
    };
    Installer::new().install(prefix, resolvo::Solver.solve(task)?.records).await?;
    Ok(())
}
