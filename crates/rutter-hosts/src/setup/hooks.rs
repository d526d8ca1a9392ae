//! Rutter's entries under `"hooks"` in a JSON file, where each event has a list.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use rutter_core::HostId;
use serde::Deserialize;
use serde_json::Value;

use super::hook_line::{Arguments, HookLine};
use super::{JsonFile, Program, Shell, json, matcher};

/// One event that Rutter hooks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hook {
    pub(crate) event: &'static str,
    pub(crate) matcher: Option<&'static str>,
    /// The timeout in the host's own unit, which is seconds or milliseconds.
    pub(crate) timeout: u32,
    /// How many more handlers to install for rules that exceed the host's limit on one hook's output.
    pub(crate) extra_pages: usize,
    /// A further field of each handler.
    pub(crate) option: Option<(&'static str, u32)>,
}

impl Hook {
    pub(crate) fn new(event: &'static str, timeout: u32) -> Self {
        Self { event, matcher: None, timeout, extra_pages: 0, option: None }
    }
}

/// What an event's list holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Groups, each with a matcher and a list of handlers.
    Grouped,
    /// Handlers, each with its own matcher.
    Flat,
}

/// A file that lists hooks. It may be shared with the user's hooks, or be Rutter's own.
#[derive(Debug)]
pub(crate) struct HookFile {
    pub(crate) file: JsonFile,
    pub(crate) layout: Layout,
    /// The `"version"` that the file must state.
    pub(crate) version: Option<u32>,
    /// Each field of a handler that holds a command line, with the shell that runs it.
    pub(crate) lines: Vec<(&'static str, Shell)>,
    pub(crate) timeout_field: &'static str,
    /// Whether each line has `--event NAME`, because some payloads do not name their event.
    pub(crate) passes_event: bool,
    /// Whether the host trusts a hook by its position. A group that Rutter empties then stays if
    /// others follow it, because removing it would disable the user's hooks in those.
    pub(crate) keeps_positions: bool,
    pub(crate) hooks: Vec<Hook>,
}

/// Where one of Rutter's handlers stands in its file.
#[derive(Debug)]
pub(crate) struct Installed {
    pub(crate) event: &'static str,
    /// The index in the event's list, and the index in that group.
    pub(crate) position: (usize, usize),
    /// The path or name of the binary that it runs.
    pub(super) program: String,
}

/// A handler that runs Rutter.
struct Handler {
    entry: CstObject,
    /// Its group, which may also hold handlers of the user's.
    group: Option<CstObject>,
    position: (usize, usize),
    program: String,
    page: usize,
    is_plain: bool,
}

impl Handler {
    /// The object that has its matcher.
    fn holder(&self) -> &CstObject {
        self.group.as_ref().unwrap_or(&self.entry)
    }

    /// Its matcher, which is empty if it is for every tool.
    fn matcher(&self) -> String {
        json::get_string(self.holder(), "matcher").filter(|it| it != "*").unwrap_or_default()
    }
}

impl HookFile {
    /// The most common form: groups of handlers that have a `"command"` for `shell`.
    pub(crate) fn new(file: JsonFile, shell: Shell, hooks: Vec<Hook>) -> Self {
        Self {
            file,
            layout: Layout::Grouped,
            version: None,
            lines: vec![("command", shell)],
            timeout_field: "timeout",
            passes_event: false,
            keeps_positions: false,
            hooks,
        }
    }

    /// An editor of the hooks that make `host` run `binary`.
    pub(super) fn editor<'a>(&'a self, host: HostId, binary: &'a Program<'a>) -> Editor<'a> {
        Editor { spec: self, host, binary }
    }
}

/// Finds, adds and removes Rutter's handlers.
pub(super) struct Editor<'a> {
    spec: &'a HookFile,
    host: HostId,
    binary: &'a Program<'a>,
}

