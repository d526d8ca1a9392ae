//! One turn of a conversation, as it is stored.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::HostId;
use crate::event::SessionId;
use crate::recall::terms;

/// A prompt, and all that the agent said and did in answer to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The session that it is part of.
    pub session: SessionId,
    /// The host that ran the session.
    pub host: HostId,
    /// When it began.
    pub at: Timestamp,
    /// The branch that was checked out, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// What the user typed. It is empty if the host set the agent going.
    pub prompt: String,
    /// What the user said when rejecting calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<String>,
    /// What the main agent wrote, in order. The last are its closing words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<String>,
    /// The start of each command line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// The files that were read or changed, relative to the project's root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The host's ids of the prompt and of the calls that did not pass, which memories cite.
    #[serde(default, rename = "call", skip_serializing_if = "Vec::is_empty")]
    pub ids: Vec<String>,
    /// Whether it was read from a transcript, where it may not have been over yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_backfilled: bool,
}

impl Turn {
    /// The terms by which it is found. Those of the prompt count twice, because it names the subject.
    /// Those of commands and files count once, however often the agent repeats them.
    pub fn terms(&self) -> Vec<String> {
        let mut all = terms::findable(&self.prompt);
        all.extend_from_within(..);
        all.extend(
            self.comments.iter().chain(&self.replies).flat_map(|text| terms::findable(text)),
        );
        let work = self.commands.iter().chain(&self.files);
        all.extend(work.flat_map(|text| terms::findable(text)).collect::<BTreeSet<_>>());
        all
    }

    /// Each of its texts.
    pub(super) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let lists = [&mut self.comments, &mut self.replies, &mut self.commands, &mut self.files];
        lists.into_iter().flatten().chain([&mut self.prompt]).chain(&mut self.branch)
    }

    /// About how many bytes it takes when it is stored.
    pub(super) fn size(&self) -> usize {
        const FIELDS_BYTES: usize = 200;
        let lists = [&self.comments, &self.replies, &self.commands, &self.files, &self.ids];
        let texts = lists.into_iter().flatten().chain([&self.prompt]);
        FIELDS_BYTES + texts.map(String::len).sum::<usize>()
    }
}
