//! Giving the core's [`Learning`] the memories that it needs, and storing what it works out.

use rutter_core::capture::{
    Ask, Decision, Findings, Learning, Lesson, Outcome, Reason, Setting, Suggestions,
};
use rutter_core::recall::Key;
use rutter_core::redact::Fingerprint;
use rutter_core::session::journal::Entry;
use rutter_core::{HostId, Memory};
use rutter_store::{Index, SuggestionsFile};
use tracing::debug;

use crate::{Result, Workspace, secrets};

/// What was learned.
#[derive(Debug, Default, serde::Serialize)]
pub struct Learned {
    /// The new memories.
    pub kept: Vec<Memory>,
    /// How many known memories were confirmed, improved or retired.
    pub updated: usize,
    /// The keys of all the memories that were written to.
    #[serde(skip)]
    pub keys: Vec<String>,
    /// What became of each lesson, and why.
    #[serde(skip)]
    pub decisions: Vec<Decision>,
}

impl Learned {
    /// The last of the agent's findings that became a suggestion.
    pub(crate) fn latest_finding(&self) -> Option<&Lesson> {
        let suggested = self.decisions.iter().filter(|it| it.outcome == Outcome::Suggested);
        suggested.map(|it| &it.lesson).rfind(|lesson| lesson.reason == Reason::AgentFound)
    }
}

/// The session that entries come from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Source {
    pub(crate) host: HostId,
    pub(crate) is_fresh_checkout: bool,
}

impl Source {
    /// Calls `work` with the setting of this session in `workspace`.
    fn with_setting<T>(self, workspace: &Workspace, work: impl FnOnce(&Setting<'_>) -> T) -> T {
        let root = workspace.project().root();
        work(&Setting {
            root: &root.to_string_lossy(),
            host: self.host,
            is_fresh_checkout: self.is_fresh_checkout,
            is_script: &|path| root.join(path).is_file(),
            exists: &|path| root.join(path).exists(),
        })
    }

    /// What `entries` of this session show.
    pub(crate) fn findings(self, entries: &[Entry], workspace: &Workspace) -> Findings {
        self.with_setting(workspace, |setting| {
            // If some entry makes capture panic, every later hook would meet it again. The panic is
            // logged, and these entries teach nothing.
            let read = std::panic::AssertUnwindSafe(|| Findings::of(entries, setting));
            std::panic::catch_unwind(read).unwrap_or_default()
        })
    }
}

/// Learning in one project. A dry run is simply never [saved](Self::save).
pub(crate) struct Learner<'a> {
    workspace: &'a Workspace,
    index: Index,
    learning: Learning,
    stored_suggestions: Suggestions,
}

impl<'a> Learner<'a> {
    /// Unless this is a dry run, the caller holds `Lock::Learning` from here until it has saved.
    pub(crate) fn new(
        workspace: &'a Workspace,
        index: Index,
        known: &[Fingerprint],
    ) -> Result<Self> {
        let project = workspace.project();
        let stored_suggestions = SuggestionsFile::new(project).read()?;
        #[expect(clippy::cast_possible_truncation, reason = "it is between 0 and 1")]
        let threshold = workspace.settings().capture.threshold as f32;
        let redactor = secrets::redactor(project.root(), known);
        // Only a hook knows which commit was checked out when a lesson was learned.
        let commit = workspace.is_hook().then(|| project.commit()).flatten();
        let learning = Learning::new(stored_suggestions.clone(), threshold, redactor, commit);
        Ok(Self { workspace, index, learning, stored_suggestions })
    }

    /// Learns from entries of one session's journal.
    pub(crate) fn learn(&mut self, entries: &[Entry], source: Source) -> Result<()> {
        self.learn_from(source.findings(entries, self.workspace), source)
    }

    /// Learns from what entries of one session's journal have shown.
    pub(crate) fn learn_from(&mut self, findings: Findings, source: Source) -> Result<()> {
        debug!(lessons = findings.lessons.len(), "read the journal");
        self.load(findings.keys(), &findings.lessons)?;
        source.with_setting(self.workspace, |setting| self.learning.learn(findings, setting));
        Ok(())
    }

    /// Makes `lesson` a suggestion and returns the ask about it, unless there is nothing to ask.
    pub(crate) fn ask(&mut self, lesson: &Lesson, source: Source) -> Result<Option<Ask>> {
        self.load(lesson.keys(), std::slice::from_ref(lesson))?;
        Ok(source.with_setting(self.workspace, |setting| self.learning.ask(lesson, setting)))
    }

    /// Decides on a quote in the prompt that has just been sent, and returns the ask about it.
    pub(crate) fn hear(&mut self, lesson: Lesson) -> Result<Option<Ask>> {
        self.load(lesson.keys(), std::slice::from_ref(&lesson))?;
        Ok(self.learning.hear(lesson))
    }

    /// The ask about the agent's finding with this source, unless there is nothing to ask.
    pub(crate) fn ask_about_finding(&mut self, source: &str) -> Option<Ask> {
        self.learning.ask_about_finding(source)
    }

    /// The suggestions as they are now.
    pub(crate) fn suggestions(&self) -> &Suggestions {
        &self.learning.suggestions
    }

    /// What has been learned.
    pub(crate) fn into_learned(self) -> Learned {
        let kept = self.learning.kept();
        Learned {
            kept,
            updated: self.learning.updated(),
            keys: self.learning.changed_keys(),
            decisions: self.learning.decisions,
        }
    }

    /// Stores what has been learned.
    pub(crate) fn save(self) -> Result<Learned> {
        for (&store, records) in self.learning.records() {
            self.workspace.append(store, records)?;
        }
        self.save_suggestions()?;
        Ok(self.into_learned())
    }

    /// Stores only the suggestions.
    pub(crate) fn save_suggestions(&self) -> Result<()> {
        if self.learning.suggestions != self.stored_suggestions {
            let file = SuggestionsFile::new(self.workspace.project());
            file.write(&self.learning.suggestions, self.learning.redactor())?;
        }
        Ok(())
    }

    fn load(&mut self, keys: impl IntoIterator<Item = Key>, lessons: &[Lesson]) -> Result<()> {
        for key in keys {
            for history in self.index.histories_with_key(&key)? {
                self.learning.load(history);
            }
        }
        for lesson in lessons.iter().filter(|lesson| lesson.reason.is_suggested()) {
            self.learning.load(self.index.history(lesson.source.as_str())?);
        }
        Ok(())
    }
}
