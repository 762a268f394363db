use super::program;
use std::collections::HashSet;

#[test]
fn a_seed_decides_its_program() {
    let sources: Vec<_> = (0..50).map(|seed| program(seed).source("T")).collect();
    for (seed, source) in (0..).zip(&sources) {
        assert_eq!(&program(seed).source("T"), source);
    }
    assert_eq!(sources.iter().collect::<HashSet<_>>().len(), sources.len());
}

#[test]
fn a_small_batch_has_every_feature() {
    let sources: String = (0..50).map(|seed| program(seed).source("T")).collect();
    let features = [
        "switch (",
        "} finally {",
        "synchronized (",
        "volatile ",
        "instanceof ",
        "Late.make(",
        "do {",
        "Fuel--",
        "continue loop",
        "throw new",
        "System.arraycopy(",
        "[][]",
        ".NaN",
        "-2147483648",
        ">>>",
        "(char) ",
        "int kernel",
        "i < Integer.MAX_VALUE",
    ];
    for feature in features {
        assert!(sources.contains(feature), "{feature}");
    }
}

#[test]
fn programs_stay_small() {
    let longest = (0..500).map(|seed| program(seed).source("T").len()).max();
    assert!(longest < Some(60_000), "{longest:?}");
}
