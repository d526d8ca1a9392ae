//! Text that the user has put between `<private>` tags.

use std::borrow::Cow;

use super::{Fingerprint, Span, mask};

const OPEN: &[u8] = b"<private>";
const CLOSE: &[u8] = b"</private>";

/// A text with more is not one that somebody marked by hand.
const MAX_LINES: usize = 64;

/// Finds each outermost pair of tags, with the tags, in any letter case.
pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    scan(text, found);
}

/// Like [`find`], but a tag that is not closed hides the rest of the text, which may have been cut.
pub(super) fn find_unclosed_too(text: &[u8], found: &mut Vec<Span>) {
    let unclosed = scan(text, found);
    found.extend(unclosed.map(|start| start..text.len()));
}

/// `text` with a mask in place of all that is private.
pub fn without_private(text: &str) -> Cow<'_, str> {
    let mut found = Vec::new();
    find_unclosed_too(text.as_bytes(), &mut found);
    if found.is_empty() { text.into() } else { mask(text, found).into() }
}

/// Fingerprints of the private lines in `text`, so that they are masked where the agent repeats them.
pub(super) fn fingerprints(text: &str) -> impl Iterator<Item = Fingerprint> {
    let mut found = Vec::new();
    let unclosed = scan(text.as_bytes(), &mut found).map(|start| &text[start + OPEN.len()..]);
    let inner =
        found.into_iter().map(|span| &text[span.start + OPEN.len()..span.end - CLOSE.len()]);
    inner
        .chain(unclosed)
        .flat_map(str::lines)
        .filter_map(|line| Fingerprint::of(line.trim().as_bytes()))
        .take(MAX_LINES)
}

/// Adds the closed pairs to `found`, and returns the offset of a tag that stays open.
fn scan(text: &[u8], found: &mut Vec<Span>) -> Option<usize> {
    let is_at = |tag: &[u8], at: usize| {
        text.get(at..at + tag.len()).is_some_and(|bytes| bytes.eq_ignore_ascii_case(tag))
    };
    let mut open = Vec::new();
    let first = found.len();
    for at in memchr::memchr_iter(b'<', text) {
        if is_at(OPEN, at) {
            open.push(at);
        } else if is_at(CLOSE, at)
            && let Some(start) = open.pop()
        {
            let outer = first + found[first..].partition_point(|inner| inner.start < start);
            found.truncate(outer);
            found.push(start..at + CLOSE.len());
        }
    }
    open.first().copied()
}

#[cfg(test)]
mod tests {
    use crate::redact::{Redactor, secrets_in};

    #[test]
    fn what_is_between_the_tags_is_masked_however_they_are_written() {
        for (text, masked) in [
            ("a <private>b</private> c <PRIVATE>d\ne</Private> f", "a [REDACTED] c [REDACTED] f"),
            ("a <private>b <private>c</private> d</private> e", "a [REDACTED] e"),
            ("a <private>b", "a [REDACTED]"),
            ("a private b </private>", "a private b </private>"),
        ] {
            assert_eq!(Redactor::default().unasked(text), masked);
        }
    }

    #[test]
    fn text_that_was_given_to_keep_loses_only_a_closed_pair() {
        let text = "Logs show <private>x</private>, or just <private> on iOS";
        assert_eq!(
            Redactor::default().text(text),
            "Logs show [REDACTED], or just <private> on iOS"
        );
    }

    #[test]
    fn a_private_line_is_masked_where_it_is_repeated() {
        let redactor =
            Redactor::with_fingerprints(secrets_in("For <private> Falcon Ltd </private>"));
        assert_eq!(redactor.text("I billed Falcon Ltd."), "I billed [REDACTED].");
    }
}
