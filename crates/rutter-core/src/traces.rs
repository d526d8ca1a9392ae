//! Recognising the text of a purged memory in other text.
//!
//! Nobody says which part of a purged memory was confidential, and a journal or a log has it in other
//! words around it, or cut short. So any of the memory's words counts, unless it is an everyday one.

use std::collections::HashSet;

use serde_json::Value;

use crate::Content;
use crate::recall::terms;

/// A shorter word gives nothing away.
const MIN_WORD_BYTES: usize = 3;

/// A word of at least this length is recognised by its start, also inside another word.
const START_BYTES: usize = 6;

/// The JSON fields that hold ids, times and Rutter's own vocabulary, and never a user's text.
const FIELDS_WITHOUT_TEXT: &[&str] = &[
    "at",
    "authority",
    "call",
    "category",
    "cause",
    "commit",
    "id",
    "kind",
    "mode",
    "origin",
    "relation",
    "said",
    "session",
    "severity",
    "source",
    "state",
    "type",
    "until",
];

/// The words by which a memory's text is recognised.
#[derive(Debug, Default)]
pub struct Traces {
    short_words: HashSet<String>,
    starts: HashSet<Vec<u8>>,
}

impl Traces {
    /// The traces of all the `versions` of a memory.
    pub fn of<'a>(versions: impl IntoIterator<Item = &'a Content>) -> Self {
        let mut traces = Self::default();
        for content in versions {
            let mut fields = serde_json::to_value(content).expect("content is plain data");
            for_each_text(&mut fields, &mut |text| traces.add(text));
        }
        traces
    }

    fn add(&mut self, text: &str) {
        let text = text.to_lowercase();
        let is_telling = |word: &&str| word.len() >= MIN_WORD_BYTES && !terms::is_everyday(word);
        for word in words(&text).filter(is_telling) {
            match word.as_bytes().get(..START_BYTES) {
                Some(start) => self.starts.insert(start.to_vec()),
                None => self.short_words.insert(word.to_owned()),
            };
        }
    }

    /// Whether `text` has any of them.
    pub fn are_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        words(&text).any(|word| self.short_words.contains(word))
            || text.as_bytes().windows(START_BYTES).any(|window| self.starts.contains(window))
    }

    /// The short words and the starts of the long ones.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.short_words.iter().map(String::as_bytes).chain(self.starts.iter().map(Vec::as_slice))
    }

    /// The parts of `word`, which is in lower case, that may be among the [keys](Self::keys).
    pub(crate) fn keys_in(word: &str) -> impl Iterator<Item = &[u8]> {
        word.as_bytes().windows(word.len().clamp(MIN_WORD_BYTES, START_BYTES))
    }

    /// A line of JSON with each text that has traces emptied, or `None` if there is no such text.
    /// Of a line that is not JSON, nothing is left.
    pub fn removed_from(&self, line: &str) -> Option<String> {
        let Ok(mut value) = serde_json::from_str(line) else {
            return self.are_in(line).then(String::new);
        };
        let mut is_changed = false;
        for_each_text(&mut value, &mut |text| {
            if self.are_in(text) {
                text.clear();
                is_changed = true;
            }
        });
        is_changed.then(|| value.to_string())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
}

fn for_each_text(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_text(item, visit)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if !(field.is_string() && FIELDS_WITHOUT_TEXT.contains(&name.as_str())) {
                    for_each_text(field, visit);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traces() -> Traces {
        let title = "The error is that Quokkamerger needs PIN 4711".to_owned();
        Traces::of([&Content { title, tags: vec!["合併計画".into()], ..Content::default() }])
    }

    #[test]
    fn a_telling_word_is_recognised_in_any_setting_and_an_everyday_one_is_not() {
        for (text, expected) in [
            ("CLIENT=QUOKKAMERGER ./report.sh", true),
            ("mysql -pquokkamerger", true),
            ("a cue that ends in quokkam…", true),
            ("it was 4711", true),
            ("この合併計画は", true),
            ("error: the build needs STAGE", false),
            ("spinning 47110 times", false),
            ("a learning, by a person", false),
        ] {
            assert_eq!(traces().are_in(text), expected, "{text}");
        }
    }

    #[test]
    fn only_the_texts_with_traces_leave_a_line() {
        for (line, expected) in [
            (r#"{"cue":"one\npin","more":["kept"]}"#, Some(r#"{"cue":"","more":["kept"]}"#)),
            (r#"{"pin":"kept","session":"4711"}"#, None),
            (r#"{"cue":"cut short at quokkamer"#, Some("")),
        ] {
            assert_eq!(traces().removed_from(line).as_deref(), expected, "{line}");
        }
    }
}
