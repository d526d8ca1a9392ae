//! Rutter's entries under `"hooks"`, which has one shape in every host.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp};
use serde_json::Value;

use super::HookCommand;

/// One event that Rutter hooks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hook {
    pub(crate) event: &'static str,
    pub(crate) matcher: Option<&'static str>,
    /// In the host's own unit.
    pub(crate) timeout: u32,
    /// How many further handlers carry rules.
    pub(crate) extra_pages: usize,
    /// Codex's `additionalContextLimit`.
    pub(crate) context_limit: Option<u32>,
}

impl Hook {
    pub(crate) fn new(event: &'static str, timeout: u32) -> Self {
        Self { event, matcher: None, timeout, extra_pages: 0, context_limit: None }
    }

    fn group(&self, lines: &[String]) -> CstInputValue {
        let handler = |line: &String| {
            let limit = self.context_limit.map(|limit| ("additionalContextLimit", limit.into()));
            object(
                [
                    ("type", "command".into()),
                    ("command", line.as_str().into()),
                    ("timeout", self.timeout.into()),
                ]
                .into_iter()
                .chain(limit),
            )
        };
        let matcher = self.matcher.map(|tools| ("matcher", tools.into()));
        object(
            matcher
                .into_iter()
                .chain([("hooks", CstInputValue::Array(lines.iter().map(handler).collect()))]),
        )
    }
}

pub(super) fn object(
    fields: impl IntoIterator<Item = (&'static str, CstInputValue)>,
) -> CstInputValue {
    CstInputValue::Object(
        fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    )
}

/// Gives each event one handler for each of its pages. Those that are there stay in their places,
/// and new ones go after the user's own.
pub(super) fn add(
    settings: &CstObject,
    wanted: &[Hook],
    command: &HookCommand,
) -> Result<(), String> {
    let hooks = settings.object_value_or_create("hooks").ok_or("\"hooks\" is not an object")?;
    for hook in wanted {
        let groups = hooks
            .array_value_or_create(hook.event)
            .ok_or_else(|| format!("\"hooks.{}\" is not a list", hook.event))?;
        let mut missing: Vec<_> = (0..=hook.extra_pages).collect();
        for handler in own_handlers(&groups, command) {
            match missing.iter().position(|&page| page == handler.page) {
                Some(at) => set_text(&handler.entry, "command", &command.line(missing.remove(at))),
                None => handler.remove(),
            }
        }
        if !missing.is_empty() {
            groups.append(
                hook.group(&missing.into_iter().map(|page| command.line(page)).collect::<Vec<_>>()),
            );
        }
    }
    Ok(())
}

pub(super) fn remove(settings: &CstObject, command: &HookCommand) {
    pruning(settings, "hooks", |hooks| {
        for event in hooks.properties() {
            let Some(groups) = event.array_value().filter(|groups| !groups.elements().is_empty())
            else {
                continue;
            };
            own_handlers(&groups, command).into_iter().for_each(Handler::remove);
            if is_vacant(&event) {
                event.remove();
            }
        }
    });
}

/// Whether `property` is an object or a list with nothing in it, not even a comment.
pub(super) fn is_vacant(property: &CstObjectProp) -> bool {
    let is_bare = |text: String| text.chars().all(|c| c.is_whitespace() || "{}[]".contains(c));
    property.value().is_some_and(|value| is_bare(value.to_string()))
}

/// Takes things out of the object `name`, which goes too if that empties it.
pub(super) fn pruning(parent: &CstObject, name: &str, take_out: impl FnOnce(&CstObject)) {
    let Some(object) = parent.object_value(name).filter(|object| !object.properties().is_empty())
    else {
        return;
    };
    take_out(&object);
    if let Some(emptied) = parent.get(name).filter(is_vacant) {
        emptied.remove();
    }
}

pub(super) fn positions(
    settings: &Value,
    wanted: &[Hook],
    command: &HookCommand,
) -> Vec<(&'static str, usize, usize)> {
    let numbered = |list: &Value| list.as_array().cloned().into_iter().flatten().enumerate();
    let mut found = Vec::new();
    for hook in wanted {
        for (group, entries) in numbered(&settings["hooks"][hook.event]) {
            let ours = numbered(&entries["hooks"]).filter(|(_, entry)| {
                entry["command"].as_str().and_then(|line| command.page_of(line)).is_some()
            });
            found.extend(ours.map(|(handler, _)| (hook.event, group, handler)));
        }
    }
    found
}

pub(super) fn text(object: &CstObject, name: &str) -> Option<String> {
    object.get(name)?.value()?.as_string_lit()?.decoded_value().ok()
}

pub(super) fn set_text(object: &CstObject, name: &str, value: &str) {
    if let Some(field) = object.get(name).filter(|_| text(object, name).as_deref() != Some(value)) {
        field.set_value(value.into());
    }
}

/// One of Rutter's entries, in a group that may hold the user's too.
struct Handler {
    entry: CstObject,
    group: CstObject,
    page: usize,
}

impl Handler {
    fn remove(self) {
        self.entry.remove();
        if self.group.array_value("hooks").is_some_and(|entries| entries.elements().is_empty()) {
            self.group.remove();
        }
    }
}

fn own_handlers(groups: &CstArray, command: &HookCommand) -> Vec<Handler> {
    let objects = |array: &CstArray| -> Vec<_> {
        array.elements().iter().filter_map(CstNode::as_object).collect()
    };
    let mut handlers = Vec::new();
    for group in objects(groups) {
        handlers.extend(group.array_value("hooks").iter().flat_map(objects).filter_map(|entry| {
            Some(Handler {
                page: command.page_of(&text(&entry, "command")?)?,
                entry,
                group: group.clone(),
            })
        }));
    }
    handlers
}
