//! Which classes run with assertions: `-ea`, `-da`, `-esa` and `-dsa`.

use crate::declaration::Outcome;

/// The assertion options. Each list is in command-line order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assertions {
    /// For application classes that no rule names.
    pub user_default: bool,
    /// For classes of the boot loader that no rule names.
    pub system_default: bool,
    /// Rules for single classes.
    pub classes: Vec<AssertionRule>,
    /// Rules for a package and those below it. The unnamed package is `""`, and none is below it.
    pub packages: Vec<AssertionRule>,
}

/// One `-ea:name` or `-da:name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionRule {
    /// A class or package name, with dots between its parts.
    pub name: String,
    /// Whether it turns assertions on.
    pub enabled: bool,
}

impl Assertions {
    /// Whether a class, named with dots, has assertions on. The most specific rule wins, then the latest.
    pub fn enabled_for(&self, binary_class_name: &str, is_system_class: bool) -> bool {
        let own_package = enclosing_package(binary_class_name).unwrap_or("");
        let mut packages = std::iter::successors(Some(own_package), |package| enclosing_package(package));
        latest_rule(&self.classes, binary_class_name)
            .or_else(|| packages.find_map(|package| latest_rule(&self.packages, package)))
            .unwrap_or(if is_system_class { self.system_default } else { self.user_default })
    }

    pub(crate) fn set_scope(&mut self, scope: &str, enabled: bool) -> Outcome {
        let rule = |name: &str| AssertionRule { name: name.replace('/', "."), enabled };
        match scope.strip_suffix("...") {
            Some(package) => self.packages.push(rule(package)),
            None if scope.is_empty() => self.user_default = enabled,
            None => self.classes.push(rule(scope)),
        }
        Ok(())
    }
}

fn enclosing_package(name: &str) -> Option<&str> {
    name.rsplit_once('.').map(|(package, _)| package)
}

fn latest_rule(rules: &[AssertionRule], name: &str) -> Option<bool> {
    rules.iter().rfind(|rule| rule.name == name).map(|rule| rule.enabled)
}
