//! One source of settings: a file or a variable.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::keys::{Check, KEYS};
use crate::front_matter::FrontMatter;
use crate::{text, yaml};

/// Variables that other programs know, and the keys that they set.
const ALIASES: &[(&str, &str)] = &[
    ("CS_TOOL_CAPTURE_ENABLED", "capture.enabled"),
    ("CS_CAPTURE_THRESHOLD", "capture.threshold"),
    ("QDRANT_API_KEY", "qdrant.api_key"),
    ("QDRANT_URL", "qdrant.url"),
];

/// Whose word a layer is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// This user wrote it.
    Own,
    /// It lies in the project's folder. Git does not track it, but an archive could have brought it,
    /// so it cannot name a daemon or a remote.
    Untracked,
    /// It came with a clone, so it cannot send memories elsewhere, hold back rules or choose files.
    Cloned,
}

/// The values that one source sets, before they are checked.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// The file or variable.
    pub(super) name: String,
    /// A tree like [`Settings`](super::Settings), or why there is none.
    pub(super) values: Result<Value, String>,
    pub(super) trust: Trust,
}

impl Layer {
    /// A larger file is not read.
    pub const MAX_BYTES: u64 = 256 * 1024;

    /// A YAML file.
    pub fn yaml(name: String, text: &str) -> Self {
        Self { name, values: yaml::parse(text), trust: Trust::Own }
    }

    /// A Markdown file that opens with YAML between `---` lines.
    pub fn front_matter(name: String, text: &str) -> Self {
        Self { name, values: parse_front_matter(&text::with_newlines(text)), trust: Trust::Own }
    }

    /// A file that could not be read.
    pub fn unreadable(name: String, problem: String) -> Self {
        Self { name, values: Err(problem), trust: Trust::Own }
    }

    /// A layer for each variable that is set: `RUTTER_INJECTION_ENABLED` for `injection.enabled`.
    pub fn variables(variables: &BTreeMap<String, String>) -> Vec<Self> {
        // The aliases sort before `RUTTER_`, and so lie beneath it.
        let layer = |(name, text): (&String, &String)| {
            let alias = ALIASES.iter().find(|(alias, _)| alias == name).map(|(_, key)| *key);
            let wanted = alias.or_else(|| name.strip_prefix("RUTTER_"))?.replace('.', "_");
            let is_wanted = |key: &str| {
                key.len() == wanted.len() && key.replace('.', "_").eq_ignore_ascii_case(&wanted)
            };
            let (key, check) = KEYS.iter().find(|(key, _)| is_wanted(key))?;
            let values = key
                .rsplit('.')
                .fold(scalar(text.trim(), *check), |inner, part| json!({ part: inner }));
            Some(Self { name: name.clone(), values: Ok(values), trust: Trust::Own })
        };
        variables.iter().filter_map(layer).collect()
    }

    /// Whether it has memories sent to another machine, which is when its [`Trust`] matters.
    pub fn reaches_out(&self) -> bool {
        let host =
            self.values.as_ref().ok().and_then(|values| field(values, "ollama_host")?.as_str());
        let has = |key| self.values.as_ref().is_ok_and(|values| field(values, key).is_some());
        has("auto_sync") || has("project_id") || host.is_some_and(|url| !is_loopback(url))
    }

    /// Whether it has a say on rules, which is when its [`Trust`] matters too.
    pub fn configures_rules(&self) -> bool {
        self.values.as_ref().is_ok_and(|values| field(values, "context_injection").is_some())
    }

    /// This layer, with another author.
    pub fn with_trust(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }
}

/// The field of an object, by its name in any letter case.
pub(super) fn field<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let mut fields = object.as_object()?.iter();
    object.get(name).or_else(|| Some(fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1))
}

/// Whether a URL, or a host and port, is of this machine.
pub fn is_loopback(url: &str) -> bool {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/');
    let host = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    matches!(host.map_or(authority, |(host, _)| host), "localhost" | "127.0.0.1" | "[::1]")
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

/// A variable has no types, and shells have their own words for yes and no.
fn scalar(text: &str, check: Check) -> Value {
    let is_switch = matches!(check, Check::Switch);
    let is_number = matches!(check, Check::Threshold | Check::Limit | Check::Multiplier);
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" if is_switch => true.into(),
        "false" | "0" | "no" | "off" if is_switch => false.into(),
        _ => text
            .parse::<f64>()
            .ok()
            .filter(|number| is_number && number.is_finite())
            .map_or_else(|| text.into(), Value::from),
    }
}
