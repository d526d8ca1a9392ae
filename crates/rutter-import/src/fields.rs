//! The fields of a JSON object or a front matter, taken one by one so that the rest can be named.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// By their names in lower case, without the null ones.
#[derive(Default)]
pub(crate) struct Fields(pub(crate) Map<String, Value>);

impl Fields {
    pub(crate) fn new(object: Map<String, Value>) -> Self {
        let present = object.into_iter().filter(|(_, value)| !value.is_null());
        Self(present.map(|(name, value)| (name.trim().to_lowercase(), value)).collect())
    }

    /// A field that must have its type.
    pub(crate) fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, String> {
        let value = self.0.remove(name).map(serde_json::from_value);
        value.transpose().map_err(|error| format!("{name:?}: {error}"))
    }

    /// A field as `read` understands it. One that it does not stays among [the rest](Self::rest).
    pub(crate) fn lenient<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        read(self.0.get(name)?).inspect(|_| drop(self.0.remove(name)))
    }

    /// YAML makes a number of a title such as `404`.
    pub(crate) fn text(&mut self, name: &str) -> Option<String> {
        self.lenient(name, scalar).filter(|text| !text.trim().is_empty())
    }

    /// A list, or words between commas.
    pub(crate) fn list(&mut self, name: &str) -> Vec<String> {
        let read = |value: &Value| match value {
            Value::Array(items) => {
                items.iter().filter(|item| !item.is_null()).map(scalar).collect()
            }
            other => Some(
                scalar(other)?.split(',').map(|word| word.trim().to_owned()).collect::<Vec<_>>(),
            ),
        };
        self.lenient(name, read)
            .unwrap_or_default()
            .into_iter()
            .filter(|item| !item.is_empty())
            .collect()
    }

    pub(crate) fn time(&mut self, name: &str) -> Option<Timestamp> {
        self.lenient(name, |value| time(value.as_str()?))
    }

    /// The names of the fields that were not taken, but for those that are `known` to say nothing more.
    pub(crate) fn rest(self, known: &[&str]) -> BTreeSet<String> {
        self.0
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| !known.contains(&name.as_str()))
            .collect()
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A time or a date in ISO 8601. Without an offset it is taken as UTC.
pub(crate) fn time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}
