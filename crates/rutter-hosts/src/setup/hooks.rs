//! Rutter's entries under `"hooks"` in a host's settings.
//!
//! Every host uses the same shape: an event has a list of groups, and a group has a list of handlers.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};
use serde_json::Value;

use super::{HookCommand, json};

/// One event that Rutter hooks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hook {
    pub(crate) event: &'static str,
    pub(crate) matcher: Option<&'static str>,
    /// The timeout in the host's own unit, which is seconds or milliseconds.
    pub(crate) timeout: u32,
    /// How many more handlers to install for rules that exceed the host's limit on one hook's output.
    pub(crate) extra_pages: usize,
    /// Codex's `additionalContextLimit`.
    pub(crate) context_limit: Option<u32>,
}

impl Hook {
    pub(crate) fn new(event: &'static str, timeout: u32) -> Self {
        Self { event, matcher: None, timeout, extra_pages: 0, context_limit: None }
    }

    /// A group with one handler for each of the command `lines`.
    fn group(&self, lines: &[String]) -> CstInputValue {
        let mut fields = Vec::new();
        if let Some(tools) = self.matcher {
            fields.push(("matcher", tools.into()));
        }
        let handlers = lines.iter().map(|line| self.handler(line)).collect();
        fields.push(("hooks", CstInputValue::Array(handlers)));
        json::object(fields)
    }

    fn handler(&self, line: &str) -> CstInputValue {
        let mut fields = vec![
            ("type", "command".into()),
            ("command", line.into()),
            ("timeout", self.timeout.into()),
        ];
        if let Some(limit) = self.context_limit {
            fields.push(("additionalContextLimit", limit.into()));
        }
        json::object(fields)
    }
}

/// Gives each event exactly one handler for each of its pages. Existing handlers are updated in
/// place, and new ones go after the user's own.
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
        let mut missing_pages: Vec<_> = (0..=hook.extra_pages).collect();
        for handler in rutter_handlers(&groups, command) {
            if missing_pages.contains(&handler.page) {
                missing_pages.retain(|&page| page != handler.page);
                json::set_string(&handler.entry, "command", &command.line(handler.page));
            } else {
                handler.remove();
            }
        }
        if !missing_pages.is_empty() {
            let lines: Vec<_> = missing_pages.into_iter().map(|page| command.line(page)).collect();
            groups.append(hook.group(&lines));
        }
    }
    Ok(())
}

/// Removes Rutter's handlers from every event, and the events that have no others.
pub(super) fn remove(settings: &CstObject, command: &HookCommand) {
    json::remove_from(settings, "hooks", |hooks| {
        for event in hooks.properties() {
            let Some(groups) = event.array_value().filter(|groups| !groups.elements().is_empty())
            else {
                continue;
            };
            rutter_handlers(&groups, command).into_iter().for_each(Handler::remove);
            if json::is_empty(&event) {
                event.remove();
            }
        }
    });
}

/// The event, the index of the group and the index of the handler, for each handler that runs `command`.
pub(super) fn positions(
    settings: &Value,
    wanted: &[Hook],
    command: &HookCommand,
) -> Vec<(&'static str, usize, usize)> {
    let mut found = Vec::new();
    for hook in wanted {
        let groups = settings["hooks"][hook.event].as_array().into_iter().flatten();
        for (group_index, group) in groups.enumerate() {
            let handlers = group["hooks"].as_array().into_iter().flatten();
            for (handler_index, handler) in handlers.enumerate() {
                let line = handler["command"].as_str().unwrap_or_default();
                if command.page_of(line).is_some() {
                    found.push((hook.event, group_index, handler_index));
                }
            }
        }
    }
    found
}

/// One of Rutter's handlers. Its group may also hold handlers of the user's.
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

fn rutter_handlers(groups: &CstArray, command: &HookCommand) -> Vec<Handler> {
    let objects = |array: &CstArray| -> Vec<_> {
        array.elements().iter().filter_map(CstNode::as_object).collect()
    };
    let mut handlers = Vec::new();
    for group in objects(groups) {
        for entry in group.array_value("hooks").iter().flat_map(objects) {
            let line = json::get_string(&entry, "command").unwrap_or_default();
            if let Some(page) = command.page_of(&line) {
                handlers.push(Handler { entry, group: group.clone(), page });
            }
        }
    }
    handlers
}
