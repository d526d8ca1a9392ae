//! Hand-offs as text for the model. Every line of stored text starts with `>`, so none can pass for
//! one of Rutter's own.

use jiff::Timestamp;

use super::{Account, Handoff, Run, RunState, Since};
use crate::Roster;
use crate::heading::{HANDOFF_HEADING, MENTION_START, OWN_WORK_HEADING};
use crate::recall::render::escaped;
use crate::text::{self, counted};
use crate::todo::TodoState;

/// The most bytes that a hook gives to a hand-off.
pub const MAX_BYTES: usize = 6000;

/// In less room than this, too little of a hand-off would be left.
pub const MIN_BYTES: usize = 1500;

/// The most bytes of each part of another session's hand-off.
const ASIDE_BYTES: usize = 300;

const SHORT_COMMIT_BYTES: usize = 8;

const FOOTNOTE: &str = "Cut short at …; `rutter handoff` has the rest.\n";

/// A line of Rutter's own, and the stored text that is quoted below it.
struct Section {
    label: String,
    quoted: String,
}

impl Section {
    fn line(label: String) -> Self {
        Self { label, quoted: String::new() }
    }

    /// `None` if there is nothing to quote.
    fn of(label: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Self> {
        let mut quoted = String::new();
        for text in texts {
            for line in text.as_ref().lines().filter(|line| !line.trim().is_empty()) {
                quoted.extend(["> ", &escaped(line), "\n"]);
            }
        }
        (!quoted.is_empty()).then(|| Self { label: format!("{label}:"), quoted })
    }
}

/// The one line that a fresh start gets. It has no stored text.
pub fn mention(handoff: &Handoff, roster: Roster, now: Timestamp) -> String {
    format!(
        "{MENTION_START} from {}, {}. If the user wants to go on with it, `rutter handoff` prints it.",
        roster.title(&handoff.host),
        ago(handoff.at, now)
    )
}

/// A hand-off for another session, in at most `room` bytes.
pub fn account(
    Account { handoff, since, others }: &Account,
    roster: Roster,
    now: Timestamp,
    room: usize,
) -> String {
    let words =
        if handoff.is_mid_turn { "The agent's last words" } else { "The agent's closing words" };
    let unfinished = "Its last turn did not end: it was cut off, or is still running.";
    let mut sections = vec![
        Some(Section::line(format!("From {}.", origin(handoff, roster, now)))),
        Section::of("Branch", &handoff.head.branch),
        handoff.is_mid_turn.then(|| Section::line(unfinished.to_owned())),
        Section::of("The task, in the user's words", [&handoff.task]),
        Section::of(
            "The user then said",
            handoff.later_prompts.iter().map(|it| text::one_line(it)),
        ),
        Section::of("The approved plan", [&handoff.plan]),
        todos(handoff),
        Section::of(words, [&handoff.closing_words]),
        Section::of("In a later turn that changed nothing, it said", [&handoff.later_words]),
        files("Files changed, the latest first", handoff.files.iter().rev()),
        runs(handoff),
    ];
    sections.extend(changes(since));
    sections.extend(others.iter().map(|other| aside(other, roster, now)));
    fitted(HANDOFF_HEADING, sections, room)
}

/// What a session needs of its own work after compaction, or `None` if there is nothing.
pub fn own_work(handoff: &Handoff, room: usize) -> Option<String> {
    let changed = files("Files changed, the latest first", handoff.files.iter().rev());
    let sections = vec![runs(handoff), changed, todos(handoff)];
    sections.iter().any(Option::is_some).then(|| fitted(OWN_WORK_HEADING, sections, room))
}

fn origin(handoff: &Handoff, roster: Roster, now: Timestamp) -> String {
    let commit = handoff.head.commit.as_deref().map(|id| text::head(id, SHORT_COMMIT_BYTES));
    format!(
        "a session in {}, {} ({}){}",
        roster.title(&handoff.host),
        ago(handoff.at, now),
        handoff.at.strftime("%Y-%m-%d %H:%M UTC"),
        commit.map(|id| format!(", at commit {}", escaped(id))).unwrap_or_default()
    )
}

/// The open items come first, so that they outlast a cut. A list that is all done is left out.
fn todos(handoff: &Handoff) -> Option<Section> {
    let (open, done): (Vec<_>, Vec<_>) = handoff.todos.iter().partition(|todo| todo.is_open());
    let lines = open.iter().chain(&done).map(|todo| {
        let state = match todo.state {
            TodoState::Open => "open",
            TodoState::Begun => "in progress",
            TodoState::Done | TodoState::Dropped => "done",
        };
        format!("{state}: {}", text::one_line(&todo.text))
    });
    Section::of("To-do list", lines).filter(|_| !open.is_empty())
}

fn files<'a>(label: &str, paths: impl Iterator<Item = &'a String>) -> Option<Section> {
    Section::of(label, paths.map(|path| text::printable(path)))
}

