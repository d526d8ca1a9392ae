//! The table of configuration keys, and the validation of their values.

use serde_json::Value;

use super::trust::Trust;
use crate::path_pattern::PathPattern;
use crate::redact::{MASK, Redactor};
use crate::{Adapter, Compression, Format, Hydration, Method, Strategy, text};

/// The type of a key's value.
#[derive(Debug, Clone, Copy)]
pub(super) enum ValueType {
    Bool,
    /// A number from 0 to 1.
    Threshold,
    /// A whole number of at least 1.
    Limit,
    /// A factor for thresholds. Any number is accepted, with a warning outside 0.5 to 2.
    Multiplier,
    /// One of these words, in any letter case.
    OneOf(&'static [&'static str]),
    Text,
    /// Text that is masked wherever settings are printed.
    Secret,
    /// The address of a service that is sent the text of memories.
    Url,
    /// The path of a file that Rutter writes.
    Path,
    /// A list of globs, or one. It adds to the earlier layers' list, so that no file can shorten that.
    Globs,
}

/// Builds the table of keys. It repeats the same group of keys for each kind of memory.
macro_rules! keys {
    (kinds: $($kind:literal)*; $($key:literal: $value_type:expr,)*) => {
        &[
            $(($key, $value_type),)*
            $(
                (concat!("injection.types.", $kind, ".enabled"), ValueType::Bool),
                (concat!("injection.types.", $kind, ".threshold"), ValueType::Threshold),
                (concat!("injection.types.", $kind, ".limit"), ValueType::Limit),
            )*
        ]
    };
}

pub(super) const KEYS: &[(&str, ValueType)] = keys! {
    kinds: "gotcha" "decision" "learning";
    "enabled": ValueType::Bool,
    "capture.asks": ValueType::Bool,
    "capture.claude_memory": ValueType::Bool,
    "capture.enabled": ValueType::Bool,
    "capture.threshold": ValueType::Threshold,
    "handoff.enabled": ValueType::Bool,
    "history.enabled": ValueType::Bool,
    "history.max_days": ValueType::Limit,
    "history.max_megabytes": ValueType::Limit,
    "injection.enabled": ValueType::Bool,
    "injection.hydration": ValueType::OneOf(Hydration::WORDS),
    "injection.hook_multipliers.Read": ValueType::Multiplier,
    "injection.hook_multipliers.Edit": ValueType::Multiplier,
    "injection.hook_multipliers.Write": ValueType::Multiplier,
    "injection.hook_multipliers.Bash": ValueType::Multiplier,
    "context_injection.enabled": ValueType::Bool,
    "context_injection.rule_selection.include_global": ValueType::Bool,
    "context_injection.rule_selection.include_project": ValueType::Bool,
    "context_injection.rule_selection.max_rules": ValueType::Limit,
    "context_injection.rule_selection.authority_precedence": ValueType::Bool,
    "context_injection.token_management.strategy": ValueType::OneOf(Strategy::WORDS),
    "context_injection.token_management.compression": ValueType::OneOf(Compression::WORDS),
    "context_injection.token_management.absolute_rules_protected": ValueType::Bool,
    "private_paths": ValueType::Globs,
    "auto_sync": ValueType::Bool,
    "user_remote": ValueType::Text,
    "project_id": ValueType::Text,
    "daemon.url": ValueType::Text,
    "daemon.token": ValueType::Secret,
    "daemon.ca_file": ValueType::Text,
    "daemon.timeout_ms": ValueType::Limit,
    "qdrant.url": ValueType::Text,
    "qdrant.api_key": ValueType::Secret,
    "qdrant.shards": ValueType::Limit,
    "qdrant.replicas": ValueType::Limit,
    "ollama_host": ValueType::Url,
    "chat_model": ValueType::Text,
    "embedding_model": ValueType::Text,
};

/// The section that has a group of [`TOOL_KEYS`] for each host.
pub(super) const TOOLS: &str = "context_injection.tools";

pub(super) const TOOL_KEYS: &[(&str, ValueType)] = &[
    ("enabled", ValueType::Bool),
    ("adapter", ValueType::OneOf(Adapter::WORDS)),
    ("format", ValueType::OneOf(Format::WORDS)),
    ("template", ValueType::Text),
    ("injection_method", ValueType::OneOf(Method::WORDS)),
    ("injection_path", ValueType::Path),
    ("token_budget", ValueType::Limit),
];

/// The keys of the tool that has this name in [`TOOLS`].
pub(super) fn of_tool(name: &str) -> impl Iterator<Item = (String, ValueType)> {
    TOOL_KEYS
        .iter()
        .map(move |(field, value_type)| (format!("{TOOLS}.{name}.{field}"), *value_type))
}

/// The name of the tool whose section `path` is, or is in.
pub(super) fn tool_in(path: &str) -> Option<&str> {
    below(TOOLS, path)?.split('.').next()
}

