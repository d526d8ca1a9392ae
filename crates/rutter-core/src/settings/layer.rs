//! One source of settings: a file or an environment variable.

use std::collections::BTreeMap;

use serde_json::Value;

use super::blocks::keys_named_in;
use super::given::{Fault, Given};
use super::keys::{KEYS, STORING, TOOL_KEYS, TOOLS, ValueType, is_cloud_model};
use super::trust::Trust;
use crate::front_matter::FrontMatter;
use crate::text;

/// Environment variables that other programs define, and the key that each one sets.
const FOREIGN_VARIABLES: &[(&str, &str)] = &[
    ("CS_TOOL_CAPTURE_ENABLED", "capture.enabled"),
    ("CS_CAPTURE_THRESHOLD", "capture.threshold"),
    ("QDRANT_API_KEY", "qdrant.api_key"),
    ("QDRANT_URL", "qdrant.url"),
];

/// The values that one source sets, before they are validated.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// The path of the file or the name of the variable, as warnings show it.
    pub(super) name: String,
    /// What it sets, or the reason why none of it could be read.
    pub(super) values: Result<Given, String>,
    pub(super) trust: Trust,
}

impl Layer {
    /// The size limit of a settings file. A larger one is not read.
    pub const MAX_BYTES: u64 = 256 * 1024;

    /// Parses `text` as a YAML file. A parse error becomes a warning when the layers are resolved.
    pub fn yaml(name: String, text: &str) -> Self {
        Self { name, values: Ok(Given::read(&text::with_newlines(text), 0)), trust: Trust::Own }
    }

    /// Parses `text` as a Markdown file that opens with YAML between `---` lines.
    pub fn front_matter(name: String, text: &str) -> Self {
        Self { name, values: Ok(parse_front_matter(&text::with_newlines(text))), trust: Trust::Own }
    }

    /// Stands for a file that could not be read. It turns storing off, and `problem` becomes a warning.
    pub fn unreadable(name: String, problem: String) -> Self {
        Self { name, values: Err(problem), trust: Trust::Own }
    }

    /// Returns a layer for each variable that sets a key, such as `RUTTER_INJECTION_ENABLED` for
    /// `injection.enabled`.
    pub fn variables(variables: &BTreeMap<String, String>) -> Vec<Self> {
        // The foreign names all sort before `RUTTER_`, so Rutter's own variables come later and win.
        variables.iter().filter_map(|(name, text)| Self::variable(name, text)).collect()
    }

    fn variable(name: &str, text: &str) -> Option<Self> {
        let wanted = match FOREIGN_VARIABLES.iter().find(|(foreign, _)| *foreign == name) {
            Some((_, key)) => key,
            None => name.strip_prefix("RUTTER_")?,
        };
        let wanted = wanted.replace('.', "_");
        // Comparing the lengths first saves an allocation for most keys.
        let is_wanted = |key: &str| {
            key.len() == wanted.len() && key.replace('.', "_").eq_ignore_ascii_case(&wanted)
        };
        let (key, value_type) = match KEYS.iter().find(|(key, _)| is_wanted(key)) {
            Some(&(key, value_type)) => (key.to_owned(), value_type),
            None => tool_key(&wanted.to_ascii_lowercase())?,
        };
        let value = parse_variable(text.trim(), value_type);
        Some(Self { name: name.to_owned(), values: Ok(Given::one(key, value)), trust: Trust::Own })
    }

    /// Whether it sets a key that can make memories travel to or from another machine.
    pub fn configures_sharing(&self) -> bool {
        let is_in_cloud = |key| self.get(key).and_then(Value::as_str).is_some_and(is_cloud_model);
        ["auto_sync", "project_id", "ollama_host"].iter().any(|key| self.get(key).is_some())
            || ["chat_model", "embedding_model"].into_iter().any(is_in_cloud)
    }

    /// Whether it turns on a key that has the text of sessions stored.
    pub fn turns_storing_on(&self) -> bool {
        STORING.iter().any(|key| self.get(key) == Some(&Value::Bool(true)))
    }

    /// Whether it sets a limit of the history.
    pub fn limits_history(&self) -> bool {
        self.get("history.max_days").is_some() || self.get("history.max_megabytes").is_some()
    }

    /// Whether it sets any key for the injection of rules.
    pub fn configures_rules(&self) -> bool {
        let is_about_rules = |key: &String| key.starts_with("context_injection.");
        self.values.as_ref().is_ok_and(|given| given.entries.keys().any(is_about_rules))
    }

    /// Replaces the trust of this layer, which is [`Trust::Own`] at first.
    pub fn with_trust(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.values.as_ref().ok()?.get(key)
    }
}

/// The key of a tool that a variable sets, given its name in lower case and without its prefix.
fn tool_key(variable: &str) -> Option<(String, ValueType)> {
    let rest = variable.strip_prefix(&TOOLS.replace('.', "_"))?.strip_prefix('_')?;
    TOOL_KEYS.iter().find_map(|&(field, value_type)| {
        let tool = rest.strip_suffix(field)?.strip_suffix('_')?;
        Some((format!("{TOOLS}.{tool}.{field}"), value_type))
    })
}

/// Parses the front matter of `text`. A blank file sets nothing, and the closing line may be missing.
fn parse_front_matter(text: &str) -> Given {
    match FrontMatter::split(text) {
        Some(front_matter) => Given::read(front_matter.yaml, front_matter.lines_before),
        None if text.trim().is_empty() => Given::default(),
        None => {
            let problem = "it does not open with a `---` line; the file is ignored".to_owned();
            // Notes may use the same words, so only what looks like a key counts.
            let names = text.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
            let lost = names.filter(|name| !name.contains(' ')).flat_map(keys_named_in).collect();
            Given { faults: vec![Fault { line: 1, problem, lost }], ..Given::default() }
        }
    }
}

/// Converts the text of a variable to the type of its key. Text that does not convert stays text,
/// so that validation reports it.
fn parse_variable(text: &str, value_type: ValueType) -> Value {
    match value_type {
        ValueType::Bool => match text.to_ascii_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => true.into(),
            "false" | "0" | "no" | "off" => false.into(),
            _ => text.into(),
        },
        ValueType::Threshold | ValueType::Limit | ValueType::Multiplier => {
            match text.parse::<f64>() {
                Ok(number) if number.is_finite() => number.into(),
                _ => text.into(),
            }
        }
        ValueType::Globs => {
            // As in `PATH`, Windows needs the colon for its drives.
            let separator = if cfg!(windows) { ';' } else { ':' };
            text.split(separator).filter(|glob| !glob.is_empty()).collect()
        }
        _ => text.into(),
    }
}
