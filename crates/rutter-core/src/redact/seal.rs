//! The one way to make something that may be written.

use std::borrow::Cow;
use std::mem;

use serde::Serialize;
use serde_json::{Map, Value};

use super::Redactor;

/// One line of JSON that has been through [`Redactor::seal`].
///
/// The notes, the queue and the logs accept nothing else, so forgetting to redact is a type error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redacted(String);

impl Redacted {
    /// The JSON, without a line ending.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Redactor {
    /// Serialises `value` as compact JSON with sorted keys and every string redacted.
    ///
    /// # Panics
    ///
    /// If the type has no JSON form, such as a map keyed by tuples.
    pub fn seal(&self, value: &impl Serialize) -> Redacted {
        let mut json = serde_json::to_value(value).expect("sealed types are plain data");
        // Strings are redacted before they are escaped, so no mask can break the syntax.
        let mut pending = vec![&mut json];
        while let Some(node) = pending.pop() {
            match node {
                Value::String(text) => *text = self.owned(mem::take(text)),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => {
                    redact_keys(fields);
                    pending.extend(fields.values_mut());
                }
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        // Any crate in the build can switch `serde_json` to insertion order.
        json.sort_all_objects();
        Redacted(json.to_string())
    }

    fn owned(&self, text: String) -> String {
        match self.text(&text) {
            Cow::Borrowed(same) if same == text => text,
            masked => masked.into_owned(),
        }
    }
}

/// By pattern only: a known value that happens to spell a field's name must not rename the field.
fn redact_keys(fields: &mut Map<String, Value>) {
    let patterns = Redactor::default();
    let redact = |(key, value)| (patterns.owned(key), value);
    *fields = mem::take(fields).into_iter().map(redact).collect();
}