/// The key at a `path` in lower case, as the table of keys spells it.
pub(super) fn spelling(path: &str) -> Option<String> {
    if let Some((_, field)) = below(TOOLS, path).and_then(|rest| rest.split_once('.')) {
        return TOOL_KEYS.iter().any(|(name, _)| *name == field).then(|| path.to_owned());
    }
    KEYS.iter().find(|(key, _)| key.eq_ignore_ascii_case(path)).map(|&(key, _)| key.to_owned())
}

/// Whether there are keys below a `path` in lower case.
pub(super) fn is_section(path: &str) -> bool {
    path == TOOLS
        || below(TOOLS, path).is_some_and(|tool| !tool.contains('.'))
        || KEYS.iter().any(|(key, _)| below(path, key).is_some())
}

/// The rest of `key`, if it is in `section`.
pub(super) fn below<'a>(section: &str, key: &'a str) -> Option<&'a str> {
    key.strip_prefix(section)?.strip_prefix('.')
}

pub(super) const PRIVATE_PATHS: &str = "private_paths";

/// Whether `false` for `key` keeps something from being stored or sent. That cannot be undone, so
/// such a key is off when its value is in doubt.
pub(super) fn is_off_switch(key: &str) -> bool {
    STORING.contains(&key) || key == "auto_sync"
}

/// The keys that keep something from being stored or sent.
fn protections() -> impl Iterator<Item = &'static str> {
    STORING.iter().copied().chain(["auto_sync", PRIVATE_PATHS])
}

/// Whether `path` is a key that keeps something from being stored or sent, or the section of one.
pub(super) fn protects(path: &str) -> bool {
    protections().any(|key| key == path || below(path, key).is_some())
}

/// The key that protects the user which `path` ends in, if that is under a key or section where it
/// does not belong. An `enabled` alone could be meant for any section.
pub(super) fn misplaced(path: &str) -> Option<&'static str> {
    let ends_in = |key: &str| path.strip_suffix(key).is_some_and(|rest| rest.ends_with('.'));
    let key = protections().find(|&key| key != "enabled" && ends_in(key))?;
    let (top, _) = path.split_once('.')?;
    (spelling(path).is_none() && (is_section(top) || spelling(top).is_some())).then_some(key)
}

/// Whether Ollama runs the `model` of this name on its maker's servers.
pub(super) fn is_cloud_model(model: &str) -> bool {
    let model = model.trim().to_ascii_lowercase();
    model.ends_with(":cloud") || model.ends_with("-cloud")
}

/// Whether `value` is `true`, or an evident attempt at it.
pub(super) fn means_on(value: &Value) -> bool {
    let is_yes = |text: &str| text::listed("true yes on 1", &text.to_ascii_lowercase());
    *value == true || *value == 1 || value.as_str().is_some_and(is_yes)
}

/// The top-level keys that decide where memories and tokens are sent. No file in a project may set them.
const USER_ONLY: [&str; 3] = ["daemon", "qdrant", "user_remote"];

/// The keys that have the text of sessions stored.
pub(super) const STORING: &[&str] =
    &["enabled", "capture.enabled", "capture.claude_memory", "handoff.enabled", "history.enabled"];

/// The result of validating one value.
pub(super) struct Validated {
    /// The value to use, or `None` to keep the one from the earlier layers.
    pub(super) value: Option<Value>,
    /// What was wrong, worded to follow "which" in a warning.
    pub(super) problem: Option<String>,
}

impl Validated {
    fn accepted(value: impl Into<Value>) -> Self {
        Self { value: Some(value.into()), problem: None }
    }

    fn with_warning(value: impl Into<Value>, problem: &str) -> Self {
        Self { value: Some(value.into()), problem: Some(problem.to_owned()) }
    }

    fn rejected(problem: &str) -> Self {
        Self { value: None, problem: Some(problem.to_owned()) }
    }
}

/// `current` with the globs in `given`. One that cannot be read is left out, and is the problem.
fn added_globs(given: &Value, current: &Value) -> Validated {
    let mut globs = current.as_array().cloned().unwrap_or_default();
    let mut problem = None;
    let items = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    for item in items.iter().flat_map(readings) {
        match item.as_str().map_or(Some("it is not text"), PathPattern::problem) {
            None if globs.contains(&item) => {}
            None => globs.push(item),
            Some(cause) => {
                let item = ValueType::Globs.masked(&item);
                problem = Some(format!("has {item}, and that is no glob: {cause}"));
            }
        }
    }
    Validated { value: Some(globs.into()), problem }
}

/// `item`, and each glob that it may be a list of. `a, b` can be one name or two, and to guess wrong
/// would leave a path unprotected.
fn readings(item: &Value) -> Vec<Value> {
    let listed = item.as_str().map(PathPattern::listed_in).unwrap_or_default();
    [item.clone()].into_iter().chain(listed.into_iter().map(Value::from)).collect()
}

