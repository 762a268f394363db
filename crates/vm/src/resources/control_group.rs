//! The limits of the process's control group, in either version of the hierarchy and wherever that is mounted.

use longship_flags::{bytes_of_word, word_from_bytes};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// The group for one controller.
pub(super) struct ControlGroup {
    /// Its own, and those of the groups above it as far as they can be seen. Each one's limit binds.
    folders: Vec<PathBuf>,
    is_version_2: bool,
}

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(word_from_bytes(OsStr::from_bytes(&fs::read(path).ok()?)))
}

/// A path in the table of mounts.
fn unescape(field: &str) -> PathBuf {
    bytes_of_word(&field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\"))
        .into()
}

impl ControlGroup {
    pub fn own<const N: usize>(controllers: [&str; N]) -> [Option<Self>; N] {
        let [membership, mounts] = ["/proc/self/cgroup", "/proc/self/mountinfo"].map(|it| read(it).unwrap_or_default());
        controllers.map(|controller| Self::find(controller, &membership, &mounts))
    }

    fn find(controller: &str, membership: &str, mounts: &str) -> Option<Self> {
        let is_among = |names: &str| names.split(',').any(|name| name == controller);
        let groups = || membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let (names, group) =
            groups().find(|(names, _)| is_among(names)).or_else(|| groups().find(|(names, _)| names.is_empty()))?;
        let (is_version_2, group) = (names.is_empty(), PathBuf::from(bytes_of_word(group)));
        let places = mounts.lines().filter_map(|line| {
            let (mount, file_system) = line.split_once(" - ")?;
            let (kind, options) = (file_system.split(' ').next()?, file_system.rsplit(' ').next()?);
            let is_wanted = if is_version_2 { kind == "cgroup2" } else { kind == "cgroup" && is_among(options) };
            let mut paths = mount.split(' ').skip(3).filter(|_| is_wanted).map(unescape);
            let (root, mount_point) = (paths.next()?, paths.next()?);
            let inside =
                group.strip_prefix(root).ok().filter(|it| it.components().all(|it| it != Component::ParentDir));
            Some((mount_point, inside))
        });
        // Where no mount has the group, a container has been shown only its own.
        let (mount_point, inside) = places.max_by_key(|(_, inside)| inside.map(|path| path.components().count()))?;
        let folders = inside.unwrap_or(Path::new("")).ancestors().map(|path| mount_point.join(path)).collect();
        Some(Self { folders, is_version_2 })
    }

    fn least(&self, limit_in: impl Fn(&Path) -> Option<usize>) -> Option<usize> {
        self.folders.iter().filter_map(|folder| limit_in(folder)).min()
    }

    /// In bytes.
    pub fn memory_limit(&self) -> Option<usize> {
        let file = if self.is_version_2 { "memory.max" } else { "memory.limit_in_bytes" };
        self.least(|folder| read(folder.join(file))?.trim().parse().ok())
    }

    /// How many processors the quota can keep busy, the last one in part.
    pub fn processor_limit(&self) -> Option<usize> {
        let files = if self.is_version_2 { &["cpu.max"][..] } else { &["cpu.cfs_quota_us", "cpu.cfs_period_us"] };
        self.least(|folder| {
            let texts = files.iter().map_while(|file| read(folder.join(file)));
            let mut numbers =
                texts.flat_map(|text| text.split_whitespace().map(|it| it.parse().ok()).collect::<Vec<_>>());
            let (quota, period): (usize, usize) = (numbers.next()??, numbers.next()??);
            Some(quota.div_ceil(period.max(1)).max(1))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_of_a_group_and_its_ancestors_counts_wherever_they_are_mounted() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("two groups/a/memory.max", "500\n"),
            ("two groups/a/cpu.max", "250000 100000\n"),
            ("two groups/a/b/memory.max", "max\n"),
            ("two groups/a/b/cpu.max", "max 100000\n"),
            ("two groups/a/b/c/memory.max", "900\n"),
            ("one/memory.limit_in_bytes", "300\n"),
            ("one/cpu.cfs_quota_us", "-1\n"),
            ("one/job/cpu.cfs_quota_us", "50000\n"),
            ("one/job/cpu.cfs_period_us", "100000\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        let mounts = format!(
            "1 0 0:1 / {root}/two\\040groups rw shared:9 - cgroup2 cgroup2 rw\n\
             2 0 0:2 /docker/own {root}/one rw - cgroup cgroup rw,cpu,memory\n",
            root = root.path().display()
        );
        let limits = |membership| {
            let find = |controller| ControlGroup::find(controller, membership, &mounts).unwrap();
            (find("memory").memory_limit(), find("cpu").processor_limit())
        };
        assert_eq!(limits("0::/a/b/c\n"), (Some(500), Some(3)));
        assert_eq!(limits("0::/\n"), (None, None));
        assert_eq!(limits("4:cpu,memory:/docker/own/job\n0::/\n"), (Some(300), Some(1)));
        assert_eq!(limits("4:cpu,memory:/unseen\n0::/a\n"), (Some(300), None));
    }
}
