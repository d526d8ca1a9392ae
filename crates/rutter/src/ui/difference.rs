//! The difference between two versions of a memory.

use std::time::Duration;

use itertools::Itertools;
use rutter_core::{Content, State};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::card;
use crate::output;

/// After this long, a comparison settles for a difference that is right but not the smallest.
const TIME_LIMIT: Duration = Duration::from_millis(20);

/// A run of text that two versions share, or that only one of them has.
#[derive(Debug, Serialize)]
#[serde(tag = "change", content = "text", rename_all = "snake_case")]
pub(super) enum Piece {
    Same(String),
    Removed(String),
    Added(String),
}

/// What has changed from `before` to `after`: the title and the body word by word, and then each other
/// field that differs.
pub(super) fn difference(before: &Content, after: &Content) -> Vec<Piece> {
    let [old_words, new_words] = [before, after].map(|it| it.text().trim_end().to_owned());
    let diff = TextDiff::configure().timeout(TIME_LIMIT).diff_words(&old_words, &new_words);
    let runs = diff.iter_all_changes().chunk_by(similar::Change::tag);
    let words = runs.into_iter().map(|(tag, run)| {
        let text = run.map(|change| change.value()).collect();
        match tag {
            ChangeTag::Equal => Piece::Same(text),
            ChangeTag::Delete => Piece::Removed(text),
            ChangeTag::Insert => Piece::Added(text),
        }
    });

    let [old, new] = [before, after].map(fields);
    let removed = old.iter().filter(|field| !new.contains(field)).cloned().map(Piece::Removed);
    let added = new.iter().filter(|field| !old.contains(field)).cloned().map(Piece::Added);
    let lines = removed.chain(added).flat_map(|field| [Piece::Same("\n".to_owned()), field]);
    words.chain(lines).collect()
}

/// Whether a reader would find no difference between the two.
pub(super) fn read_the_same(a: &Content, b: &Content) -> bool {
    a.text() == b.text() && fields(a) == fields(b)
}

/// A line for each thing besides the words that an edit can change.
fn fields(content: &Content) -> Vec<String> {
    let list = |name, items: &[String]| {
        (!items.is_empty()).then(|| format!("{name}: {}", items.join(", ")))
    };
    let lines = [
        content.summary.as_ref().map(|summary| format!("Summary: {summary}")),
        Some(format!("Kind: {}", content.kind)),
        content.rule.as_ref().map(|rule| format!("Rule: {}", output::rule_summary(rule))),
        content.severity.map(|severity| format!("Severity: {severity}")),
        list("Paths", &content.paths),
        list("Tags", &content.tags),
        content.until.map(|until| format!("Until: {}", output::time(until))),
        (content.state == State::Retired).then(|| "Retired".to_owned()),
    ];
    let guard = card::guard(content).into_iter().map(|it| format!("Guard: {it}"));
    let replaced = content.replaced().map(|id| format!("Replaces: {}", id.short()));
    lines.into_iter().flatten().chain(guard).chain(replaced).collect()
}
