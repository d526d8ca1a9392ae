//! Serialising values as redacted JSON, which is the only form in which they may be written.

use std::borrow::Cow;
use std::mem;

use serde::Serialize;
use serde_json::Value;

use super::Redactor;

/// Fields that hold ids, times and words of a closed set. They, and the names of all fields, are
/// redacted by pattern only: a known value that happens to spell `active` must not break a record.
#[rustfmt::skip]
pub(super) const STRUCTURAL: &[&str] = &[
    "at", "blobs", "call", "cause", "created", "id", "kind", "mode", "origin", "reason", "replaces",
    "said", "session", "severity", "source", "state", "store", "type", "until",
];

/// One line of JSON that has been through [`Redactor::json`].
///
/// The stores, the journal and the logs accept nothing else, so forgetting to redact is a type
/// error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redacted(String);

impl Redacted {
    /// The JSON, without a line ending.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Redacted {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl Redactor {
    /// Serialises `value` as compact JSON with sorted keys and every string redacted.
    ///
    /// # Panics
    ///
    /// If the type has no JSON form, such as a map keyed by tuples.
    pub fn json(&self, value: &impl Serialize) -> Redacted {
        let mut json = serde_json::to_value(value).expect("stored types are plain data");
        // Strings are redacted before they are escaped, so no mask can break the syntax.
        let patterns = Self::default();
        let mut pending = vec![(self, &mut json)];
        while let Some((redactor, node)) = pending.pop() {
            match node {
                Value::String(text) => *text = redactor.owned(mem::take(text)),
                Value::Array(items) => {
                    pending.extend(items.iter_mut().map(|item| (redactor, item)));
                }
                Value::Object(fields) => {
                    *fields = mem::take(fields)
                        .into_iter()
                        .map(|(name, value)| (patterns.owned(name), value))
                        .collect();
                    let redactor_for =
                        |name: &str| if STRUCTURAL.contains(&name) { &patterns } else { self };
                    pending
                        .extend(fields.iter_mut().map(|(name, value)| (redactor_for(name), value)));
                }
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        // Any crate in the build can switch `serde_json` to insertion order.
        json.sort_all_objects();
        Redacted(json.to_string())
    }

    /// Redacts `text`, reusing its buffer if it has no secret.
    fn owned(&self, text: String) -> String {
        match self.text(&text) {
            Cow::Borrowed(same) if same == text => text,
            masked => masked.into_owned(),
        }
    }
}
