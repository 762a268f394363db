use crate::{Folder, Journal, Usage};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use tempfile::TempDir;

fn folder(parent: &TempDir, limit: u64) -> Folder {
    Folder { path: parent.path().join("code"), limit }
}

fn loaded(folder: &Folder, identity: u64) -> Journal {
    let mut journal = Journal::new(folder.clone(), identity, 3);
    _ = journal.load();
    journal
}

fn contents(folder: &Folder, identity: u64, key: u64) -> Vec<Vec<u8>> {
    let journal = loaded(folder, identity);
    journal.records(key).filter_map(|record| journal.read(key, record).ok()).collect()
}

#[test]
fn a_later_run_finds_the_newest_versions() {
    let parent = TempDir::new().unwrap();
    let folder = folder(&parent, 1 << 20);
    for version in 0..40 {
        loaded(&folder, 1).append(7, &[version; 100]).unwrap();
    }
    assert_eq!(contents(&folder, 1, 7), [[39; 100], [38; 100], [37; 100]]);
    assert!(contents(&folder, 1, 8).is_empty() && contents(&folder, 2, 7).is_empty());
    assert!(folder.usage().unwrap().bytes < 1200, "dead records go");
}

#[test]
fn what_one_run_has_used_is_there_for_the_next() {
    let parent = TempDir::new().unwrap();
    let folder = folder(&parent, 1 << 20);
    loaded(&folder, 1).append(7, &[7; 1000]).unwrap();
    let mut journal = loaded(&folder, 1);
    let used = journal.records(7).next().unwrap();
    journal.forget(used);
    assert_eq!(journal.records(7).count(), 0);
    journal.append(8, b"more").unwrap();
    assert_eq!(contents(&folder, 1, 7), [[7; 1000]]);
}

#[test]
fn no_damage_gives_wrong_contents_or_stops_later_records() {
    let parent = TempDir::new().unwrap();
    let folder = folder(&parent, 1 << 20);
    let mut journal = loaded(&folder, 1);
    (0..3).for_each(|key| journal.append(key, &[key as u8; 9]).unwrap());
    let whole = fs::read(journal.path()).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 0x10;
        for damaged in [&flipped[..], &whole[..at]] {
            fs::write(journal.path(), damaged).unwrap();
            loaded(&folder, 1).append(3, &[3; 9]).unwrap();
            let found: Vec<_> = (0..4).map(|key| contents(&folder, 1, key)).collect();
            assert!((0..).zip(&found).all(|(key, all)| all.iter().all(|it| it == &[key; 9])), "{at}");
            assert!(found[3].len() == 1 && found.iter().any(Vec::is_empty), "{at}");
        }
    }
}

#[test]
fn runs_at_once_lose_nothing() {
    let parent = TempDir::new().unwrap();
    let folder = folder(&parent, 1 << 30);
    let journals: Vec<_> = (0..30).map(|_| loaded(&folder, 1)).collect();
    std::thread::scope(|scope| {
        for (run, mut journal) in (0..).zip(journals) {
            scope.spawn(move || (0..10).for_each(|key| journal.append(10 * run + key, &[run as u8; 5000]).unwrap()));
        }
    });
    assert_eq!(Journal::new(folder.clone(), 1, 3).load().unwrap(), 300);
    assert_eq!(contents(&folder, 1, 123), [[12; 5000]]);
}

#[test]
fn the_least_recently_used_go_first_and_other_files_stay() {
    let parent = TempDir::new().unwrap();
    let folder = folder(&parent, 40_000);
    for identity in 0..12 {
        loaded(&folder, identity).append(0, &[0; 9000]).unwrap();
        fs::write(folder.path.join("notes.txt"), [0; 50_000]).unwrap();
        // A file's time is only as fine as the kernel's tick.
        std::thread::sleep(std::time::Duration::from_millis(12));
        assert_eq!(contents(&folder, 0, 0).len(), 1);
        assert!(folder.usage().unwrap().bytes <= folder.limit);
    }
    assert!(contents(&folder, 1, 0).is_empty() && !contents(&folder, 11, 0).is_empty());
    assert!(loaded(&folder, 12).append(0, &[0; 10_000]).is_err());
    folder.clear().unwrap();
    assert_eq!(folder.usage().unwrap(), Usage::default());
    assert!(folder.path.join("notes.txt").exists());
}

#[test]
fn what_others_could_write_is_not_used() {
    let parent = TempDir::new().unwrap();
    let folder = folder(&parent, 1 << 20);
    let mut journal = loaded(&folder, 1);
    journal.append(0, b"code").unwrap();
    assert_eq!(fs::metadata(journal.path()).unwrap().permissions().mode() & 0o777, 0o600);
    fs::set_permissions(journal.path(), Permissions::from_mode(0o620)).unwrap();
    assert!(contents(&folder, 1, 0).is_empty());
    fs::set_permissions(&folder.path, Permissions::from_mode(0o755)).unwrap();
    assert!(loaded(&folder, 2).append(0, b"code").is_err());
}
