//! Finds the JDK 25 whose class library the VM runs. `scripts/find-jdk` searches in the same order.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// Where distributions and vendors install JDKs, one to a subdirectory.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java"];

/// Where `scripts/install-jdk` leaves its JDK, in the folder for data.
const INSTALLED_HOME: &str = "openjdk-25/lib/jvm";

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum JdkError {
    #[error("Error: LONGSHIP_JDK is {0}, which is not the home of a JDK 25")]
    BadChoice(PathBuf),
    #[error("Error: the JDK that {0} was made from is gone; make it again with `longship home`")]
    Gone(PathBuf),
    #[error(
        "Error: no JDK 25 found. Longship runs the class library of a stock JDK 25.\n\
         Install one (Temurin 25, or conda-forge's openjdk=25) and set LONGSHIP_JDK or JAVA_HOME to its home.\n\
         In Longship's source tree, scripts/setup gets one."
    )]
    NotFound,
}

/// The places to look, in order.
#[derive(Default)]
pub struct JdkSearch {
    /// `LONGSHIP_JDK`. It is meant for us alone, so a wrong one is an error.
    chosen: Option<PathBuf>,
    /// `JAVA_HOME`. It may well name another release, for other programs.
    java_home: Option<PathBuf>,
    system_folders: Vec<PathBuf>,
    data: Option<PathBuf>,
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl JdkSearch {
    pub fn from_environment() -> Self {
        Self {
            chosen: variable("LONGSHIP_JDK"),
            java_home: variable("JAVA_HOME"),
            system_folders: SYSTEM_FOLDERS.map(PathBuf::from).into(),
            data: crate::folders::data(),
        }
    }

    /// Returns the canonical home of the first JDK 25.
    pub fn find(self) -> Result<PathBuf, JdkError> {
        if let Some(chosen) = self.chosen {
            return jdk_25_at(&chosen).ok_or(JdkError::BadChoice(chosen));
        }
        self.java_home
            .into_iter()
            .chain(self.system_folders.iter().flat_map(|folder| sorted_entries(folder)))
            .chain(self.data.map(|data| data.join(INSTALLED_HOME)))
            .find_map(|home| jdk_25_at(&home))
            .ok_or(JdkError::NotFound)
    }
}

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}

/// A value in a JDK's `release` file.
fn release_entry(jdk: &Path, key: &str) -> Option<String> {
    let release = fs::read_to_string(jdk.join("release")).ok()?;
    release.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix('=')?.trim_matches('"').to_owned()))
}

/// Such as `25.0.3+9-LTS`.
pub fn runtime_version(jdk: &Path) -> String {
    release_entry(jdk, "JAVA_RUNTIME_VERSION").or_else(|| release_entry(jdk, "JAVA_VERSION")).unwrap_or_default()
}

/// One of Longship's own homes stands for the JDK behind it.
pub fn jdk_25_at(folder: &Path) -> Option<PathBuf> {
    let home = crate::home::jdk_behind(folder).unwrap_or_else(|| folder.to_owned());
    let version = release_entry(&home, "JAVA_VERSION")?;
    let feature_release = version.split(|c: char| !c.is_ascii_digit()).next()?;
    if feature_release == "25" && home.join("lib/modules").is_file() { home.canonicalize().ok() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fake_jdk(home: PathBuf, version: &str) -> PathBuf {
        fs::create_dir_all(home.join("lib")).unwrap();
        fs::write(home.join("lib/modules"), "").unwrap();
        fs::write(home.join("release"), format!("IMPLEMENTOR=\"Test\"\nJAVA_VERSION=\"{version}\"\n")).unwrap();
        home.canonicalize().unwrap()
    }

    #[test]
    fn each_place_wins_over_those_after_it() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path();
        let find = || {
            let (java_home, data) = (Some(root.join("home")), Some(root.join("data")));
            JdkSearch { chosen: None, java_home, system_folders: vec![root.join("jvm")], data }.find()
        };
        fake_jdk(root.join("home"), "21.0.25");
        fake_jdk(root.join("jvm/a"), "250");
        assert_eq!(find(), Err(JdkError::NotFound));
        for (place, version) in [("data/openjdk-25/lib/jvm", "25.0.2"), ("jvm/b", "25"), ("home", "25-ea")] {
            let home = fake_jdk(root.join(place), version);
            assert_eq!(find(), Ok(home));
        }
    }

    #[test]
    fn an_explicit_choice_is_never_passed_over() {
        let directory = tempfile::tempdir().unwrap();
        let [good, other, old] = [("good", "25"), ("other", "25"), ("old", "17.0.1")]
            .map(|(name, version)| fake_jdk(directory.path().join(name), version));
        let find = |chosen: &Path| {
            JdkSearch { chosen: Some(chosen.into()), java_home: Some(other.clone()), ..JdkSearch::default() }.find()
        };
        assert_eq!(find(&good), Ok(good));
        assert_eq!(find(&old), Err(JdkError::BadChoice(old)));
    }
}
