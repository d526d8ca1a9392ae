//! Markdown that opens with YAML between `---` lines, as settings files and imported memories do.

/// A document, split at the end of its front matter.
#[derive(Debug, PartialEq, Eq)]
pub struct FrontMatter<'a> {
    /// How many lines come before the YAML, so that an error can name its line in the file.
    pub lines_before: usize,
    /// The text between the opening line and the closing line.
    pub yaml: &'a str,
    /// The text after the closing line, or `None` if the front matter is never closed.
    pub body: Option<&'a str>,
}

impl<'a> FrontMatter<'a> {
    /// Splits `text`, or returns `None` if its first line that is not blank is not `---`.
    /// The closing line is `---`, or YAML's end-of-document marker `...`. Either may have a comment.
    pub fn split(text: &'a str) -> Option<Self> {
        let trimmed = text.trim_start();
        let blank_lines = text[..text.len() - trimmed.len()].matches('\n').count();
        let lines_before = blank_lines + 1;
        let (opening, rest) = trimmed.split_once('\n').unwrap_or((trimmed, ""));
        if !is_marker(opening, "---") {
            return None;
        }
        let mut yaml_len = 0;
        for line in rest.split_inclusive('\n') {
            if is_marker(line, "---") || is_marker(line, "...") {
                let body = &rest[yaml_len + line.len()..];
                return Some(Self { lines_before, yaml: &rest[..yaml_len], body: Some(body) });
            }
            yaml_len += line.len();
        }
        Some(Self { lines_before, yaml: rest, body: None })
    }
}

/// Whether `line` is `marker`, alone or with a comment.
fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker).is_some_and(|rest| {
        rest.trim().is_empty() || rest.starts_with([' ', '\t']) && rest.trim().starts_with('#')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_splits_at_the_first_closing_line() {
        for (text, lines_before, yaml, body) in [
            ("---\na: 1\n---\nOne\n---\nTwo", 1, "a: 1\n", Some("One\n---\nTwo")),
            ("\r\n \r\n--- \r\na: 1\r\n---\r\nOne", 3, "a: 1\r\n", Some("One")),
            ("---\na: |\n  ---\n...", 1, "a: |\n  ---\n", Some("")),
            ("--- # mine\na: 1\n--- # end\nOne", 1, "a: 1\n", Some("One")),
            ("---\n---\n", 1, "", Some("")),
            ("---\na: 1", 1, "a: 1", None),
            ("---", 1, "", None),
        ] {
            let expected = FrontMatter { lines_before, yaml, body };
            assert_eq!(FrontMatter::split(text), Some(expected), "{text:?}");
        }
    }

    #[test]
    fn a_document_that_opens_with_anything_else_has_no_front_matter() {
        for text in ["", "# Title\n---\na: 1\n---\n", "----\na: 1\n---\n", "--- a\n---\n"] {
            assert_eq!(FrontMatter::split(text), None, "{text:?}");
        }
    }
}