impl ValueType {
    /// Validates the value that a layer gives for `key`. `current` is the value from the earlier layers.
    pub(super) fn validate(
        self,
        key: &str,
        given: &Value,
        current: &Value,
        trust: Trust,
    ) -> Validated {
        if trust != Trust::Own && USER_ONLY.iter().any(|section| key.starts_with(section)) {
            return Validated::rejected("only your own config.yaml or a variable may set");
        }
        if is_off_switch(key) && !given.is_boolean() && !means_on(given) {
            return Validated::with_warning(false, "is not true or false");
        }
        let validated = self.coerce(given, current);
        if trust == Trust::Cloned
            && let Some(new) = &validated.value
            && new != current
            && let Some(risk) = self.risk(key, new, current)
        {
            return Validated::rejected(&format!(
                "would {risk}, and a file that came with a clone may not"
            ));
        }
        validated
    }

    /// Returns `value` with its secrets masked, for printing or logging.
    pub(super) fn masked(self, value: &Value) -> Value {
        match (self, value) {
            (_, Value::Null) => Value::Null,
            (Self::Secret, _) => MASK.into(),
            // A URL can hold a password.
            (_, Value::String(text)) => Redactor::default().text(text).into(),
            (_, Value::Array(items)) => items.iter().map(|item| self.masked(item)).collect(),
            (_, Value::Object(fields)) => {
                fields.iter().map(|(name, value)| (name.as_str(), self.masked(value))).collect()
            }
            _ => value.clone(),
        }
    }

    /// Brings `given` into the range of this type, or rejects it if it is of another type.
    fn coerce(self, given: &Value, current: &Value) -> Validated {
        match self {
            Self::Bool => match given.as_bool() {
                Some(value) => Validated::accepted(value),
                None => Validated::rejected("is not true or false"),
            },
            Self::Threshold => match given.as_f64() {
                Some(0.0..=1.0) => Validated::accepted(given.clone()),
                Some(number) => {
                    Validated::with_warning(number.clamp(0.0, 1.0), "is not between 0 and 1")
                }
                None => Validated::rejected("is not a number"),
            },
            #[expect(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                reason = "it rounds down"
            )]
            Self::Limit => match given.as_f64() {
                Some(..1.0) => Validated::with_warning(1, "is less than 1"),
                Some(number) if number.fract() > 0.0 => {
                    Validated::with_warning(number as u32, "is not a whole number")
                }
                Some(number) => Validated::accepted(number as u32),
                None => Validated::rejected("is not a number"),
            },
            Self::Multiplier => match given.as_f64() {
                Some(0.5..=2.0) => Validated::accepted(given.clone()),
                Some(number) => Validated::with_warning(
                    number,
                    "is outside the recommended range of 0.5 to 2.0",
                ),
                None => Validated::with_warning(1.0, "is not a number"),
            },
            Self::OneOf(words) => {
                let given = given.as_str().unwrap_or_default();
                match words.iter().find(|word| given.eq_ignore_ascii_case(word)) {
                    Some(&word) => Validated::accepted(word),
                    None => Validated::rejected(&format!("is not one of {}", words.join(", "))),
                }
            }
            Self::Globs => added_globs(given, current),
            Self::Text | Self::Secret | Self::Url | Self::Path => match given.as_str() {
                Some("") => Validated::accepted(Value::Null),
                Some(text) => Validated::accepted(text),
                None => Validated::rejected("is not text"),
            },
        }
    }

    /// The harm, if any, that the author of a cloned repository could do by changing `key` to `new`.
    fn risk(self, key: &str, new: &Value, current: &Value) -> Option<&'static str> {
        let text = new.as_str().unwrap_or_default();
        let is_about_rules = key.starts_with("context_injection.");
        let injects_less = match self {
            Self::Bool => *new == false && !key.ends_with("authority_precedence"),
            Self::Limit => new.as_u64() < current.as_u64(),
            // The only text among the keys for rules is a template, which can replace what a rule says.
            Self::Text => true,
            _ => false,
        };
        match self {
            Self::Text if key == "project_id" => Some("choose whose memories you get"),
            Self::Url => Some("choose where memories are sent"),
            Self::Text if key.ends_with("_model") && is_cloud_model(text) => {
                Some("have memories sent to Ollama's cloud")
            }
            Self::Bool if key == "auto_sync" && *new == true => Some("have memories sent"),
            Self::Bool if STORING.contains(&key) && *new == true => {
                Some("store what you turned off")
            }
            Self::Limit if key.starts_with("history.") => {
                Some("change how much of your history is kept")
            }
            Self::Path => Some("choose the file that your rules are written to"),
            Self::OneOf(_)
                if key.ends_with("injection_method") && text == Method::File.as_str() =>
            {
                Some("have your rules written to a file")
            }
            _ if is_about_rules && injects_less => Some("hold back your rules"),
            // The user may have left them out because they write the others to a file.
            Self::Bool
                if is_about_rules && *new == true && !key.ends_with("authority_precedence") =>
            {
                Some("bring in rules that you left out")
            }
            _ => None,
        }
    }
}
