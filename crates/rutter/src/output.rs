//! What commands print. Stored text passes through [`printable`], so it cannot steer the terminal
//! or start a line of its own, and a body is [`indented`], so it cannot pass for a field.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;
use rutter_core::capture::hazard::Hazard;
use rutter_core::guard::Guard;
use rutter_core::rules::Rule;
use rutter_core::text::{counted, printable, printable_json};
use rutter_core::{Content, LostEdit, Memory, State, Store};
use rutter_engine::{Fate, Replaced};
use serde::Serialize;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const ID: Style = AnsiColor::Yellow.on_default();
const KIND: Style = AnsiColor::Cyan.on_default();

/// Standard output, in colour where that is wanted.
pub(crate) fn stdout() -> impl Write {
    BufWriter::new(anstream::stdout().lock())
}

/// Prints a line for people.
pub(crate) fn say(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(anstream::stdout(), "{line}")
}

/// Prints one JSON value on a line.
pub(crate) fn json(value: &impl Serialize) -> io::Result<()> {
    json_lines([value])
}

pub(crate) fn json_lines(values: impl IntoIterator<Item = impl Serialize>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for value in values {
        writeln!(out, "{}", printable_json(&serde_json::to_string(&value)?))?;
    }
    out.flush()
}

pub(crate) fn error(message: &str, hint: Option<&str>) {
    print_to_stderr("error", AnsiColor::Red, message);
    if let Some(hint) = hint {
        print_to_stderr("hint", AnsiColor::Cyan, hint);
    }
}

pub(crate) fn warn(message: &str) {
    print_to_stderr("warning", AnsiColor::Yellow, message);
}

/// Explains an output to a person at a terminal. A program that reads the output is spared it.
pub(crate) fn note(message: &str) {
    if io::stdout().is_terminal() {
        print_to_stderr("note", AnsiColor::Cyan, message);
    }
}

fn print_to_stderr(label: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    let lines: Vec<_> = message.lines().map(printable).collect();
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n    "));
}

/// A bar on standard error, if that is a terminal. It vanishes when it is dropped.
pub(crate) fn progress(doing: impl Into<Cow<'static, str>>, total: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("a valid template");
    ProgressBar::new(total as u64)
        .with_style(style)
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}

pub(crate) fn time(time: Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}

/// A memory's short id and title, for a sentence about it.
pub(crate) fn mention(memory: &Memory) -> String {
    format!("{ID}{}{ID:#} {}", memory.id.short(), printable(&memory.content.title))
}

/// Each line of `text` behind an indent, with a newline after it.
pub(crate) fn indented(text: &str) -> String {
    let indent = |line: &str| match line {
        "" => "\n".to_owned(),
        _ => format!("    {}\n", printable(line)),
    };
    text.lines().map(indent).collect()
}

/// `items` with commas between them. One that could pass for several is put in quotes.
pub(crate) fn list(items: &[String]) -> String {
    let quoted = |item: &String| {
        if item.contains(", ") || item.contains('"') { format!("{item:?}") } else { item.clone() }
    };
    items.iter().map(quoted).collect::<Vec<_>>().join(", ")
}

/// A rule's authority, category, priority and scopes.
pub(crate) fn rule_summary(Rule { category, authority, priority, scopes }: &Rule) -> String {
    let place = if scopes.is_empty() { String::new() } else { format!(", for {}", list(scopes)) };
    format!("{authority}, {category}, priority {priority}{place}")
}

/// All that one version says, on lines of its own.
pub(crate) fn wording(content: &Content) -> String {
    let notes = [
        content.rule.as_ref().map(rule_summary),
        (!content.paths.is_empty()).then(|| format!("for {}", list(&content.paths))),
        content.until.map(|until| format!("until {}", time(until))),
    ];
    let replaced = content.replaced().map(|id| Some(format!("replaces {}", id.short())));
    let notes = notes.into_iter().chain(replaced);
    let note_line = |note: String| format!("{DIM}({}){DIM:#}\n", printable(&note));
    let notes: String = notes.flatten().map(note_line).collect();
    let guard = guard(content);
    format!(
        "{BOLD}{}{BOLD:#}\n{}{notes}{guard}",
        printable(&content.title),
        indented(&content.body)
    )
}

/// What a rule's guard stops, with a line for each command and path.
pub(crate) fn guard(content: &Content) -> String {
    let phrases = content.guard.iter().flat_map(Guard::describe);
    phrases.map(|phrase| format!("Guard: {}\n", printable(&phrase))).collect::<Vec<_>>().concat()
}

/// An edit that lost to a concurrent one, under a line that says whose it is.
pub(crate) fn lost_edit(LostEdit { author, at, content }: &LostEdit) -> String {
    let author = author.as_deref().map(|author| format!(" by {}", printable(author)));
    let heading = format!("An edit{} on {} is not in use:", author.unwrap_or_default(), time(*at));
    format!("{DIM}{heading}{DIM:#}\n{}", wording(content))
}

/// A memory on one line, with whatever sets it apart from the usual.
pub(crate) fn row(memory: &Memory, now: Timestamp) -> String {
    let Memory { id, content, store, .. } = memory;
    let notes = [
        Some(age(memory.updated, now)),
        (content.sessions() > 1).then(|| counted(content.sessions(), "session")),
        content.said.filter(|_| memory.is_users_words).map(|said| format!("said {}", day(said))),
        content.summary.as_ref().map(|_| "summarised by an agent".to_owned()),
        content.until.map(|until| {
            format!("{} {}", if memory.ended { "ended" } else { "until" }, day(until))
        }),
        memory.hidden.then(|| "hidden".to_owned()),
        memory.stale.then(|| "stale".to_owned()),
        (*store != Store::Local).then(|| store.to_string()),
        memory.pulled_mark().filter(|mark| *mark != store.as_str()).map(str::to_owned),
        (!memory.conflicts.is_empty()).then(|| "conflict".to_owned()),
        (content.state != State::Active).then(|| content.state.to_string()),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let id = id.short();
    let kind = content.kind;
    let title = printable(&content.title);
    format!("{ID}{id}{ID:#}  {KIND}{kind:8}{KIND:#}  {title}  {DIM}({notes}){DIM:#}")
}

fn age(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_hours() / 24 {
        ..1 => "today".to_owned(),
        days @ 1..60 => format!("{days}d ago"),
        _ => day(then),
    }
}

fn day(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}

/// Says what became of a memory that was to be replaced.
pub(crate) fn fate(Replaced { memory, fate }: &Replaced) -> String {
    let id = memory.id.short();
    match fate {
        Fate::Retired => format!("Retired {id}; `rutter edit {id} --state active` brings it back."),
        Fate::Proposed => format!(
            "Rule {id} binds until the user accepts its retirement with `rutter accept {id}`."
        ),
        Fate::Waiting => format!("{id} stays in use until the user accepts the new rule."),
        Fate::Left => format!(
            "{id} stays in use, because only the user can retire it: `rutter edit {id} --state retired`."
        ),
    }
}

/// Says why an agent's `keep` has left `suggestion` waiting.
pub(crate) fn held(suggestion: &Memory, hazard: Hazard) -> String {
    let id = suggestion.id.short();
    format!(
        "{id} stays a suggestion until a person keeps it, because it has a command that {hazard}"
    )
}
