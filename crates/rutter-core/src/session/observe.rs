//! Turning an event into a journal entry, and into a cue to search by.

use std::borrow::Cow;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use jiff::Timestamp;

use super::folder::is_cd;
use super::journal::{self, Entry, Item, Outcome};
use super::{PrivatePaths, PrivateTurn};
use crate::capture::Failure;
use crate::event::{Action, Call, Event, Moment, Status, TimedEvent};
use crate::recall::{Cue, Trigger};
use crate::redact::{Redactor, without_private};
use crate::shell::{self, Script};
use crate::{path_text, text};

/// How much of a text, or of each end of an output, is redacted and read.
pub(super) const MAX_READ_BYTES: usize = 32 * 1024;

/// How much of a prompt, a remark or a comment the journal keeps. It is well short of what is read,
/// so that a secret which reading cut in two is not kept.
const MAX_PROSE_BYTES: usize = 24 * 1024;

/// How many files of one patch are recorded and searched by.
const MAX_EDITED_FILES: usize = 32;

/// How many words of a command line are taken for paths that a rule may be about.
const MAX_COMMAND_PATHS: usize = 16;

/// The longest name that DNS allows.
const MAX_SITE_BYTES: usize = 255;

/// What Rutter takes from one event.
#[derive(Debug, Default)]
pub struct Observation {
    /// The event as the journal keeps it. Starts, ends and calls of Rutter itself are not kept.
    pub entry: Option<Entry>,
    /// What to search memories by.
    pub cue: Cue,
    /// The paths whose rules are now due, relative to the project's root.
    pub touched_paths: Vec<String>,
    /// Whether the event may have shown the agent a private file.
    pub is_private: bool,
}

impl Observation {
    /// Drops what the agent said or did. That a turn has ended is still noted.
    pub fn leave_out_agents_part(&mut self) {
        match self.entry.as_mut().map(|entry| &mut entry.item) {
            Some(Item::TurnEnd { text }) => text.clear(),
            Some(Item::Call(_) | Item::Remark { .. } | Item::Todos { .. }) => self.entry = None,
            Some(Item::Prompt { .. } | Item::Head(_)) | None => {}
        }
    }
}

/// Observes events in one project.
///
/// Text is redacted before it is cut or compared, because half of a secret is not recognised.
pub struct Observer<'a> {
    /// The project's root.
    pub root: &'a Path,
    /// The redactor, which should know the session's secrets.
    pub redactor: &'a Redactor,
    /// The paths of which nothing is kept.
    pub private_paths: PrivatePaths<'a>,
    /// Makes an absolute path relative to the root, or leaves it whole if it lies outside.
    pub relative: &'a dyn Fn(&Path) -> String,
}