/// Checks come first, so that they outlast a cut.
fn runs(handoff: &Handoff) -> Option<Section> {
    let (checks, others): (Vec<_>, Vec<_>) = handoff.runs.iter().rev().partition(|it| it.is_check);
    Section::of("Commands, with the latest checks first", checks.into_iter().chain(others).map(run))
}

fn run(run: &Run) -> String {
    let state = match run.state {
        RunState::Passed => "passed",
        RunState::NoFailureShown => "showed no failure",
        RunState::Failed => "failed",
        RunState::Unknown => "result unknown",
    };
    let age = if run.is_check && run.is_outdated { " before later edits" } else { "" };
    let place = if run.dir.is_empty() { String::new() } else { format!(" in {}", run.dir) };
    let line = text::printable(&format!("{state}{age}{place}: {}", run.command)).into_owned();
    if run.error.is_empty() { line } else { format!("{line}\n  {}", text::printable(&run.error)) }
}

fn changes(since: &Since) -> [Option<Section>; 3] {
    let summary = if since.is_rewritten {
        Some("That commit is no longer on the branch.")
    } else {
        (*since == Since::default()).then_some("No new commit or changed file was found since.")
    };
    let commits = if since.has_more_commits { "The latest commits since" } else { "Commits since" };
    [
        summary.map(|line| Section::line(line.to_owned())),
        Section::of(commits, since.commits.iter().map(|commit| text::printable(commit))),
        files("Files changed since", since.files.iter()),
    ]
}

fn aside(other: &Handoff, roster: Roster, now: Timestamp) -> Option<Section> {
    let open = other.todos.iter().filter(|todo| todo.is_open()).map(|todo| todo.text.as_str());
    let parts = [
        ("task", other.task.clone()),
        ("open", open.collect::<Vec<_>>().join("; ")),
        ("last words", other.closing_words.clone()),
        ("files", other.files.join(", ")),
    ];
    let lines = parts
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!("{name}: {}", text::clip(&text::one_line(text), ASIDE_BYTES)));
    Section::of(&format!("Also on this branch, {}", origin(other, roster, now)), lines)
}

/// The `sections` under `heading`. If they need more than `room`, the longest are cut to one length.
fn fitted(heading: &str, sections: Vec<Option<Section>>, room: usize) -> String {
    /// Each try allows a section this much less than the last.
    const STEP_BYTES: usize = 40;
    let sections: Vec<_> = sections.into_iter().flatten().collect();
    let longest = sections.iter().map(|section| section.quoted.len()).max().unwrap_or_default();
    let written = |limit: usize| {
        let mut all = format!("{heading}\n");
        for Section { label, quoted } in &sections {
            all.extend([label, "\n"]);
            if !quoted.is_empty() {
                all.extend([&*text::clip(quoted.trim_end(), limit), "\n"]);
            }
        }
        if limit < longest { all + FOOTNOTE } else { all }
    };
    let limits = (0..=longest.min(room)).rev().step_by(STEP_BYTES);
    limits.map(written).find(|all| all.len() <= room).unwrap_or_else(|| written(0))
}

fn ago(then: Timestamp, now: Timestamp) -> String {
    const HOUR: usize = 60;
    const DAY: usize = 24 * HOUR;
    match usize::try_from(now.duration_since(then).as_mins()).unwrap_or_default() {
        0 => "just now".to_owned(),
        minutes @ ..HOUR => format!("{} ago", counted(minutes, "minute")),
        minutes if minutes < 2 * DAY => format!("{} ago", counted(minutes / HOUR, "hour")),
        minutes => format!("{} days ago", minutes / DAY),
    }
}
