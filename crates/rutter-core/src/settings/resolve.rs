//! Laying layers over the defaults, and correcting what makes no sense.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::Settings;
use super::layer::{self, Layer, Trust};
use crate::{Hydration, text};

/// What a key's value must be.
#[derive(Debug, Clone, Copy)]
pub(super) enum Rule {
    Switch,
    Threshold,
    Limit,
    Multiplier,
    Hydration,
    Name,
    Service,
}

pub(super) const KEYS: &[(&str, Rule)] = &[
    ("enabled", Rule::Switch),
    ("capture.enabled", Rule::Switch),
    ("capture.threshold", Rule::Threshold),
    ("injection.enabled", Rule::Switch),
    ("injection.hydration", Rule::Hydration),
    ("injection.types.gotcha.enabled", Rule::Switch),
    ("injection.types.gotcha.threshold", Rule::Threshold),
    ("injection.types.gotcha.limit", Rule::Limit),
    ("injection.types.decision.enabled", Rule::Switch),
    ("injection.types.decision.threshold", Rule::Threshold),
    ("injection.types.decision.limit", Rule::Limit),
    ("injection.types.learning.enabled", Rule::Switch),
    ("injection.types.learning.threshold", Rule::Threshold),
    ("injection.types.learning.limit", Rule::Limit),
    ("injection.hook_multipliers.Read", Rule::Multiplier),
    ("injection.hook_multipliers.Edit", Rule::Multiplier),
    ("injection.hook_multipliers.Write", Rule::Multiplier),
    ("injection.hook_multipliers.Bash", Rule::Multiplier),
    ("ollama_host", Rule::Service),
    ("chat_model", Rule::Name),
    ("embedding_model", Rule::Name),
];

/// The effective settings, and how they came about.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Config {
    /// The values.
    #[serde(flatten)]
    pub settings: Settings,
    /// The file or variable that set each key, or `default`.
    pub sources: BTreeMap<&'static str, String>,
    /// What was wrong, and what was used in its place.
    pub warnings: Vec<String>,
}

impl Config {
    /// Resolves `layers`, of which the later win.
    pub fn of(layers: impl IntoIterator<Item = Layer>) -> Self {
        let mut values =
            serde_json::to_value(Settings::default()).expect("settings are plain data");
        let mut sources: BTreeMap<_, _> =
            KEYS.iter().map(|(key, _)| (*key, "default".to_owned())).collect();
        let mut warnings = Vec::new();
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
            for &(key, rule) in KEYS {
                let Ok(Some(given)) = lookup(&given, key).map_err(&mut warn) else { continue };
                let value = key.split('.').fold(&mut values, |tree, part| &mut tree[part]);
                let (taken, problem) = rule.check(given, trust);
                if let Some(taken) = taken {
                    *value = taken;
                    sources.insert(key, name.clone());
                }
                if let Some(problem) = problem {
                    warn(format!(
                        "{key} is {}, which {problem}; using {value}",
                        text::clip(&given.to_string(), 60)
                    ));
                }
            }
        }
        let settings = serde_json::from_value(values).expect("each value passed its key's rule");
        Self { settings, sources, warnings }
    }

    /// Each key with its effective value and its source, in the order of the docs.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Value, &str)> {
        let values = serde_json::to_value(&self.settings).expect("settings are plain data");
        KEYS.iter().map(move |(key, _)| {
            (
                *key,
                key.split('.').fold(&values, |tree, part| &tree[part]).clone(),
                self.sources[key].as_str(),
            )
        })
    }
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

impl Rule {
    /// The value to use, unless the one beneath stays, and what is wrong with `given`.
    fn check(self, given: &Value, trust: Trust) -> (Option<Value>, Option<&'static str>) {
        let corrected = |value: Value, problem| (Some(value), Some(problem));
        match (self, given.as_f64(), given.as_str()) {
            (Self::Switch, ..) if !given.is_boolean() => (None, Some("is not true or false")),
            (Self::Threshold | Self::Limit, None, _) => (None, Some("is not a number")),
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
                (number.fract() > 0.0).then_some("is not a whole number"),
            ),
            (Self::Multiplier, None, _) => corrected(1.0.into(), "is not a number"),
            (Self::Multiplier, Some(number), _) if !(0.5..=2.0).contains(&number) => {
                corrected(number.into(), "is outside the recommended range of 0.5 to 2.0")
            }
            (Self::Hydration, _, word)
                if word.is_none_or(|word| word.parse::<Hydration>().is_err()) =>
            {
                (None, Some("is not summary, full or files"))
            }
            (Self::Name | Self::Service, _, None) => (None, Some("is not text")),
            (Self::Name | Self::Service, _, Some("")) => (Some(Value::Null), None),
            (Self::Service, _, Some(url)) if trust == Trust::Cloned && !layer::is_loopback(url) => {
                (
                    None,
                    Some(
                        "is on another machine, and a file that came with a clone may not name one",
                    ),
                )
            }
            _ => (Some(given.clone()), None),
        }
    }
}
