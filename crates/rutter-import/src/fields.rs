//! The fields of a JSON object or a front matter. Reading a field removes it, so that the import
//! can report the ones that are left as ignored.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The fields that have not been read yet. Names are in lower case, and null values are dropped.
#[derive(Default)]
pub(crate) struct Fields(pub(crate) Map<String, Value>);

impl Fields {
    pub(crate) fn new(object: Map<String, Value>) -> Self {
        let present = object.into_iter().filter(|(_, value)| !value.is_null());
        Self(present.map(|(name, value)| (name.trim().to_lowercase(), value)).collect())
    }

    /// Reads a field strictly: a value of the wrong type is an error.
    pub(crate) fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, String> {
        let value = self.0.remove(name).map(serde_json::from_value);
        value.transpose().map_err(|error| format!("{name:?}: {error}"))
    }

    /// Reads a field with `read`. If that returns `None`, the field stays [unread](Self::unread).
    pub(crate) fn lenient<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        let value = read(self.0.get(name)?)?;
        self.0.remove(name);
        Some(value)
    }

    /// Reads a field as text. Numbers and booleans count too, because YAML parses a title such as
    /// `404` as a number.
    pub(crate) fn text(&mut self, name: &str) -> Option<String> {
        self.lenient(name, scalar).filter(|text| !text.trim().is_empty())
    }

    /// Reads a field that is either a list or a comma-separated string.
    pub(crate) fn list(&mut self, name: &str) -> Vec<String> {
        let read = |value: &Value| match value {
            Value::Array(items) => {
                items.iter().filter(|item| !item.is_null()).map(scalar).collect()
            }
            other => {
                let text = scalar(other)?;
                Some(text.split(',').map(|word| word.trim().to_owned()).collect())
            }
        };
        let mut items: Vec<String> = self.lenient(name, read).unwrap_or_default();
        items.retain(|item| !item.is_empty());
        items
    }

    pub(crate) fn time(&mut self, name: &str) -> Option<Timestamp> {
        self.lenient(name, |value| time(value.as_str()?))
    }

    /// The names of the fields that were not read, apart from those that are `expected` to be left.
    pub(crate) fn unread(self, expected: &[&str]) -> BTreeSet<String> {
        self.0
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| !expected.contains(&name.as_str()))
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

/// Parses a time or a date in ISO 8601. One without an offset is taken as UTC.
pub(crate) fn time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}
