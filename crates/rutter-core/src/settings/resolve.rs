//! Merging layers over the defaults. An invalid value is corrected or ignored, with a warning.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::Settings;
use super::keys::{self, KEYS, TOOL_KEYS, TOOLS, Validated, ValueType};
use super::layer::{self, Layer};
use super::trust::Trust;
use crate::{Adapter, Profile, Roster, text};

/// The effective settings, and where each one came from.
#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    /// The effective values. Secrets are masked when they are serialized.
    pub settings: Settings,
    /// The file or variable that last set each key. A key that no layer set is absent.
    set_by: BTreeMap<String, String>,
    /// The keys that the user may have set to something that could not be read, each with the reason.
    unread: BTreeMap<String, String>,
    /// One message for each invalid value, which also says what was used instead.
    pub warnings: Vec<String>,
    /// The files that were ignored whole, because they could not be read or parsed.
    pub unreadable: Vec<String>,
}

/// A hook resolves the settings on every run, so no file may give it thousands of tools to resolve.
const MAX_TOOLS: usize = 64;

impl Config {
    /// Merges `layers` over the defaults of the hosts on `roster`. A later layer overrides an earlier one.
    pub fn of(roster: Roster, layers: impl IntoIterator<Item = Layer>) -> Self {
        let mut config = Self {
            settings: Settings::of(roster),
            set_by: BTreeMap::new(),
            unreadable: Vec::new(),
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
        config.inherit_from_other(&mut values);
        config.settings = serde_json::from_value(values).expect("each value was validated");
        config.settings.context_injection.tools.roster = roster;
        config
    }

    /// Each key with its effective value and its source. Secrets are masked.
    pub fn entries(&self) -> impl Iterator<Item = (String, Value, &str)> {
        let mut values = self.masked();
        self.keys().into_iter().map(move |(key, _)| {
            let value = value_at(&mut values, &key).take();
            let source = self.set_by.get(&key).map_or("default", String::as_str);
            (key, value, source)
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
                self.unreadable.push(layer.name.clone());
                for (key, _) in KEYS {
                    self.note_unread(layer, key, problem);
                }
                return self.warn(layer, &format!("{problem}; the file is ignored"));
            }
        };
        for &(key, value_type) in KEYS {
            self.merge_key(layer, key, value_type, lookup(tree, key), values);
        }
        match lookup(tree, TOOLS) {
            Ok(Some(Value::Object(tools))) => {
                tools.keys().for_each(|name| self.merge_tool(layer, tree, name, values));
            }
            Ok(None) => {}
            Ok(Some(_)) => self.warn(layer, &not_a_mapping(TOOLS)),
            Err(problem) => self.warn(layer, &problem),
        }
    }

    /// Merges what `tree` has under the `name` of a tool, which may be a host's alias.
    fn merge_tool(&mut self, layer: &Layer, tree: &Value, name: &str, values: &mut Value) {
        let roster = self.settings.roster();
        let host = match roster.identify(name) {
            Ok(host) => host,
            Err(error) => return self.warn(layer, &format!("in {TOOLS}, {error}")),
        };
        let tool = roster.settings_key(&host);
        let tools = value_at(values, TOOLS);
        if tools.get(tool).is_none() {
            if tools.as_object().is_some_and(|tools| tools.len() >= MAX_TOOLS) {
                return self.warn(layer, &format!("only {MAX_TOOLS} tools can have settings"));
            }
            tools[tool] = serde_json::json!({});
        }
        // What a cloned file may set depends on the value that the tool has so far.
        self.inherit_from_other(values);
        for ((key, value_type), (given_key, _)) in keys::of_tool(tool).zip(keys::of_tool(name)) {
            self.merge_key(layer, &key, value_type, lookup(tree, &given_key), values);
        }
    }

    fn merge_key(
        &mut self,
        layer: &Layer,
        key: &str,
        value_type: ValueType,
        given: Result<Option<&Value>, String>,
        values: &mut Value,
    ) {
        let given = match given {
            Ok(Some(given)) => given,
            Ok(None) => return,
            Err(problem) => {
                self.note_unread(layer, key, &problem);
                return self.warn(layer, &problem);
            }
        };
        let current = value_at(values, key);
        let Validated { value, problem } = value_type.validate(key, given, current, layer.trust);
        if let Some(value) = value {
            *current = value;
            self.set_by.insert(key.to_owned(), layer.name.clone());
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

    /// Gives each tool that is not on the roster the values of `other`, where it has none of its own.
    fn inherit_from_other(&self, values: &mut Value) {
        let roster = self.settings.roster();
        let Value::Object(tools) = value_at(values, TOOLS) else { return };
        let mut other = tools[Profile::OTHER.settings_key].clone();
        // Two tools must not write their rules into the same file.
        other["injection_path"].take();
        let is_listed = |tool: &str| roster.profiles().any(|host| host.settings_key == tool);
        for (tool, delivery) in tools.iter_mut().filter(|(tool, _)| !is_listed(tool)) {
            let is_set = |field: &str| self.set_by.contains_key(&format!("{TOOLS}.{tool}.{field}"));
            for &(field, _) in TOOL_KEYS {
                let is_own = is_set(field) || field == "format" && is_set("adapter");
                if !is_own || delivery.get(field).is_none() {
                    delivery[field] = other[field].clone();
                }
            }
        }
    }

    /// The fixed keys, and then those of each tool.
    fn keys(&self) -> Vec<(String, ValueType)> {
        let mut all: Vec<_> = KEYS.iter().map(|&(key, kind)| (key.to_owned(), kind)).collect();
        for host in self.settings.context_injection.tools.hosts() {
            all.extend(keys::of_tool(self.settings.roster().settings_key(&host)));
        }
        all
    }

    fn masked(&self) -> Value {
        let mut values = serde_json::to_value(&self.settings).expect("settings are plain data");
        for (key, value_type) in self.keys() {
            let value = value_at(&mut values, &key);
            *value = value_type.masked(value);
        }
        values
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

    fn note_unread(&mut self, layer: &Layer, key: &str, problem: &str) {
        if layer.trust == Trust::Own {
            self.unread.insert(key.to_owned(), format!("{}: {problem}", layer.name));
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

/// The values, beside `sources` and `warnings`.
impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = self.masked();
        fields["sources"] = self.entries().map(|(key, _, source)| (key, source)).collect();
        fields["warnings"] = self.warnings.as_slice().into();
        fields.serialize(serializer)
    }
}

fn not_a_mapping(section: &str) -> String {
    format!("{section} is not a mapping of keys to values, and is ignored")
}

/// The value that a user's `tree` gives for a dotted key. A key with an empty value counts as unset.
fn lookup<'a>(tree: &'a Value, key: &str) -> Result<Option<&'a Value>, String> {
    let mut node = tree;
    let mut part_start = 0;
    for part in key.split('.') {
        if !node.is_object() && !node.is_null() {
            let section = if part_start == 0 { "the top level" } else { &key[..part_start - 1] };
            return Err(not_a_mapping(section));
        }
        node = layer::field(node, part).unwrap_or(&Value::Null);
        part_start += part.len() + 1;
    }
    Ok((!node.is_null()).then_some(node))
}