impl Observer<'_> {
    /// Observes an event that happened `at` that time.
    pub fn observe(&self, event: &Event, at: Timestamp) -> Observation {
        let is_private = self.private_paths.are_shown_by(event);
        let mut observation = Observation { is_private, ..Observation::default() };
        let item = match &event.moment {
            Moment::Start(_) | Moment::Attempt(_) | Moment::OtherCall(_) | Moment::End => None,
            Moment::Prompt(prompt) => {
                let typed = text::head(&prompt.typed, MAX_READ_BYTES);
                // The activity log keeps the start of a cue.
                let typed = without_private(typed);
                let typed = self.private_paths.masked(&typed);
                observation.cue = match Trigger::find(&typed) {
                    Some(trigger) => Cue::question(&trigger.topic),
                    None => Cue::prompt(&typed),
                };
                Some(Item::Prompt {
                    id: prompt.id.clone(),
                    text: self.prose(&prompt.typed),
                    is_rejection: prompt.is_rejection,
                })
            }
            Moment::Tool(call) => {
                let (recorded, cue) = self.call(call, &event.cwd).unzip();
                observation.cue = cue.unwrap_or_default();
                observation.touched_paths = self.touched_paths(call, &event.cwd, &observation.cue);
                recorded.map(Item::Call)
            }
            Moment::Remark(text) => {
                Some(Item::Remark { after_call: None, text: self.prose(text), is_late: false })
            }
            Moment::Todos(change) => {
                Some(Item::Todos { change: change.map_texts(|text| self.prose(text)) })
            }
            Moment::TurnEnd(text) => Some(Item::TurnEnd { text: self.prose(text) }),
        };
        if self.private_paths.covers(event) {
            // Rules for the path are still due, since injecting one stores nothing about it.
            let touched_paths = observation.touched_paths;
            return Observation { touched_paths, is_private: true, ..Observation::default() };
        }
        observation.entry = item.map(|item| Entry {
            session: event.session.clone(),
            agent: event.agent.clone(),
            at,
            item,
        });
        observation
    }

    /// The journal entries for those events of a transcript whose moment `is_wanted`.
    pub fn entries(&self, events: &[TimedEvent], is_wanted: fn(&Moment) -> bool) -> Vec<Entry> {
        self.entries_in(&mut PrivateTurn::default(), events, is_wanted)
    }

    /// Like [`Self::entries`], for a piece of a transcript that begins in the course of `turn`.
    pub fn entries_in(
        &self,
        turn: &mut PrivateTurn,
        events: &[TimedEvent],
        is_wanted: fn(&Moment) -> bool,
    ) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut previous_call = None;
        let mut before_last_prompt = 0;
        for TimedEvent { at, event } in events {
            let is_wanted = is_wanted(&event.moment);
            // Any event may make its turn private.
            let mut observation = if is_wanted || !self.private_paths.globs.is_empty() {
                self.observe(event, *at)
            } else {
                Observation::default()
            };
            turn.screen(event, &mut observation);
            if let Some(mut entry) = observation.entry.filter(|_| is_wanted) {
                if let Item::Remark { after_call, .. } = &mut entry.item {
                    after_call.clone_from(&previous_call);
                }
                entries.push(entry);
            }
            previous_call = match &event.moment {
                Moment::Tool(call) => Some(call.id.clone()),
                Moment::OtherCall(_) => previous_call,
                _ => None,
            };
            if !is_wanted && matches!(event.moment, Moment::Prompt(_)) {
                before_last_prompt = entries.len();
            }
        }
        for entry in &mut entries[..before_last_prompt] {
            if let Item::Remark { is_late, .. } = &mut entry.item {
                *is_late = true;
            }
        }
        entries
    }

    fn prose(&self, prose: &str) -> String {
        let prose = self.private_paths.masked(text::head(prose, MAX_READ_BYTES));
        let redacted = self.redactor.unasked(&prose);
        text::head(&redacted, MAX_PROSE_BYTES).to_owned()
    }

    /// The call as the journal keeps it, and its cue. A call of Rutter itself has neither.
    fn call(&self, call: &Call, cwd: &Path) -> Option<(journal::Call, Cue)> {
        let locate = |file: &PathBuf| (self.relative)(&cwd.join(file));
        let (action, failure, cue) = match &call.action {
            Action::Shell(line) => self.command(line, call, cwd)?,
            Action::Read(file) => {
                let file = locate(file);
                let failure = self.tool_failure(&file, call);
                (Action::Read(file.clone().into()), failure, Cue::file(file))
            }
            Action::Write(file) => {
                let file = locate(file);
                let failure = self.tool_failure(&file, call);
                (Action::Write(file.clone().into()), failure, Cue::edit(file, &call.changed_text))
            }
            Action::Edit(files) => {
                let files: Vec<_> = files.iter().take(MAX_EDITED_FILES).map(locate).collect();
                let (first, others) = files.split_first()?;
                let mut cue = Cue::edit(first.clone(), &call.changed_text);
                cue.paths.extend_from_slice(others);
                let failure = self.tool_failure(first, call);
                (Action::Edit(files.into_iter().map(PathBuf::from).collect()), failure, cue)
            }
            Action::Fetch(url) => {
                let site = site_of(url);
                (Action::Fetch(site.to_owned()), self.tool_failure(site, call), Cue::site(site))
            }
        };

        let cue = failure.iter().fold(cue, Cue::with_error);
        let outcome = match (failure, call.status) {
            (Some(failure), _) => Outcome::Failed(failure),
            (None, Status::Passed | Status::Unreported) => Outcome::Passed,
            (None, Status::Denied) => Outcome::Denied { comment: self.prose(&call.output) },
            // A failure that no command can be blamed for must not count as a success.
            (None, Status::Failed(_) | Status::Unknown) => Outcome::Unknown,
        };
        let dir = (self.relative)(cwd);
        Some((journal::Call { id: call.id.clone(), dir, action, outcome }, cue))
    }

    fn command(
        &self,
        line: &str,
        call: &Call,
        cwd: &Path,
    ) -> Option<(Action, Option<Failure>, Cue)> {
        let abridged = shell::abridged(line);
        let as_written = self.redactor.unasked(text::head(&abridged, MAX_READ_BYTES));
        let portable = self.without_root(&as_written);
        let line = text::head(&portable, Script::MAX_BYTES);
        let script = Script::parse(line);
        if script.commands.iter().any(|command| command.name() == "rutter") {
            return None;
        }

        let may_have_failed = call.status != Status::Passed || script.masks_failure;
        let failure = may_have_failed
            .then(|| Failure::of_command(&script, call.status, &self.output(call)))
            .flatten();

        let locate = |dir: Option<&str>, path: &str| {
            (self.relative)(&cwd.join(dir.unwrap_or_default()).join(path))
        };
        let mut cue = Cue::command(&script, locate);
        let failed =
            failure.as_ref().and_then(|failure| script.commands.get(failure.command_index));
        let folder =
            failed.map(|it| it.folder(&(self.relative)(cwd), &self.root.to_string_lossy()));
        cue.folder = folder.filter(|folder| folder != ".");
        if portable != as_written {
            // A path from the root now looks relative, and would be resolved from the wrong folder.
            cue.paths = Cue::command(&Script::parse(&as_written), locate).paths;
        }
        Some((Action::Shell(line.to_owned()), failure, cue))
    }

    /// The failure of a tool other than the shell on `subject`, which is a file or a site.
    fn tool_failure(&self, subject: &str, call: &Call) -> Option<Failure> {
        let has_failed = matches!(call.status, Status::Failed(_));
        has_failed.then(|| Failure::of_tool(subject, &self.output(call)))
    }

    fn output(&self, call: &Call) -> String {
        let output = without_middle(&call.output);
        let output = self.private_paths.masked(&output);
        self.without_root(&self.redactor.unasked(&output))
    }

    /// `text` with `.` in place of the project's root, so that it holds in every clone and names
    /// nobody's home folder. A `cd` to the root is left alone, since `cd .` would go nowhere.
    fn without_root(&self, text: &str) -> String {
        let roots = path_text::spellings(&self.root.to_string_lossy());
        roots.iter().fold(text.to_owned(), |text, root| with_dot_for(root, &text))
    }

    /// A rule should arrive too early rather than too late, so for a command this takes every word
    /// that may be a path, folders and the targets of redirections included.
    fn touched_paths(&self, call: &Call, cwd: &Path, cue: &Cue) -> Vec<String> {
        // Gemini CLI drops what a hook injects after a failed edit, and the rule would be lost.
        if call.action.changes_files() && matches!(call.status, Status::Failed(_)) {
            return Vec::new();
        }
        let mut paths = cue.paths.clone();
        if let Action::Shell(line) = &call.action {
            let located = possible_paths(line, cwd).into_iter().map(|path| (self.relative)(&path));
            paths.extend(located.filter(|path| !path.is_empty() && !path_text::is_absolute(path)));
        }
        paths
    }
}

