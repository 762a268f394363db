use super::{program, program_with_values, program_with_vectors};
use crate::program::Dialect;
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
        "combine(",
        "descend(",
        "\"\" + ",
        "classify(",
        "kept[(round",
        "Thread.ofPlatform()",
        "Thread.ofVirtual()",
        "i < Integer.MAX_VALUE",
    ];
    for feature in features {
        assert!(sources.contains(feature), "{feature}");
    }
}

#[test]
fn programs_with_values_have_their_shapes_in_both_dialects() {
    let programs: Vec<_> = (0..30).map(program_with_values).collect();
    let [own, stock] = [Dialect::Longship, Dialect::Stock]
        .map(|dialect| programs.iter().map(|program| program.source_in(dialect, "T")).collect::<String>());
    for feature in [".mix(", ".c0()", "Cell.SHARED.set(", ".store(", " row", "[]) array(", ") element(", "(keepsHash("]
    {
        assert!(own.contains(feature) && stock.contains(feature), "{feature}");
    }
    for feature in ["value record", "NullRestricted", "LooselyConsistentValue"] {
        assert!(own.contains(feature) && !stock.contains(feature), "{feature}");
    }
    assert!(!program(0).source("T").contains("Valued"));
}

#[test]
fn programs_with_vectors_have_their_shapes() {
    let sources: String = (0..30).map(|seed| program_with_vectors(seed).source("T")).collect();
    for feature in
        ["ByteVector", "SPECIES_64", ".compress(", ".rearrange(", ".castShape(", ".reduceLanes(", "new int[] {"]
    {
        assert!(sources.contains(feature), "{feature}");
    }
    assert!(!program(0).source("T").contains("Vector"));
}

#[test]
fn programs_stay_small() {
    let longest = (0..500).map(|seed| program(seed).source("T").len()).max();
    assert!(longest < Some(60_000), "{longest:?}");
}
