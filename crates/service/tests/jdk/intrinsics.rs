//! An intrinsic whose method the JDK has renamed would silently stop applying.

use crate::{REPOSITORY, find_jdk, output_of};
use std::process::Command;

/// The name before the parenthesis of a declaration. A constructor's is its class's, with the package.
fn declared_name(line: &str) -> Option<String> {
    let name = line.split_once('(')?.0.rsplit(' ').next()?;
    Some(if name.contains('.') { "<init>" } else { name }.to_owned())
}

#[test]
fn every_intrinsic_names_a_real_method() {
    let jdk = find_jdk();
    let methods_of = |class: &str| {
        // A class that value classes add to the JDK has no overloaded intrinsics, so its source tells enough.
        if let Ok(source) = std::fs::read_to_string(format!("{REPOSITORY}/java/preview/java.base/{class}.java")) {
            return source.lines().filter_map(|line| Some((declared_name(line)?, String::new()))).collect();
        }
        let listing = output_of(Command::new(jdk.join("bin/javap")).args(["-p", "-s", class]));
        let method =
            |(line, next): (&str, &str)| Some((declared_name(line)?, next.split_once("descriptor: ")?.1.to_owned()));
        listing.lines().zip(listing.lines().skip(1)).filter_map(method).collect()
    };
    assert_eq!(longship_compiler::unmatched_intrinsics(methods_of), [""; 0]);
}
