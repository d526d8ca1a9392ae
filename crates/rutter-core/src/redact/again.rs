//! Masking a value in what was stored before the value was known to be secret.

use serde::Serialize;
use serde_json::Value;

use super::json::STRUCTURAL;
use super::{MASK, Redacted, Redactor};

/// Fields that are made from other text by cutting it, or by changing its digits and letter case. A
/// fingerprint does not find what is left of a value there.
const DERIVED: &[&str] = &["commands", "errors", "marks", "signature", "title"];

/// This many letters of a value in a row, in a derived field, are a trace of it.
const TRACE_LEN: usize = 5;

/// Stands for [`MASK`] where that does not fit. It is shorter than any value with a fingerprint, and
/// Unicode sets it aside for a program's own use.
const SHORT_MASK: &str = "\u{fdd0}";

impl Redactor {
    /// Redacts `stored` again, or returns `None` if it holds none of the known values.
    pub fn again(&self, stored: &impl Serialize) -> Option<Redacted> {
        let mut json = serde_json::to_value(stored).ok()?;
        let mut values = Vec::new();
        for_each_string(&mut json, "", &mut |_, text| {
            let mut found = Vec::new();
            self.known.find(text.as_bytes(), &mut found);
            values.extend(found.into_iter().map(|span| letters(&text.as_bytes()[span])));
        });
        if values.is_empty() {
            return None;
        }
        for_each_string(&mut json, "", &mut |field, text| {
            if DERIVED.contains(&field) {
                *text = without_traces(&self.text(text), &values);
            }
        });
        Some(self.json(&json))
    }
}

impl Redacted {
    /// The JSON in exactly `len` bytes, to be written over the line that it was made from. If it
    /// cannot fit, this is only spaces. [`Self::widened`] undoes it.
    pub fn fitted(&self, len: usize) -> Vec<u8> {
        let short = self.as_str().replace(MASK, SHORT_MASK);
        let fitting = [self.as_str(), &short].into_iter().find(|line| line.len() <= len);
        let mut line = Vec::from(fitting.unwrap_or_default());
        line.resize(len, b' ');
        line
    }

    /// A stored line, with its masks at full length again if it was [fitted](Self::fitted).
    pub fn widened(line: &[u8]) -> String {
        String::from_utf8_lossy(line).replace(SHORT_MASK, MASK)
    }
}

/// Calls `visit` with each string that holds text, and the name of its field.
fn for_each_string(json: &mut Value, field: &str, visit: &mut impl FnMut(&str, &mut String)) {
    match json {
        _ if STRUCTURAL.contains(&field) => {}
        Value::String(text) => visit(field, text),
        Value::Array(items) => {
            for item in items {
                for_each_string(item, field, visit);
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                for_each_string(value, name, visit);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Masks each word of `text` that has a trace of one of `values`, which are given as [`letters`].
fn without_traces(text: &str, values: &[Vec<u8>]) -> String {
    let is_gap = |character: char| character.is_whitespace() || "=`'\"".contains(character);
    let is_trace = |word: &str| {
        let word = letters(word.as_bytes());
        let mut runs = values.iter().flat_map(|value| value.windows(TRACE_LEN));
        !word.is_empty() && values.contains(&word)
            || runs.any(|run| memchr::memmem::find(&word, run).is_some())
    };
    let mut masked = String::new();
    for word_and_gap in text.split_inclusive(is_gap) {
        let word = word_and_gap.trim_end_matches(is_gap);
        masked.push_str(if is_trace(word) { MASK } else { word });
        masked.push_str(&word_and_gap[word.len()..]);
    }
    masked
}

/// The letters of `text`, in lower case.
fn letters(text: &[u8]) -> Vec<u8> {
    text.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect()
}
