//! Laying layers over the defaults, and correcting what makes no sense.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::Settings;
use super::keys::KEYS;
use super::layer::{self, Layer};
use crate::{Adapter, text};

/// The effective settings, and how they came about.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Config {
    /// The values.
    #[serde(flatten, serialize_with = "without_secrets")]
    pub settings: Settings,
    /// The file or variable behind each key that is not at its default.
    #[serde(rename = "sources", serialize_with = "every_source")]
    set_by: BTreeMap<&'static str, String>,
    /// What was wrong, and what was used in its place.
    pub warnings: Vec<String>,
}

impl Config {
    /// Resolves `layers`, of which the later win.
    pub fn of(layers: impl IntoIterator<Item = Layer>) -> Self {
        let mut layers = layers.into_iter().peekable();
        if layers.peek().is_none() {
            return Self {
                settings: Settings::default(),
                set_by: BTreeMap::new(),
                warnings: Vec::new(),
            };
        }
        let mut values =
            serde_json::to_value(Settings::default()).expect("settings are plain data");
        let (mut set_by, mut warnings) = (BTreeMap::new(), Vec::new());
        for Layer { name, values: given, trust } in layers {
            let mut warn = |problem: String| {
                let warning = format!("{name}: {problem}");
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            };
            let Ok(given) =
                given.map_err(|problem| warn(format!("{problem}; the file is ignored")))
            else {
                continue;
            };
            for &(key, check) in KEYS {
                let Ok(Some(given)) = lookup(&given, key).map_err(&mut warn) else { continue };
                let value = key.split('.').fold(&mut values, |tree, part| &mut tree[part]);
                let (taken, problem) = check.apply(key, given, value, trust);
                if let Some(taken) = taken {
                    *value = taken;
                    set_by.insert(key, name.clone());
                }
                if let Some(problem) = problem {
                    warn(format!(
                        "{key} is {}, which {problem}; using {}",
                        text::clip(&check.shown(given).to_string(), 60),
                        check.shown(value)
                    ));
                }
            }
        }
        for adapter_key in set_by.keys().filter(|key| key.ends_with(".adapter")) {
            let tool = adapter_key.trim_end_matches(".adapter");
            let delivery = tool.split('.').fold(&mut values, |tree, part| &mut tree[part]);
            if !set_by.contains_key(format!("{tool}.format").as_str())
                && let Ok(adapter) = Adapter::deserialize(&delivery["adapter"])
            {
                delivery["format"] = adapter.format().as_str().into();
            }
        }
        let settings = serde_json::from_value(values).expect("each value passed its key's check");
        Self { settings, set_by, warnings }
    }

    /// Each key with its effective value and its source.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Value, &str)> {
        let values = shown(&self.settings);
        KEYS.iter().map(move |(key, _)| {
            (
                *key,
                key.split('.').fold(&values, |tree, part| &tree[part]).clone(),
                source(&self.set_by, key),
            )
        })
    }
}

fn shown(settings: &Settings) -> Value {
    let mut values = serde_json::to_value(settings).expect("settings are plain data");
    for (key, check) in KEYS {
        let value = key.split('.').fold(&mut values, |tree, part| &mut tree[part]);
        *value = check.shown(value);
    }
    values
}

fn without_secrets<S: Serializer>(settings: &Settings, serializer: S) -> Result<S::Ok, S::Error> {
    shown(settings).serialize(serializer)
}

fn source<'a>(set_by: &'a BTreeMap<&str, String>, key: &str) -> &'a str {
    set_by.get(key).map_or("default", String::as_str)
}

fn every_source<S: Serializer>(
    set_by: &BTreeMap<&str, String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(KEYS.iter().map(|(key, _)| (key, source(set_by, key))))
}

/// The value that `tree` gives for `key`. A key with nothing after it gives none.
fn lookup<'a>(mut tree: &'a Value, key: &str) -> Result<Option<&'a Value>, String> {
    let mut walked = 0_usize;
    for part in key.split('.') {
        if !tree.is_object() && !tree.is_null() {
            let section = walked.checked_sub(1).map_or("the top level", |end| &key[..end]);
            return Err(format!("{section} is not a mapping of keys to values, and is ignored"));
        }
        tree = layer::field(tree, part).unwrap_or(&Value::Null);
        walked += part.len() + 1;
    }
    Ok(Some(tree).filter(|value| !value.is_null()))
}
