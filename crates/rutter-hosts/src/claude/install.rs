//! Rutter's entries in Claude Code's settings.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};
use jsonc_parser::json;

use crate::settings_file::{self, Outcome};
use crate::{Error, HookCommand};

const TOOLS: &str = "Bash|Read|Edit|MultiEdit|NotebookEdit|Write|WebFetch";

/// The events that Rutter hooks, with their matchers.
const EVENTS: &[(&str, Option<&str>)] = &[
    ("SessionStart", None),
    ("SubagentStart", None),
    ("UserPromptSubmit", None),
    ("PostToolUse", Some(TOOLS)),
    ("PostToolUseFailure", Some(TOOLS)),
    ("Stop", None),
    ("SessionEnd", None),
];

/// Gives each event one entry that runs `command`, after the user's own.
pub fn install(path: &Path, command: &HookCommand) -> Result<Outcome, Error> {
    let line = command.line();
    settings_file::edit(path, |settings| {
        let hooks = settings.object_value_or_create("hooks").ok_or("\"hooks\" is not an object")?;
        for &(event, matcher) in EVENTS {
            let groups = hooks.array_value_or_create(event);
            let groups = groups.ok_or_else(|| format!("\"hooks.{event}\" is not a list"))?;
            let mut ours = own_handlers(&groups, command).into_iter();
            match ours.next() {
                Some(handler) => handler.point_to(&line),
                None => drop(groups.append(group(matcher, &line))),
            }
            ours.for_each(Handler::remove);
        }
        Ok(())
    })
}

/// Removes every entry that runs Rutter, and whatever held nothing else.
pub fn uninstall(path: &Path, command: &HookCommand) -> Result<Outcome, Error> {
    settings_file::edit(path, |settings| {
        let Some(hooks) = settings.object_value("hooks") else { return Ok(()) };
        let had_events = !hooks.properties().is_empty();
        for event in hooks.properties() {
            let Some(groups) = event.array_value() else { continue };
            let had_groups = !groups.elements().is_empty();
            own_handlers(&groups, command).into_iter().for_each(Handler::remove);
            if had_groups && groups.elements().is_empty() {
                event.remove();
            }
        }
        if let Some(emptied) =
            settings.get("hooks").filter(|_| had_events && hooks.properties().is_empty())
        {
            emptied.remove();
        }
        Ok(())
    })
}

fn group(matcher: Option<&str>, line: &str) -> CstInputValue {
    let handlers = json!([{ "type": "command", "command": line, "timeout": 5 }]);
    let matcher = matcher.map(|tools| ("matcher".to_owned(), tools.into()));
    CstInputValue::Object(matcher.into_iter().chain([("hooks".to_owned(), handlers)]).collect())
}

/// One of Rutter's entries, in a group that may hold the user's too.
struct Handler {
    entry: CstObject,
    group: CstObject,
}

fn own_handlers(groups: &CstArray, command: &HookCommand) -> Vec<Handler> {
    let objects = |array: &CstArray| -> Vec<_> {
        array.elements().iter().filter_map(CstNode::as_object).collect()
    };
    let mut handlers = Vec::new();
    for group in objects(groups) {
        let entries = group.array_value("hooks").iter().flat_map(objects).collect::<Vec<_>>();
        let in_group = entries.into_iter().map(|entry| Handler { entry, group: group.clone() });
        handlers
            .extend(in_group.filter(|h| h.line().is_some_and(|line| command.is_written_as(&line))));
    }
    handlers
}

impl Handler {
    fn line(&self) -> Option<String> {
        self.entry.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
    }

    fn point_to(&self, line: &str) {
        if let Some(command) =
            self.entry.get("command").filter(|_| self.line().as_deref() != Some(line))
        {
            command.set_value(line.into());
        }
    }

    fn remove(self) {
        self.entry.remove();
        if self.group.array_value("hooks").is_some_and(|entries| entries.elements().is_empty()) {
            self.group.remove();
        }
    }
}