impl Editor<'_> {
    /// Gives each wanted event one handler for each of its pages, and takes Rutter out of the others.
    /// Handlers are updated in place and new ones go last, because a host may tie trust to positions.
    pub(super) fn add(&self, settings: &CstObject) -> Result<(), String> {
        if let Some(version) = self.spec.version.filter(|_| settings.get("version").is_none()) {
            settings.append("version", version.into());
        }
        let events =
            settings.object_value_or_create("hooks").ok_or("\"hooks\" is not an object")?;
        let calls: Vec<_> = self
            .spec
            .lines
            .iter()
            .map(|&(field, shell)| self.call(&events, field, shell))
            .collect();
        for hook in &self.spec.hooks {
            let list = events
                .array_value_or_create(hook.event)
                .ok_or_else(|| format!("\"hooks.{}\" is not a list", hook.event))?;
            self.add_hook(&list, hook, &calls);
        }
        self.remove_from(&events, |event| self.spec.hooks.iter().all(|hook| hook.event != event));
        Ok(())
    }

    /// Removes Rutter's handlers from every event, and whatever that leaves empty.
    pub(super) fn remove(&self, settings: &CstObject) {
        let had_hooks = settings.get("hooks").is_some();
        json::remove_from(settings, "hooks", |events| self.remove_from(events, |_| true));
        if self.spec.version.is_some()
            && had_hooks
            && let [_] = settings.properties().as_slice()
            && let Some(version) = settings.get("version")
        {
            version.remove();
        }
    }

    /// Rutter's handlers in the file as it is saved.
    pub(super) fn installed(&self) -> Vec<Installed> {
        let text = std::fs::read_to_string(&self.spec.file.path).unwrap_or_default();
        let root =
            CstRootNode::parse(text.trim_start_matches('\u{feff}'), &ParseOptions::default());
        let events = root.as_ref().ok().and_then(|root| root.object_value()?.object_value("hooks"));
        let mut installed = Vec::new();
        for &Hook { event, .. } in &self.spec.hooks {
            let Some(list) = events.as_ref().and_then(|it| it.array_value(event)) else { continue };
            let handlers = self.handlers(&list).into_iter();
            installed.extend(handlers.map(|Handler { position, program, .. }| Installed {
                event,
                position,
                program,
            }));
        }
        installed
    }

    fn add_hook(&self, list: &CstArray, hook: &Hook, calls: &[String]) {
        let (plain, mut users): (Vec<_>, Vec<_>) =
            self.handlers(list).into_iter().partition(|handler| handler.is_plain);
        users.retain(|handler| self.binary.finds(&handler.program));
        // A working line of the user's stands in for Rutter's own, or the hook would run twice.
        // If it is for only some of the tools, Rutter's own line is for the rest.
        let covered: Vec<_> = users.iter().map(Handler::matcher).collect();
        let other_tools = hook.matcher.and_then(|tools| matcher::without(tools, &covered));
        let tools = other_tools.as_deref().or(hook.matcher);
        let mut missing_pages: Vec<_> = (0..=hook.extra_pages).collect();
        if other_tools.is_none() {
            missing_pages.retain(|&page| users.iter().all(|handler| handler.page != page));
        }
        let mut surplus = Vec::new();
        for handler in plain {
            if missing_pages.contains(&handler.page) && self.set_matcher(&handler, tools) {
                missing_pages.retain(|&page| page != handler.page);
                self.update(&handler, hook, calls);
            } else {
                surplus.push(handler);
            }
        }
        self.remove_handlers(surplus);

        let matcher = || tools.map(|tools| ("matcher", tools.into()));
        let entries = missing_pages.iter().map(|&page| self.entry(hook, page, calls));
        match self.spec.layout {
            _ if missing_pages.is_empty() => {}
            Layout::Flat => {
                for fields in entries {
                    list.append(json::object(fields.into_iter().chain(matcher())));
                }
            }
            Layout::Grouped => {
                let handlers = CstInputValue::Array(entries.map(json::object).collect());
                list.append(json::object(matcher().into_iter().chain([("hooks", handlers)])));
            }
        }
    }

    /// Gives `handler` a matcher for `tools`. Returns `false` if that would change the matcher of
    /// a handler of the user's in the same group.
    fn set_matcher(&self, handler: &Handler, tools: Option<&str>) -> bool {
        let holder = handler.holder();
        if handler.matcher() == tools.unwrap_or_default() {
            return true;
        }
        let neighbours = holder.array_value("hooks").map(|list| objects(&list)).unwrap_or_default();
        if !neighbours.iter().all(|(_, entry)| self.read(entry).is_some_and(|it| it.is_plain)) {
            return false;
        }
        match tools {
            Some(tools) => json::set(holder, "matcher", &tools.into()),
            None => holder.get("matcher").into_iter().for_each(CstObjectProp::remove),
        }
        true
    }

    fn update(&self, handler: &Handler, hook: &Hook, calls: &[String]) {
        let arguments = self.arguments(hook, handler.page);
        for (&(field, shell), call) in self.spec.lines.iter().zip(calls) {
            let text = json::get_string(&handler.entry, field).unwrap_or_default();
            let can_stay = HookLine::parse(&text, self.host, self.binary).is_some_and(|line| {
                line.arguments.event == arguments.event && line.can_stay(shell, self.binary)
            });
            if !can_stay {
                json::set(&handler.entry, field, &arguments.line(shell, call).into());
            }
        }
        // A limit that the user has raised gives the hook all that it needs.
        for (field, least) in self.numbers(hook) {
            let given = json::get(&handler.entry, field).and_then(|value| value.as_f64());
            if given.is_none_or(|given| given < f64::from(least)) {
                json::set(&handler.entry, field, &Value::from(least));
            }
        }
    }

    /// The fields of a new handler.
    fn entry(
        &self,
        hook: &Hook,
        page: usize,
        calls: &[String],
    ) -> Vec<(&'static str, CstInputValue)> {
        let mut fields = vec![("type", "command".into())];
        for (&(field, shell), call) in self.spec.lines.iter().zip(calls) {
            fields.push((field, self.arguments(hook, page).line(shell, call).into()));
        }
        fields.extend(self.numbers(hook).map(|(field, number)| (field, number.into())));
        fields
    }

    fn arguments(&self, hook: &Hook, page: usize) -> Arguments<'static> {
        Arguments { host: self.host, event: self.spec.passes_event.then_some(hook.event), page }
    }

    fn numbers(&self, hook: &Hook) -> impl Iterator<Item = (&'static str, u32)> {
        [(self.spec.timeout_field, hook.timeout)].into_iter().chain(hook.option)
    }

    /// How new lines in `field` name the binary. They follow a line that stays, so that settings
    /// which the user has made portable remain so.
    fn call(&self, events: &CstObject, field: &str, shell: Shell) -> String {
        let lists = events.properties().into_iter().filter_map(|event| event.array_value());
        let kept = lists.flat_map(|list| self.handlers(&list)).find_map(|handler| {
            let text = json::get_string(&handler.entry, field)?;
            let line = HookLine::parse(&text, self.host, self.binary)?;
            let is_model = line.is_plain && line.can_stay(shell, self.binary);
            (is_model && Program::is_portable(&line.program)).then(|| line.call.to_owned())
        });
        kept.unwrap_or_else(|| shell.call(&self.binary.path))
    }

    fn remove_from(&self, events: &CstObject, is_due: impl Fn(&str) -> bool) {
        for event in events.properties() {
            let name = event.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
            let Some(list) = event.array_value().filter(|_| is_due(&name)) else { continue };
            let was_empty = list.elements().is_empty();
            self.remove_handlers(self.handlers(&list));
            if !was_empty && json::is_empty(&event) {
                event.remove();
            }
        }
    }

    fn remove_handlers(&self, handlers: Vec<Handler>) {
        for Handler { entry, group, .. } in handlers.into_iter().rev().filter(|it| it.is_plain) {
            entry.remove();
            let Some(group) = group else { continue };
            let is_empty = group.array_value("hooks").is_some_and(|it| it.elements().is_empty());
            let holds_place = self.spec.keeps_positions
                && group.next_siblings().any(|node| node.as_object().is_some());
            if is_empty && !holds_place {
                group.remove();
            }
        }
    }

    /// The handlers in an event's `list` that run Rutter. Some hosts accept both layouts in one list.
    fn handlers(&self, list: &CstArray) -> Vec<Handler> {
        let mut handlers = Vec::new();
        for (index, item) in objects(list) {
            let (entries, group) = match item.array_value("hooks") {
                Some(entries) => (objects(&entries), Some(item)),
                None if self.spec.layout == Layout::Flat => (vec![(0, item)], None),
                None => continue,
            };
            handlers.extend(entries.iter().filter_map(|(index_in_group, entry)| {
                let position = (index, *index_in_group);
                Some(Handler { group: group.clone(), position, ..self.read(entry)? })
            }));
        }
        handlers
    }

    /// `entry` as a handler with no place, if one of its lines runs Rutter.
    fn read(&self, entry: &CstObject) -> Option<Handler> {
        // A user may give the arguments as a list, so that the host needs no shell.
        let list = json::get(entry, "args").and_then(|it| Vec::<String>::deserialize(it).ok());
        self.spec.lines.iter().find_map(|(field, _)| {
            let mut text = json::get_string(entry, field)?;
            if let Some(list) = &list {
                text = shlex::try_join([&text].into_iter().chain(list).map(String::as_str)).ok()?;
            }
            let HookLine { program, arguments: Arguments { page, .. }, is_plain, .. } =
                HookLine::parse(&text, self.host, self.binary)?;
            let is_plain = is_plain && list.is_none();
            let entry = entry.clone();
            Some(Handler { entry, group: None, position: (0, 0), program, page, is_plain })
        })
    }
}

/// The objects in `list`, each with its index.
fn objects(list: &CstArray) -> Vec<(usize, CstObject)> {
    let elements = list.elements();
    let objects = elements.iter().map(CstNode::as_object).enumerate();
    objects.filter_map(|(index, object)| Some((index, object?))).collect()
}
