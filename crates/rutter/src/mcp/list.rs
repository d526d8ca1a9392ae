//! Reading a list that a model sent as text.

/// The items that `text` stands for in the argument `name`, or `None` if that is not clear.
pub(super) fn items(name: &str, text: &str) -> Option<Vec<String>> {
    let text = text.trim();
    // A bracket alone proves nothing, since a path such as `[id]/page.tsx` starts with one.
    let after_bracket = text.strip_prefix('[').map(str::trim_start);
    if after_bracket.is_some_and(|rest| rest.starts_with(['"', '\'', ']'])) {
        let items: Vec<serde_json::Value> = serde_json::from_str(text).ok()?;
        return items.into_iter().map(super::schema::string).collect();
    }
    let inside = bracketed(text);
    if name.ends_with("commands") {
        // A comma can be part of a command, and a guard that is misread stops nothing.
        return (inside.is_none() && !text.contains([',', '\n'])).then(|| vec![text.to_owned()]);
    }
    let are_paths = name.ends_with("paths");
    let items = match inside {
        Some(inside) if !(are_paths && is_route_folder(inside)) => split(inside, ","),
        // A file's name can have a comma, but seldom with a space after it.
        _ => split(text, if are_paths { ", " } else { "," }),
    };
    let has_quotes = items.iter().any(|item| item.starts_with(['"', '\'']));
    (!has_quotes).then_some(items)
}

/// What is inside the pair of brackets that encloses all of `text`.
fn bracketed(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('[')?.strip_suffix(']')?;
    let depth = inside.chars().try_fold(0_usize, |depth, character| match character {
        '[' => Some(depth + 1),
        ']' => depth.checked_sub(1),
        _ => Some(depth),
    });
    (depth == Some(0)).then_some(inside)
}

/// Whether brackets around `name` make a folder of a web framework, such as `[id]` or `[...slug]`.
fn is_route_folder(name: &str) -> bool {
    !name.trim_start_matches('[').trim_start_matches("...").contains([',', '/', '.', '*'])
}

/// Splits `text` at each `separator` and line break, except inside a glob's braces or brackets.
fn split(text: &str, separator: &str) -> Vec<String> {
    let mut items = Vec::new();
    let (mut start, mut depth) = (0, 0_usize);
    for (at, character) in text.char_indices() {
        match character {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && (character == '\n' || text[at..].starts_with(separator)) => {
                items.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(&text[start..]);
    let trimmed = items.into_iter().map(|item| item.trim().trim_end_matches(','));
    trimmed.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::items;

    #[test]
    fn text_is_split_as_its_argument_allows() {
        for (name, text, expected) in [
            ("tags", "git,ci, ", &["git", "ci"][..]),
            ("tags", "[git]", &["git"]),
            ("scopes", "python, src/{a,b}/**", &["python", "src/{a,b}/**"]),
            ("replaces", "ab12, cd34", &["ab12", "cd34"]),
            ("paths", "src/a.rs, src/b.rs", &["src/a.rs", "src/b.rs"]),
            ("paths", "[src/a.rs,[id]/b.rs]", &["src/a.rs", "[id]/b.rs"]),
            ("paths", "[src/a.rs]", &["src/a.rs"]),
            ("paths", "a.rs,\r\nb.rs", &["a.rs", "b.rs"]),
            ("paths", "a,b.csv", &["a,b.csv"]),
            ("paths", "[id]/a.tsx, app/[slug]", &["[id]/a.tsx", "app/[slug]"]),
            ("paths", "[[...slug]]", &["[[...slug]]"]),
            ("forbid_paths", "*.{a, b}, c", &["*.{a, b}", "c"]),
            ("forbid_commands", "git push --force", &["git push --force"]),
            ("forbid_commands", r#"["cut -d, -f1"]"#, &["cut -d, -f1"]),
        ] {
            assert_eq!(items(name, text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn text_that_could_mean_two_things_is_refused() {
        for text in ["git push, git reset", "[git push]", "git push\ngit reset"] {
            assert_eq!(items("forbid_commands", text), None, "{text}");
        }
        assert_eq!(items("paths", r#""a.rs", "b.rs""#), None);
    }
}
