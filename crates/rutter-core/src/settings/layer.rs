//! One source of settings: a file or an environment variable.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::keys::{KEYS, STORING, TOOL_KEYS, TOOLS, ValueType};
use super::trust::{Trust, is_loopback};
use crate::front_matter::FrontMatter;
use crate::{text, yaml};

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
    /// A tree in the shape of [`Settings`](super::Settings), or the reason why it could not be read.
    pub(super) values: Result<Value, String>,
    pub(super) trust: Trust,
}

impl Layer {
    /// The size limit of a settings file. A larger one is not read.
    pub const MAX_BYTES: u64 = 256 * 1024;

    /// Parses `text` as a YAML file. A parse error becomes a warning when the layers are resolved.
    pub fn yaml(name: String, text: &str) -> Self {
        Self { name, values: yaml::parse(text), trust: Trust::Own }
    }

    /// Parses `text` as a Markdown file that opens with YAML between `---` lines.
    pub fn front_matter(name: String, text: &str) -> Self {
        Self { name, values: parse_front_matter(&text::with_newlines(text)), trust: Trust::Own }
    }

    /// Stands for a file that could not be read. It sets nothing, and `problem` becomes a warning.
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
        let tree = key.rsplit('.').fold(value, |inner, part| json!({ part: inner }));
        Some(Self { name: name.to_owned(), values: Ok(tree), trust: Trust::Own })
    }

    /// Whether it sets a key that can make memories travel to or from another machine.
    pub fn configures_sharing(&self) -> bool {
        let ollama_host = self.get("ollama_host").and_then(Value::as_str);
        self.get("auto_sync").is_some()
            || self.get("project_id").is_some()
            || ollama_host.is_some_and(|url| !is_loopback(url))
    }

    /// Whether it turns on a key that has the text of sessions stored.
    pub fn turns_storing_on(&self) -> bool {
        let Ok(values) = &self.values else { return false };
        let is_on = |key: &&str| key.split('.').try_fold(values, field) == Some(&Value::Bool(true));
        STORING.iter().any(is_on)
    }

    /// Whether it sets a limit of the history.
    pub fn limits_history(&self) -> bool {
        let is_set = |name| self.get("history").and_then(|keys| field(keys, name)).is_some();
        is_set("max_days") || is_set("max_megabytes")
    }

    /// Whether it sets any key for the injection of rules.
    pub fn configures_rules(&self) -> bool {
        self.get("context_injection").is_some()
    }

    /// Replaces the trust of this layer, which is [`Trust::Own`] at first.
    pub fn with_trust(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }

    fn get(&self, top_level_key: &str) -> Option<&Value> {
        field(self.values.as_ref().ok()?, top_level_key)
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

/// Looks up a field of an object by its name in any letter case. An exact match is preferred.
pub(super) fn field<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let fields = object.as_object()?;
    fields.get(name).or_else(|| {
        let (_, value) = fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value)
    })
}

/// Parses the front matter of `text`. A blank file sets nothing, and the closing line may be missing.
fn parse_front_matter(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    let front_matter = FrontMatter::split(text).ok_or("it does not open with a `---` line")?;
    // The padding makes the line numbers in a parse error those of the file.
    let padding = "\n".repeat(front_matter.lines_before);
    yaml::parse(&format!("{padding}{}", front_matter.yaml))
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
