//! Reading a session's journal into its hand-offs.

use std::mem;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Handoff, Run, RunState, Weight, wish};
use crate::event::{Action, SessionId};
use crate::heading::before_own_output;
use crate::pack::Effect;
use crate::session::Head;
use crate::session::journal::{Call, Entry, Item, Outcome};
use crate::shell::{Command, Forecast, Script};
use crate::text::{self, listed};
use crate::todo::TodoChange;
use crate::{HostId, Traces};

const MAX_BRANCHES: usize = 8;
const MAX_LATER_PROMPTS: usize = 3;
const MAX_FILES: usize = 40;

/// How many checks are kept, and how many other commands.
const MAX_RUNS_OF_A_SORT: usize = 5;

/// The most bytes of a task, a plan or closing words.
const MAX_PROSE_BYTES: usize = 1200;

/// The most bytes of a later prompt, a command, an error, a path or a to-do item.
const MAX_LINE_BYTES: usize = 300;

/// Words in the name of a program or a task that show it to build something.
const BUILD_WORDS: &str = "build cmake compile gradle gradlew make mvn ninja xcodebuild";

/// The packs count these among checks, because they prepare nothing. They test nothing either.
const IDLE_WORDS: &str = "commit list ls push stash view watch";

/// Programs whose use nobody needs to be reminded of.
const CHORES: &str = "chmod cp gh git kill ln mkdir mv pkill rm rmdir sleep touch";

/// One session's hand-offs, and what their reader needs to go on from where it stopped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The byte offset up to which the journal has been read.
    pub read_to: u64,
    /// One hand-off for each branch, the latest last.
    pub handoffs: Vec<Handoff>,
    /// What was checked out at the last entry.
    head: Option<Head>,
    /// The task of the session that this one was asked to continue.
    carried: Option<CarriedTask>,
    turn: Turn,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct CarriedTask {
    session: SessionId,
    text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// When it began. There is no time between turns.
    at: Option<Timestamp>,
    /// Its prompt, if that says what to do. The prompt joins a hand-off only once the turn does
    /// something, because the agent may first switch to another branch.
    prompt: String,
    has_worked: bool,
}

impl Work {
    /// Takes in the next `entry` of a session that `host` runs in the project at `root`.
    pub fn read(&mut self, entry: &Entry, host: HostId, root: &Path) {
        match &entry.item {
            Item::Head(head) => self.move_to(head),
            Item::Call(call) => self.read_call(call, entry, host, root),
            // A subagent's words and plans are about its own part of the work.
            _ if entry.agent.is_some() => {}
            Item::Prompt { text, is_rejection, .. } => {
                // A turn that the user interrupted has had no end at which its prompt was noted.
                if !self.turn.prompt.is_empty() {
                    self.current(entry, host);
                }
                let text = before_own_output(text);
                let prompt = if wish::says_what_to_do(text) { text } else { "" };
                self.turn = Turn {
                    at: Some(entry.at),
                    prompt: shortened(prompt, MAX_PROSE_BYTES),
                    has_worked: *is_rejection && self.turn.has_worked,
                };
            }
            Item::Todos { change } => {
                let is_plan = matches!(change, TodoChange::Plan(_));
                let limit = if is_plan { MAX_PROSE_BYTES } else { MAX_LINE_BYTES };
                let change = change.map_texts(|text| shortened(text, limit));
                self.turn.has_worked = true;
                if let Some(handoff) = self.current(entry, host) {
                    change.apply(&mut handoff.todos, &mut handoff.plan);
                }
            }
            // A transcript can show the last remark of a turn after that turn has ended.
            Item::Remark { .. } if self.turn.at.is_none() => {}
            Item::Remark { text, .. } => self.read_words(text, entry, host),
            // A host can report a turn's end once with its closing words, and then again without.
            Item::TurnEnd { text } if text.is_empty() && self.turn == Turn::default() => {}
            Item::TurnEnd { text } => {
                self.turn.at = None;
                self.read_words(text, entry, host);
                self.turn = Turn::default();
            }
        }
    }

    /// Notes a prompt that nothing has followed, as when a usage limit is met at once.
    pub fn pause_at(&mut self, last: &Entry, host: HostId) {
        if !self.turn.prompt.is_empty() && !self.is_between_branches() {
            self.current(last, host);
        }
    }

    /// Notes that `head` is checked out from here on.
    pub fn move_to(&mut self, head: &Head) {
        if let Some(handoff) = self.handoffs.iter_mut().find(|it| it.head.is_same_branch(head)) {
            let commit = head.commit.clone().or(handoff.head.commit.take());
            handoff.first_commit = handoff.first_commit.take().or(commit.clone());
            handoff.head = Head { commit, ..head.clone() };
        }
        self.head = Some(head.clone());
    }

