//! Every key, and what its value must be.

use serde_json::Value;

use super::Delivery;
use super::layer::{self, Trust};
use crate::redact::{MASK, Redactor};
use crate::{Adapter, Compression, Format, Hydration, Method, Strategy};

/// What a key's value must be.
#[derive(Debug, Clone, Copy)]
pub(super) enum Check {
    Switch,
    Threshold,
    Limit,
    Multiplier,
    Word(&'static [&'static str]),
    Text,
    /// Text that is never shown.
    Secret,
    Service,
    File,
}

/// The keys of one kind of memory, or of one host, follow from its name.
macro_rules! keys {
    (kinds: $($kind:literal)*; tools: $($tool:literal)*; $($key:literal: $check:expr,)*) => {
        &[
            $(($key, $check),)*
            $(
                (concat!("injection.types.", $kind, ".enabled"), Check::Switch),
                (concat!("injection.types.", $kind, ".threshold"), Check::Threshold),
                (concat!("injection.types.", $kind, ".limit"), Check::Limit),
            )*
            $(
                (concat!("context_injection.tools.", $tool, ".enabled"), Check::Switch),
                (concat!("context_injection.tools.", $tool, ".adapter"), Check::Word(Adapter::WORDS)),
                (concat!("context_injection.tools.", $tool, ".format"), Check::Word(Format::WORDS)),
                (concat!("context_injection.tools.", $tool, ".template"), Check::Text),
                (concat!("context_injection.tools.", $tool, ".injection_method"), Check::Word(Method::WORDS)),
                (concat!("context_injection.tools.", $tool, ".injection_path"), Check::File),
                (concat!("context_injection.tools.", $tool, ".token_budget"), Check::Limit),
            )*
        ]
    };
}

pub(super) const KEYS: &[(&str, Check)] = keys! {
    kinds: "gotcha" "decision" "learning";
    tools: "claude_code" "github_codex" "google_gemini" "other";
    "enabled": Check::Switch,
    "capture.enabled": Check::Switch,
    "capture.threshold": Check::Threshold,
    "injection.enabled": Check::Switch,
    "injection.hydration": Check::Word(Hydration::WORDS),
    "injection.hook_multipliers.Read": Check::Multiplier,
    "injection.hook_multipliers.Edit": Check::Multiplier,
    "injection.hook_multipliers.Write": Check::Multiplier,
    "injection.hook_multipliers.Bash": Check::Multiplier,
    "context_injection.enabled": Check::Switch,
    "context_injection.rule_selection.include_global": Check::Switch,
    "context_injection.rule_selection.include_project": Check::Switch,
    "context_injection.rule_selection.max_rules": Check::Limit,
    "context_injection.rule_selection.authority_precedence": Check::Switch,
    "context_injection.token_management.strategy": Check::Word(Strategy::WORDS),
    "context_injection.token_management.compression": Check::Word(Compression::WORDS),
    "context_injection.token_management.absolute_rules_protected": Check::Switch,
    "auto_sync": Check::Switch,
    "user_remote": Check::Text,
    "project_id": Check::Text,
    "daemon.url": Check::Text,
    "daemon.token": Check::Secret,
    "daemon.ca_file": Check::Text,
    "daemon.timeout_ms": Check::Limit,
    "qdrant.url": Check::Text,
    "qdrant.api_key": Check::Secret,
    "qdrant.shards": Check::Limit,
    "qdrant.replicas": Check::Limit,
    "ollama_host": Check::Service,
    "chat_model": Check::Text,
    "embedding_model": Check::Text,
};

/// The top-level keys that decide where memories and tokens go, and that no file in a project can set.
const PERSONAL: [&str; 3] = ["daemon", "qdrant", "user_remote"];

/// The value to use, unless the one beneath stays, and what is wrong with the one that was given.
pub(super) type Checked = (Option<Value>, Option<String>);

