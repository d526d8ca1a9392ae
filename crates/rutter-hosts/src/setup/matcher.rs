//! The pattern by which a hook is limited to some tools.

/// `wanted` without the tools that any of `covered` names, or `None` if no tool is left. A pattern
/// that is more than a list of names is taken to cover every tool, so that no hook runs twice.
pub(super) fn without(wanted: &str, covered: &[String]) -> Option<String> {
    let covered: Vec<_> = covered.iter().map(|pattern| names(pattern)).collect::<Option<_>>()?;
    let mut left = names(wanted)?;
    left.retain(|tool| covered.iter().all(|names| !names.contains(tool)));
    let list = Some(left.join("|")).filter(|list| !list.is_empty())?;
    Some(if wanted.starts_with('^') { format!("^({list})$") } else { list })
}

/// The names in `a|b` or `^(a|b)$`.
fn names(pattern: &str) -> Option<Vec<&str>> {
    let list = pattern.trim_start_matches(['^', '(']).trim_end_matches([')', '$']);
    let is_name = |name: &&str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    list.split('|').map(|name| Some(name).filter(is_name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_tools_are_taken_out() {
        for (wanted, covered, left) in [
            ("Bash|Edit|Write", "Bash", Some("Edit|Write")),
            ("^(a|b)$", "^(b|c)$", Some("^(a)$")),
            ("Bash|Edit", "Edit|Bash", None),
            ("Bash|Edit", "", None),
            ("Bash|Edit", "B.*", None),
        ] {
            assert_eq!(without(wanted, &[covered.to_owned()]).as_deref(), left, "{covered}");
        }
    }
}
