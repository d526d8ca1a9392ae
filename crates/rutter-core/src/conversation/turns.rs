//! Reading the entries of a journal into turns.

use std::collections::VecDeque;

use super::{MAX_CONVERSATION_BYTES, Turn};
use crate::event::Action;
use crate::heading::before_own_output;
use crate::session::journal::{Call, Entry, Item, Outcome};
use crate::{HostId, text};

/// The most that is kept of the replies in one turn. Beyond it, those after the first go, the
/// oldest first, since an agent says what it will do at the start and what it found at the end.
const MAX_REPLIES_BYTES: usize = 96 * 1024;

const MAX_COMMAND_BYTES: usize = 300;
const MAX_COMMANDS: usize = 100;
const MAX_COMMENTS: usize = 8;
const MAX_FILES: usize = 200;
const MAX_IDS: usize = 100;

/// The turns in the entries of one session that have been added so far.
#[derive(Debug)]
pub struct Turns {
    host: HostId,
    branch: Option<String>,
    list: VecDeque<Turn>,
    /// The size of all but the last turn.
    bytes: usize,
    /// Whether the last turn has had its closing words.
    is_closed: bool,
}

impl Turns {
    /// No turns yet, of a session in `host`.
    pub fn new(host: HostId) -> Self {
        Self { host, branch: None, list: VecDeque::new(), bytes: 0, is_closed: true }
    }

    /// Notes the branch of the turns that begin from here on.
    pub fn set_branch(&mut self, branch: Option<String>) {
        self.branch = branch;
    }

    /// Takes in the next entry.
    pub fn add(&mut self, entry: &Entry) {
        match &entry.item {
            Item::Call(call) => add_call(self.current(entry), call),
            Item::Head(head) => self.set_branch(head.branch.clone()),
            Item::Todos { .. } => {}
            // What a subagent writes goes to its parent, who reports what matters of it.
            _ if entry.agent.is_some() => {}
            Item::Prompt { text, is_rejection: true, .. } => add_comment(self.current(entry), text),
            Item::Prompt { id, text, .. } => {
                self.is_closed = true;
                let turn = self.current(entry);
                before_own_output(text).trim().clone_into(&mut turn.prompt);
                add_new(&mut turn.ids, id, MAX_IDS);
            }
            Item::Remark { text, is_late: true, .. } => {
                // The turn was interrupted. If it is not here, it was stored with its closing words.
                if let Some(turn) = self.list.iter_mut().rfind(|turn| turn.at <= entry.at) {
                    add_reply(turn, text);
                }
            }
            // A host may write the closing words to its transcript only after the turn has ended.
            Item::Remark { .. } if self.is_closed => {}
            Item::Remark { text, .. } => add_reply(self.current(entry), text),
            Item::TurnEnd { text } => {
                add_reply(self.current(entry), text);
                self.is_closed = true;
            }
        }
    }

    /// The turns in which anything was said or done, the oldest first.
    pub fn finish(self) -> Vec<Turn> {
        let has_content = |turn: &Turn| {
            let lists = [&turn.comments, &turn.replies, &turn.commands, &turn.files];
            !turn.prompt.is_empty() || lists.iter().any(|list| !list.is_empty())
        };
        self.list.into_iter().filter(has_content).collect()
    }

    /// The turn that is going on, which `entry` begins if none is.
    fn current(&mut self, entry: &Entry) -> &mut Turn {
        if std::mem::take(&mut self.is_closed) {
            self.bytes += self.list.back().map_or(0, Turn::size);
            while self.bytes > MAX_CONVERSATION_BYTES
                && let Some(oldest) = self.list.pop_front()
            {
                self.bytes = self.bytes.saturating_sub(oldest.size());
            }
            self.list.push_back(Turn {
                session: entry.session.clone(),
                host: self.host,
                at: entry.at,
                branch: self.branch.clone(),
                prompt: String::new(),
                comments: Vec::new(),
                replies: Vec::new(),
                commands: Vec::new(),
                files: Vec::new(),
                ids: Vec::new(),
                is_backfilled: false,
            });
        }
        self.list.back_mut().expect("an open turn is in the list")
    }
}

impl Turn {
    /// Takes in the commands and files of `subagent`, whose transcript is a file of its own.
    pub fn add_work_of(&mut self, subagent: &Self) {
        let lists = [
            (&mut self.commands, &subagent.commands, MAX_COMMANDS),
            (&mut self.files, &subagent.files, MAX_FILES),
            (&mut self.ids, &subagent.ids, MAX_IDS),
        ];
        for (list, items, max) in lists {
            for item in items {
                add_new(list, item, max);
            }
        }
    }
}

fn add_call(turn: &mut Turn, call: &Call) {
    if let Action::Shell(line) = &call.action {
        add_new(&mut turn.commands, start_of(line), MAX_COMMANDS);
    }
    for file in call.action.files() {
        add_new(&mut turn.files, &file.to_string_lossy(), MAX_FILES);
    }
    if call.outcome != Outcome::Passed {
        add_new(&mut turn.ids, &call.id, MAX_IDS);
    }
    if let Outcome::Denied { comment } = &call.outcome {
        add_comment(turn, comment);
    }
}

fn add_comment(turn: &mut Turn, comment: &str) {
    add_new(&mut turn.comments, comment.trim(), MAX_COMMENTS);
}

fn add_reply(turn: &mut Turn, reply: &str) {
    // The closing words come twice: from the transcript, and with the turn's end.
    add_new(&mut turn.replies, before_own_output(reply).trim(), usize::MAX);
    while turn.replies.len() > 2
        && turn.replies.iter().map(String::len).sum::<usize>() > MAX_REPLIES_BYTES
    {
        turn.replies.remove(1);
    }
}

fn add_new(list: &mut Vec<String>, item: &str, max: usize) {
    if !item.is_empty() && list.len() < max && !list.iter().any(|known| known == item) {
        list.push(item.to_owned());
    }
}

/// A command is cut between words, since half of a value is not found if it turns out to be secret.
fn start_of(line: &str) -> &str {
    if line.len() <= MAX_COMMAND_BYTES {
        return line;
    }
    let head = text::head(line, MAX_COMMAND_BYTES);
    head.rsplit_once(char::is_whitespace).map_or("", |(words, _)| words)
}
