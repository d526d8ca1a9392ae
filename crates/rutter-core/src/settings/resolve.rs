//! Merging layers over the defaults. An invalid value is corrected or ignored, with a warning.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::Settings;
use super::keys::{KEYS, Validated};
use super::layer::{self, Layer};
use super::trust::Trust;
use crate::{Adapter, text};

/// The effective settings, and where each one came from.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Config {
    /// The effective values. Secrets are masked when they are serialized.
    #[serde(flatten, serialize_with = "serialize_masked")]
    pub settings: Settings,
    /// The file or variable that last set each key. A key that no layer set is absent.
    #[serde(rename = "sources", serialize_with = "serialize_sources")]
    set_by: BTreeMap<&'static str, String>,
    /// The keys that the user may have set to something that could not be read, each with the reason.
    #[serde(skip)]
    unread: BTreeMap<&'static str, String>,
    /// One message for each invalid value, which also says what was used instead.
    pub warnings: Vec<String>,
}

impl Config {
    /// Merges `layers` over the defaults. A later layer overrides an earlier one.
    pub fn of(layers: impl IntoIterator<Item = Layer>) -> Self {
        let mut config = Self {
            settings: Settings::default(),
            set_by: BTreeMap::new(),
            unread: BTreeMap::new(),
            warnings: Vec::new(),
        };
        let mut layers = layers.into_iter().peekable();
        // Without any layer, a hook can skip the conversion to JSON and back.
        if layers.peek().is_none() {
            return config;
        }
        let mut values = serde_json::to_value(&config.settings).expect("settings are plain data");
        for layer in layers {
            config.merge(&layer, &mut values);
        }
        config.default_formats_from_adapters(&mut values);
        config.settings = serde_json::from_value(values).expect("each value was validated");
        config
    }

    /// Each key with its effective value and its source. Secrets are masked.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Value, &str)> {
        let mut values = masked(&self.settings);
        KEYS.iter().map(move |(key, _)| {
            let value = value_at(&mut values, key).take();
            (*key, value, source(&self.set_by, key))
        })
    }

    /// Why the value that the user's own file or variable gives for `key` could not be read, if so.
    pub fn why_unread(&self, key: &str) -> Option<&str> {
        self.unread.get(key).map(String::as_str)
    }

    /// Writes the valid values of `layer` into `values`, and records a warning for each of the others.
    fn merge(&mut self, layer: &Layer, values: &mut Value) {
        let tree = match &layer.values {
            Ok(tree) => tree,
            Err(problem) => {
                for (key, _) in KEYS {
                    self.note_unread(layer, key, problem);
                }
                return self.warn(layer, &format!("{problem}; the file is ignored"));
            }
        };
        for &(key, value_type) in KEYS {
            let given = match lookup(tree, key) {
                Ok(Some(given)) => given,
                Ok(None) => continue,
                Err(problem) => {
                    self.note_unread(layer, key, &problem);
                    self.warn(layer, &problem);
                    continue;
                }
            };
            let current = value_at(values, key);
            let Validated { value, problem } =
                value_type.validate(key, given, current, layer.trust);
            if let Some(value) = value {
                *current = value;
                self.set_by.insert(key, layer.name.clone());
                self.unread.remove(key);
            } else if let Some(problem) = &problem {
                self.note_unread(layer, key, &format!("{key} {problem}"));
            }
            if let Some(problem) = problem {
                let given = value_type.masked(given).to_string();
                let given = text::clip(&given, 60);
                let used = value_type.masked(current);
                self.warn(layer, &format!("{key} is {given}, which {problem}; using {used}"));
            }
        }
    }

    /// Gives a host the format of its adapter, if the user set the adapter but not the format.
    fn default_formats_from_adapters(&self, values: &mut Value) {
        for host_key in self.set_by.keys().filter_map(|key| key.strip_suffix(".adapter")) {
            let has_format = self.set_by.contains_key(format!("{host_key}.format").as_str());
            let delivery = value_at(values, host_key);
            if !has_format && let Ok(adapter) = Adapter::deserialize(&delivery["adapter"]) {
                delivery["format"] = adapter.format().as_str().into();
            }
        }
    }

    fn note_unread(&mut self, layer: &Layer, key: &'static str, problem: &str) {
        if layer.trust == Trust::Own {
            self.unread.insert(key, format!("{}: {problem}", layer.name));
        }
    }

    /// Records a warning once. A malformed section would otherwise be reported for each key in it.
    fn warn(&mut self, layer: &Layer, problem: &str) {
        let warning = format!("{}: {problem}", layer.name);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// The node of `tree` at a dotted key such as `capture.enabled`.
fn value_at<'a>(tree: &'a mut Value, key: &str) -> &'a mut Value {
    key.split('.').fold(tree, |node, part| &mut node[part])
}

fn masked(settings: &Settings) -> Value {
    let mut values = serde_json::to_value(settings).expect("settings are plain data");
    for (key, value_type) in KEYS {
        let value = value_at(&mut values, key);
        *value = value_type.masked(value);
    }
    values
}

fn serialize_masked<S: Serializer>(settings: &Settings, serializer: S) -> Result<S::Ok, S::Error> {
    masked(settings).serialize(serializer)
}

fn source<'a>(set_by: &'a BTreeMap<&str, String>, key: &str) -> &'a str {
    set_by.get(key).map_or("default", String::as_str)
}

fn serialize_sources<S: Serializer>(
    set_by: &BTreeMap<&str, String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(KEYS.iter().map(|(key, _)| (key, source(set_by, key))))
}

/// The value that a user's `tree` gives for a dotted key. A key with an empty value counts as unset.
fn lookup<'a>(tree: &'a Value, key: &str) -> Result<Option<&'a Value>, String> {
    let mut node = tree;
    let mut part_start = 0;
    for part in key.split('.') {
        if !node.is_object() && !node.is_null() {
            let section = if part_start == 0 { "the top level" } else { &key[..part_start - 1] };
            return Err(format!("{section} is not a mapping of keys to values, and is ignored"));
        }
        node = layer::field(node, part).unwrap_or(&Value::Null);
        part_start += part.len() + 1;
    }
    Ok((!node.is_null()).then_some(node))
}
