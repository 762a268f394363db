//! The reference page lists exactly the flags of the table.

#[test]
fn the_reference_page_matches_the_table() {
    let mut table = "| Flag | Default | Meaning |\n|---|---|---|\n".to_owned();
    for flag in longship_flags::help() {
        let spellings = flag.spellings.join("`, `");
        // Markdown would take a wildcard for emphasis.
        let description = flag.description.replace('*', "\\*");
        table += &format!("| `{spellings}` | {} | {description} |\n", flag.default.unwrap_or_default());
    }
    // The blank line after it rules out rows left over at the end.
    let is_current = include_str!("../../../docs/flags.md").contains(&format!("{table}\n"));
    assert!(is_current, "replace the table of VM options in docs/flags.md with this one:\n\n{table}");
}
