//! Merging layers over the defaults. An invalid value is corrected or ignored, with a warning.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::Settings;
use super::given::{Entry, Fault, Given};
use super::keys::{self, KEYS, PRIVATE_PATHS, TOOL_KEYS, TOOLS, Validated, ValueType};
use super::layer::Layer;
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
    /// The layer whose `private_paths` could not be read whole, if there is one.
    unread_private_paths: Option<String>,
    /// One message for each invalid value, which also says what was used instead.
    pub warnings: Vec<String>,
    /// The layers that could not be read, or in which a mistake cost more than an ordinary value.
    pub unreadable: Vec<String>,
}

/// A hook resolves the settings on every run, so no file may give it thousands of tools to resolve.
const MAX_TOOLS: usize = 64;

/// A hook also logs each warning on every run.
const MAX_WARNINGS: usize = 100;

impl Config {
    /// Merges `layers` over the defaults of the hosts on `roster`. A later layer overrides an earlier one.
    pub fn of(roster: Roster, layers: impl IntoIterator<Item = Layer>) -> Self {
        let mut config = Self {
            settings: Settings::of(roster),
            set_by: BTreeMap::new(),
            unreadable: Vec::new(),
            unread: BTreeMap::new(),
            unread_private_paths: None,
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
        // Any path could be the private one, and no later layer can change that.
        if let Some(source) = config.unread_private_paths.clone() {
            for key in ["capture.enabled", "history.enabled"] {
                config.turn_off(key, &source, &mut values);
            }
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
        let given = match &layer.values {
            Ok(given) => given,
            Err(problem) => return self.merge_unreadable(layer, problem, values),
        };
        for fault in &given.faults {
            self.merge_fault(layer, fault, values);
        }
        for &(key, value_type) in KEYS {
            self.merge_key(layer, key, value_type, given.entries.get(key), values);
        }
        for name in &given.tools {
            self.merge_tool(layer, given, name, values);
        }
    }

    /// Reports a file of which nothing is known. It may have private paths or any switch off, so
    /// nothing is stored or sent. Injection goes on, since it can do no lasting harm.
    fn merge_unreadable(&mut self, layer: &Layer, problem: &str, values: &mut Value) {
        self.note_unreadable(layer);
        self.unread_private_paths = Some(layer.name.clone());
        for &(key, _) in KEYS {
            self.note_unread(layer, None, key, problem);
            if keys::is_off_switch(key) && key != "enabled" {
                self.turn_off(key, &layer.name, values);
            }
        }
        let outcome = "capture, hand-offs, the history and auto_sync are off until it can be read";
        self.warn(layer, None, &format!("{problem}; the file is ignored, and {outcome}"));
    }

    /// Reports `fault`, and assumes that whatever it lost was meant to protect the user.
    fn merge_fault(&mut self, layer: &Layer, fault: &Fault, values: &mut Value) {
        let line = Some(fault.line);
        self.note_unreadable(layer);
        self.warn(layer, line, &fault.problem);
        let is_lost =
            |key: &str| fault.lost.iter().any(|it| it == key || keys::below(it, key).is_some());
        for &(key, _) in KEYS.iter().filter(|(key, _)| is_lost(key)) {
            self.note_unread(layer, line, key, &fault.problem);
            if key == PRIVATE_PATHS {
                self.note_unread_private_paths(layer, line);
            } else if keys::is_off_switch(key) {
                self.turn_off(key, &layer.name, values);
                self.warn(layer, line, &format!("{key} is off until that is corrected"));
            }
        }
    }

    /// Merges what is `given` under the `name` of a tool, which may be a host's alias.
    fn merge_tool(&mut self, layer: &Layer, given: &Given, name: &str, values: &mut Value) {
        let roster = self.settings.roster();
        let host = match roster.identify(name) {
            Ok(host) => host,
            Err(error) => return self.warn(layer, None, &format!("in {TOOLS}, {error}")),
        };
        let tool = roster.settings_key(&host);
        let tools = value_at(values, TOOLS);
        if tools.get(tool).is_none() {
            if tools.as_object().is_some_and(|tools| tools.len() >= MAX_TOOLS) {
                return self.warn(
                    layer,
                    None,
                    &format!("only {MAX_TOOLS} tools can have settings"),
                );
            }
            tools[tool] = serde_json::json!({});
        }
        // What a cloned file may set depends on the value that the tool has so far.
        self.inherit_from_other(values);
        for ((key, value_type), (given_key, _)) in keys::of_tool(tool).zip(keys::of_tool(name)) {
            self.merge_key(layer, &key, value_type, given.entries.get(&given_key), values);
        }
    }

    fn merge_key(
        &mut self,
        layer: &Layer,
        key: &str,
        value_type: ValueType,
        entry: Option<&Entry>,
        values: &mut Value,
    ) {
        let Some(&Entry { value: ref given, line }) = entry else { return };
        let current = value_at(values, key);
        let Validated { value, problem } = value_type.validate(key, given, current, layer.trust);
        let is_used = value.is_some();
        if let Some(value) = value {
            *current = value;
            self.set_by.insert(key.to_owned(), layer.name.clone());
            self.unread.remove(key);
        } else if let Some(problem) = &problem {
            self.note_unread(layer, line, key, &format!("{key} {problem}"));
        }
        if let Some(problem) = problem {
            let given = value_type.masked(given).to_string();
            let given = text::clip(&given, 60);
            let used = value_type.masked(current);
            self.warn(layer, line, &format!("{key} is {given}, which {problem}; using {used}"));
            if key == PRIVATE_PATHS {
                self.note_unread_private_paths(layer, line);
            } else if is_used && keys::is_off_switch(key) {
                self.note_unreadable(layer);
            }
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

    fn turn_off(&mut self, key: &str, source: &str, values: &mut Value) {
        *value_at(values, key) = false.into();
        self.set_by.insert(key.to_owned(), source.to_owned());
    }

    fn note_unread_private_paths(&mut self, layer: &Layer, line: Option<usize>) {
        self.unread_private_paths = Some(layer.name.clone());
        self.note_unreadable(layer);
        self.warn(layer, line, "capture and the history are off until private_paths is corrected");
    }

    fn note_unreadable(&mut self, layer: &Layer) {
        if !self.unreadable.contains(&layer.name) {
            self.unreadable.push(layer.name.clone());
        }
    }

    fn note_unread(&mut self, layer: &Layer, line: Option<usize>, key: &str, problem: &str) {
        if layer.trust == Trust::Own {
            self.unread.insert(key.to_owned(), located(layer, line, problem));
        }
    }

    fn warn(&mut self, layer: &Layer, line: Option<usize>, problem: &str) {
        let warning = located(layer, line, problem);
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// `problem`, after the place where it is.
fn located(layer: &Layer, line: Option<usize>, problem: &str) -> String {
    match line {
        Some(line) => format!("{}, line {line}: {problem}", layer.name),
        None => format!("{}: {problem}", layer.name),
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