impl Check {
    /// Checks what a layer gives for `key`, over the value `beneath`.
    pub(super) fn apply(self, key: &str, given: &Value, beneath: &Value, trust: Trust) -> Checked {
        if trust != Trust::Own && PERSONAL.iter().any(|section| key.starts_with(section)) {
            return (None, Some("only your own config.yaml or a variable may set".to_owned()));
        }
        let (taken, problem) = self.correct(given);
        let overreach = taken
            .as_ref()
            .filter(|taken| trust == Trust::Cloned && *taken != beneath)
            .and_then(|taken| self.overreach(key, taken, beneath));
        match overreach {
            Some(what) => {
                (None, Some(format!("would {what}, and a file that came with a clone may not")))
            }
            None => (taken, problem),
        }
    }

    /// `value` as it may be printed or logged.
    pub(super) fn shown(self, value: &Value) -> Value {
        match (self, value) {
            (_, Value::Null) => Value::Null,
            (Self::Secret, _) => MASK.into(),
            // A URL can hold a password.
            (_, Value::String(text)) => Redactor::default().text(text).into(),
            _ => value.clone(),
        }
    }

    fn correct(self, given: &Value) -> Checked {
        let refused = |problem: &str| (None, Some(problem.to_owned()));
        let corrected = |value: Value, problem: &str| (Some(value), Some(problem.to_owned()));
        match (self, given.as_f64(), given.as_str()) {
            (Self::Switch, ..) if !given.is_boolean() => refused("is not true or false"),
            (Self::Threshold | Self::Limit, None, _) => refused("is not a number"),
            (Self::Threshold, Some(number), _) if !(0.0..=1.0).contains(&number) => {
                corrected(number.clamp(0.0, 1.0).into(), "is not between 0 and 1")
            }
            (Self::Limit, Some(..1.0), _) => corrected(1.into(), "is less than 1"),
            #[expect(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                reason = "it rounds down"
            )]
            (Self::Limit, Some(number), _) => (
                Some((number as u32).into()),
                (number.fract() > 0.0).then(|| "is not a whole number".to_owned()),
            ),
            (Self::Multiplier, None, _) => corrected(1.0.into(), "is not a number"),
            (Self::Multiplier, Some(number), _) if !(0.5..=2.0).contains(&number) => {
                corrected(number.into(), "is outside the recommended range of 0.5 to 2.0")
            }
            (Self::Word(words), _, given) => match words
                .iter()
                .find(|word| given.is_some_and(|given| given.eq_ignore_ascii_case(word)))
            {
                Some(&word) => (Some(word.into()), None),
                None => refused(&format!("is not one of {}", words.join(", "))),
            },
            (Self::Text | Self::Secret | Self::Service | Self::File, _, None) => {
                refused("is not text")
            }
            (Self::Text | Self::Secret | Self::Service | Self::File, _, Some("")) => {
                (Some(Value::Null), None)
            }
            _ => (Some(given.clone()), None),
        }
    }

    /// What a stranger could do to this user by changing `key` to `taken`.
    fn overreach(self, key: &str, taken: &Value, beneath: &Value) -> Option<&'static str> {
        let (text, is_of_rules) =
            (taken.as_str().unwrap_or_default(), key.starts_with("context_injection."));
        let leaves_out = match self {
            Self::Switch => *taken == false && !key.ends_with("authority_precedence"),
            Self::Limit => taken.as_u64() < beneath.as_u64(),
            // A template decides what a rule says.
            Self::Text => true,
            _ => false,
        };
        match self {
            Self::Text if key == "project_id" => Some("choose whose memories you get"),
            Self::Service if !text.is_empty() && !layer::is_loopback(text) => {
                Some("name another machine")
            }
            Self::Switch if key == "auto_sync" && *taken == true => Some("have memories sent"),
            Self::File if !Delivery::USUAL_PATHS.contains(&text) => {
                Some("have a file of its choice written")
            }
            _ => (is_of_rules && leaves_out).then_some("hold back your rules"),
        }
    }
}