    /// Notes that the session was asked to go on with `earlier`, whose task it then has.
    pub fn carry_on(&mut self, earlier: &Handoff) {
        let session = earlier.task_from.as_ref().unwrap_or(&earlier.session).clone();
        self.carried = Some(CarriedTask { session, text: earlier.task.clone() });
    }

    /// Drops the task that was carried over from `session`.
    pub fn drop_task_from(&mut self, session: &SessionId) {
        self.carried.take_if(|carried| carried.session == *session);
        for handoff in &mut self.handoffs {
            if handoff.task_from.take_if(|origin| origin == session).is_some() {
                handoff.task.clear();
            }
        }
    }

    /// Drops every text that has `traces`, and the hand-off of a branch whose name has them.
    pub fn erase(&mut self, traces: &Traces) {
        let is_named = |head: &Head| head.branch.as_ref().is_some_and(|name| traces.are_in(name));
        let clear = |text: &mut String| {
            if traces.are_in(text) {
                text.clear();
            }
        };
        self.head.take_if(|head| is_named(head));
        self.carried.take_if(|carried| traces.are_in(&carried.text));
        clear(&mut self.turn.prompt);
        self.handoffs.retain(|handoff| !is_named(&handoff.head));
        for it in &mut self.handoffs {
            for text in [&mut it.task, &mut it.plan, &mut it.closing_words, &mut it.later_words] {
                clear(text);
            }
            it.later_prompts.retain(|prompt| !traces.are_in(prompt));
            it.files.retain(|file| !traces.are_in(file));
            it.todos.retain(|todo| !traces.are_in(&todo.text));
            it.runs.retain(|run| {
                ![&run.command, &run.dir, &run.error].iter().any(|it| traces.are_in(it))
            });
        }
    }

    fn read_call(&mut self, call: &Call, entry: &Entry, host: HostId, root: &Path) {
        self.turn.at.get_or_insert(entry.at);
        let files = changed_files(call, root);
        let run = run_of(call);
        if files.is_empty() && run.is_none() {
            return;
        }
        self.turn.has_worked = true;
        let Some(handoff) = self.current(entry, host) else { return };
        for file in files {
            add_latest(&mut handoff.files, file, MAX_FILES);
            for run in &mut handoff.runs {
                run.is_outdated = true;
            }
        }
        if let Some(run) = run {
            let runs = &mut handoff.runs;
            runs.retain(|old| old.command != run.command || old.dir != run.dir);
            let is_of_its_sort = |old: &Run| old.is_check == run.is_check;
            if runs.iter().filter(|old| is_of_its_sort(old)).count() >= MAX_RUNS_OF_A_SORT
                && let Some(oldest) = runs.iter().position(is_of_its_sort)
            {
                runs.remove(oldest);
            }
            runs.push(run);
        }
    }

    fn read_words(&mut self, words: &str, entry: &Entry, host: HostId) {
        let words = shortened(before_own_output(words), MAX_PROSE_BYTES);
        let has_worked = self.turn.has_worked;
        let Some(handoff) = self.current(entry, host) else { return };
        if has_worked || handoff.weight() == Weight::Talk {
            handoff.later_words.clear();
            handoff.closing_words = words;
        } else {
            handoff.later_words = words;
        }
    }

    /// Whether the session has yet to do anything on the branch that it has switched to.
    fn is_between_branches(&self) -> bool {
        let latest = self.handoffs.last().zip(self.head.as_ref());
        latest.is_some_and(|(latest, head)| !latest.head.is_same_branch(head))
    }

    /// The hand-off of the branch that is checked out, brought up to the time of `entry`.
    fn current(&mut self, entry: &Entry, host: HostId) -> Option<&mut Handoff> {
        let head = self.head.clone()?;
        let mut handoff = match self.handoffs.iter().position(|it| it.head.is_same_branch(&head)) {
            Some(position) => self.handoffs.remove(position),
            None => self.branch_off(entry, host, head),
        };
        if let Some(carried) = self.carried.take().filter(|carried| !carried.text.is_empty()) {
            let own_task = mem::replace(&mut handoff.task, carried.text);
            handoff.task_from = Some(carried.session);
            add_prompt(&mut handoff, &own_task);
        }
        add_prompt(&mut handoff, &mem::take(&mut self.turn.prompt));
        handoff.at = handoff.at.max(entry.at);
        handoff.is_mid_turn = self.turn.at.is_some();
        for other in &mut self.handoffs {
            other.is_mid_turn = false;
        }
        add_latest(&mut self.handoffs, handoff, MAX_BRANCHES);
        self.handoffs.last_mut()
    }

