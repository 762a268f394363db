//! The reference page lists exactly the flags of the tables. `UPDATE_EXPECT=1` rewrites it.

use std::fs;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/flags.md");

fn flags_table() -> String {
    let mut table = "| Flag | Default | Meaning |\n|---|---|---|\n".to_owned();
    for flag in longship_flags::help() {
        let spellings = flag.spellings.join("`, `");
        // Markdown would take a wildcard for emphasis.
        let description = flag.description.replace('*', "\\*");
        table += &format!("| `{spellings}` | {} | {description} |\n", flag.default.unwrap_or_default());
    }
    table
}

fn ignored_table() -> String {
    let mut table = "| Topic | Warning | Options |\n|---|---|---|\n".to_owned();
    for group in longship_flags::IGNORED_FLAGS {
        let spellings: Vec<_> = group.spellings().collect();
        let shown = if spellings.len() > 20 { &spellings[..3] } else { &spellings };
        let rest = match spellings.len() - shown.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let spellings = shown.join("`, `");
        table += &format!("| {} | {} | `{spellings}`{rest} |\n", group.topic, if group.warns { "yes" } else { "no" });
    }
    table
}

#[test]
fn the_reference_page_matches_the_tables() {
    let page = fs::read_to_string(PAGE).unwrap();
    let mut current = page.clone();
    for table in [flags_table(), ignored_table()] {
        let start = current.find(table.lines().next().unwrap()).expect("the page has the table's heading");
        let length = current[start..].find("\n\n").expect("a blank line ends the table") + 1;
        current.replace_range(start..start + length, &table);
    }
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "docs/flags.md is out of date; run this test with UPDATE_EXPECT=1");
    }
}
