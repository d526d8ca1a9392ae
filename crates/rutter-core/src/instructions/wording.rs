//! When two texts have the same words.

use std::collections::HashMap;

use crate::redact::MASK;
use crate::{Content, Memory};

/// The words of a text, without regard to letter case, line breaks, closing punctuation and
/// Markdown's marks. Other symbols count, because `C++` is not `C#`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Wording(pub(super) Vec<String>);

impl Wording {
    /// The words of `text`.
    pub fn of(text: &str) -> Self {
        Self(text.split_whitespace().filter_map(word).collect())
    }

    /// The words of a memory. They leave out a title that only repeats the body, and the heading
    /// that an [imported instruction](super::Instruction::content) has before its title.
    pub fn of_content(content: &Content) -> Self {
        let after = |tag: &String| content.title.strip_prefix(tag.as_str())?.strip_prefix(": ");
        let headings = content.tags.iter().filter(|tag| !super::split::negates(tag));
        let title = headings.filter_map(after).min_by_key(|title| title.len());
        let title = title.unwrap_or(&content.title);

        let mut words = Self::of(title.trim_end_matches('…')).0;
        let body = Self::of(&content.body).0;
        // A title that was cut may end in the middle of a word.
        let whole_words = &words[..words.len().saturating_sub(title.ends_with('…').into())];
        let is_repeated = content.said.is_some() || body.starts_with(whole_words);
        if is_repeated && !body.is_empty() {
            return Self(body);
        }
        words.extend(body);
        Self(words)
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The words as one line.
    pub fn to_line(&self) -> String {
        self.0.join(" ")
    }

    /// Whether `words` start with these. A word that was redacted stands for any word.
    pub(super) fn opens(&self, words: &[String]) -> bool {
        let is_same = |(own, other): (&String, &String)| own == other || own == MASK;
        self.0.len() <= words.len() && self.0.iter().zip(words).all(is_same)
    }
}

/// Rules, which can be looked up by their words.
#[derive(Debug)]
pub struct ByWording(HashMap<Wording, Vec<Content>>);

impl ByWording {
    /// Files each of `rules` under its words, both with its heading and without.
    pub fn new(rules: Vec<Memory>) -> Self {
        let mut filed = HashMap::<_, Vec<_>>::new();
        for Memory { content, .. } in rules {
            filed.entry(Wording::of(&content.text())).or_default().push(content.clone());
            filed.entry(Wording::of_content(&content)).or_default().push(content);
        }
        Self(filed)
    }

    /// Whether one of the rules has the words of `instruction`, and applies wherever that does. An
    /// [export](super::markdown) names the places of a rule in the heading above it.
    pub fn include(&self, instruction: &Content) -> bool {
        let covers = |rule: &Content| {
            let scopes = rule.rule.iter().flat_map(|rule| &rule.scopes);
            let mut places = rule.paths.iter().chain(scopes);
            let is_named =
                |place: &String| instruction.title.contains(place.trim_start_matches("path:"));
            rule.anchors().eq(instruction.anchors()) && rule.anchors().next().is_some()
                || places.all(is_named)
        };
        self.0.get(&Wording::of_content(instruction)).is_some_and(|rules| rules.iter().any(covers))
    }
}

fn word(written: &str) -> Option<String> {
    if written.contains(MASK) {
        return Some(MASK.to_owned());
    }
    let plain = written.replace(['*', '_', '`', '\\'], "").replace('’', "'");
    let plain = plain.trim_end_matches(['.', ',', ':', ';', '!', '。']);
    let is_mark = plain.chars().all(|character| matches!(character, '-' | '+' | '#' | '–' | '—'));
    (!is_mark).then(|| plain.to_lowercase())
}