    /// The first hand-off on the branch of `head`. A switch in the middle of a piece of work takes
    /// its task along, and a branch that is cut from the last one takes the changes too.
    fn branch_off(&self, entry: &Entry, host: HostId, head: Head) -> Handoff {
        let started = self.turn.at.unwrap_or(entry.at);
        let mut new = Handoff::new(entry.session.clone(), host, head, started);
        let Some(last) = self.handoffs.last().filter(|_| self.turn.prompt.is_empty()) else {
            return new;
        };
        if last.head.worktree == new.head.worktree && last.head.commit == new.head.commit {
            return Handoff { head: new.head, ..last.clone() };
        }
        new.task = last.prompts().last().cloned().unwrap_or_default();
        new.task_from = last.task_from.clone().filter(|_| new.task == last.task);
        new.todos.clone_from(&last.todos);
        new
    }
}

fn add_prompt(handoff: &mut Handoff, prompt: &str) {
    if handoff.task.is_empty() {
        prompt.clone_into(&mut handoff.task);
    } else if !prompt.is_empty() && prompt != handoff.task {
        let prompt = shortened(prompt, MAX_LINE_BYTES);
        add_latest(&mut handoff.later_prompts, prompt, MAX_LATER_PROMPTS);
    }
}

/// Makes `item` the last of `list`, and keeps the last `max`.
fn add_latest<T: PartialEq>(list: &mut Vec<T>, item: T, max: usize) {
    list.retain(|old| *old != item);
    list.push(item);
    list.drain(..list.len().saturating_sub(max));
}

/// The project's files that `call` is known to have changed.
fn changed_files(call: &Call, root: &Path) -> Vec<String> {
    let paths = match (&call.action, &call.outcome) {
        (Action::Edit(_) | Action::Write(_), Outcome::Passed) => {
            call.action.files().iter().map(|file| root.join(file)).collect()
        }
        (Action::Shell(line), Outcome::Passed) => {
            let forecast = Forecast::of(line, &root.join(&call.dir), Path::new("/"));
            forecast.writes(&|_| false).into_iter().map(|write| write.path).collect()
        }
        _ => Vec::new(),
    };
    let inside = paths.iter().filter_map(|path| path.strip_prefix(root).ok()?.to_str());
    let is_plain =
        |path: &&str| (1..=MAX_LINE_BYTES).contains(&path.len()) && !path.starts_with(".git/");
    inside.filter(is_plain).map(str::to_owned).collect()
}

/// The run that `call` is, unless it only looks, edits or does a chore.
fn run_of(call: &Call) -> Option<Run> {
    let Action::Shell(line) = &call.action else { return None };
    let script = Script::parse(line);
    let is_work = |command: &&Command| {
        command.reports_own_work()
            && !command.is_filter
            && !listed(CHORES, command.name())
            && command.inline_code().is_none()
    };
    let check = script.commands.iter().filter(is_work).find(|command| is_check(command));
    let main = check.or_else(|| script.commands.iter().rfind(is_work))?;
    let state = match &call.outcome {
        Outcome::Passed if script.masks_failure => RunState::NoFailureShown,
        Outcome::Passed => RunState::Passed,
        Outcome::Failed(_) => RunState::Failed,
        Outcome::Unknown => RunState::Unknown,
        Outcome::Denied { .. } => return None,
    };
    let command = match &main.dir {
        _ if line.len() <= MAX_LINE_BYTES => line.clone(),
        Some(dir) => format!("cd {dir} && {main}"),
        None => main.to_string(),
    };
    Some(Run {
        command: shortened(&command, MAX_LINE_BYTES),
        dir: shortened(&call.dir, MAX_LINE_BYTES),
        is_check: check.is_some(),
        state,
        error: shortened(call.failure().map_or("", |failure| &failure.line), MAX_LINE_BYTES),
        is_outdated: false,
    })
}

fn is_check(command: &Command) -> bool {
    let job = command.job();
    let has_any = |words| job.split([' ', ':', '-', '_', '.']).any(|word| listed(words, word));
    has_any(BUILD_WORDS) || Effect::Checks.is_of(command) && !has_any(IDLE_WORDS)
}

/// `text` in at most `bytes` bytes. It is not cut inside a word of ASCII, because half of a value
/// would not be recognised if that later proves secret.
fn shortened(text: &str, bytes: usize) -> String {
    let text = text.trim();
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = text::head(text, bytes - '…'.len_utf8());
    format!("{}…", start.trim_end_matches(|c: char| c.is_ascii_graphic()).trim_end())
}