fn with_dot_for(root: &str, text: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let mut parts = text.split(root);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_whole_path =
            root.len() > 1 && !part.starts_with(is_in_name) && !result.ends_with(is_in_name);
        let before = result.trim_end_matches([' ', '"', '\'']);
        let is_cd_target =
            ["cd", "-C", "pushd", "Set-Location"].iter().any(|word| before.ends_with(word));
        result.push_str(if is_whole_path && !is_cd_target { "." } else { root });
        result.push_str(part);
    }
    result
}

/// The words of `line` that look like paths, each resolved from the folder that the shell is in by then.
fn possible_paths(line: &str, cwd: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut dir = cwd.to_owned();
    let mut follows_cd = false;
    for word in shell::words(text::head(line, Script::MAX_BYTES)).filter(|word| !word.is_empty()) {
        if word.contains(['/', '.', MAIN_SEPARATOR])
            && !word.contains(':')
            && paths.len() < MAX_COMMAND_PATHS
        {
            paths.push(dir.join(word));
        }
        if follows_cd {
            dir.push(word);
        }
        follows_cd = is_cd(word);
    }
    paths
}

/// `output` without the lines in its middle, if it is long. No line is cut in two.
pub(super) fn without_middle(output: &str) -> Cow<'_, str> {
    if output.len() <= 2 * MAX_READ_BYTES {
        return output.into();
    }
    let head = text::head(output, MAX_READ_BYTES);
    let head = head.rsplit_once('\n').map_or(head, |(whole_lines, _)| whole_lines);
    let tail = &output[output.ceil_char_boundary(output.len() - MAX_READ_BYTES)..];
    let tail = tail.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
    format!("{head}\n{tail}").into()
}

/// The host name in `url`. The rest of a URL can be private, and teaches nothing.
fn site_of(url: &str) -> &str {
    let without_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = without_scheme.split(['/', '?', '#']).next().unwrap_or_default();
    let without_user = authority.rsplit('@').next().unwrap_or_default();
    text::head(without_user, MAX_SITE_BYTES)
}

#[cfg(test)]
mod tests;
