//! Finding the rules and memories that a plan asks for, and injecting them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use rutter_core::Memory;
use rutter_core::hook::{self, Composed, Composer, Material, Occasion, Request, Search};
use rutter_core::recall::{Cue, Hit, Key, Metadata, relevance};
use rutter_core::rules::{self, Allocation, Selection};
use rutter_core::session::ContextState;
use rutter_core::text::{self, counted};
use rutter_store::{Address, Index, IndexCheck, TimeBudget};
use tracing::debug;

use super::Hook;
use crate::briefing::{Briefing, load};
use crate::search::{Admits, Searcher};
use crate::{Error, Result, Rulebook, StoreError};

impl Hook<'_> {
    /// Adds what `request` asks for to the reply. If there is no index yet, the context goes on
    /// waiting for its opening, and a later hook gives it.
    pub(super) fn deliver(&mut self, request: &Request) -> Result<()> {
        let index = self.open_index(request.occasion);
        let is_main_start = self.input.event.agent.is_none()
            && matches!(request.occasion, Occasion::Start { page: 0, .. });
        if is_main_start {
            self.report_refusal();
            self.report_damage(index.as_ref());
        }
        let Some(index) = index else { return Ok(()) };

        // Each part is found by itself, so that a failed search does not cost the rules.
        let mut material = Material::default();
        let mut opening = None;
        if request.wants_rules {
            opening = self.find_rules(&index, request.occasion, &mut material);
        }
        let choice = self.find_answers(&index, &request.searches, &mut material.loaded);
        let choice = self.note(choice).unwrap_or_default();
        material.answers = choice.hits;
        material.repeated = choice.repeated;
        if request.wants_brief || self.context().awaits_words {
            let words = self.briefing(&index).words(&|memory| self.is_loaded(memory));
            material.words = self.note(words).unwrap_or_default();
        }
        if request.wants_brief {
            let is_fresh_checkout = self.source(&self.workspace).is_fresh_checkout;
            let is_loaded = |memory: &Memory| self.is_loaded(memory);
            let brief = self.briefing(&index).brief(is_fresh_checkout, &is_loaded);
            material.brief = self.note(brief).unwrap_or_default();
        }

        let composed = self.compose(request, material)?;
        self.reply.context = composed.reply.context;
        self.is_answered = !composed.answers.memories.is_empty();
        self.memory_tokens += composed.answers.tokens + composed.brief.tokens;
        self.log_activity(&self.observation.cue, composed.answers, choice.recurred);
        self.log_activity(&Cue::default(), composed.brief, None);
        if let Some(opening) = opening.filter(|_| composed.has_opened)
            && self.input.event.agent.is_none()
        {
            self.report_on_rules(&index, &opening, composed.pages_left)?;
        }
        Ok(())
    }

    fn open_index(&mut self, occasion: Occasion) -> Option<Index> {
        let index = match occasion {
            Occasion::Start { page: 0, .. } if self.input.event.agent.is_none() => {
                self.checked_index()
            }
            // The hooks of a start must all see the same rules, so none takes an index that is behind.
            Occasion::Start { .. } => {
                self.workspace.current_index().or_else(|_| self.workspace.index(IndexCheck::Opens))
            }
            Occasion::LateOpening | Occasion::Ongoing => self.workspace.index(IndexCheck::Opens),
        };
        // If the index is only late, the context waits for its whole opening.
        let is_late =
            matches!(index, Err(Error::Store(StoreError::Busy(_) | StoreError::TooMuchForAHook)));
        let index = self.note(index);
        // What is indexed already can be injected without git.
        let stores = self.workspace.stores();
        let index = index.or_else(|| self.report.lacks_git().then(|| stores.last_index())?);
        // A fault in the project's folders must not cost the rules that the user keeps elsewhere.
        let is_stuck = occasion != Occasion::Ongoing && !is_late;
        index.or_else(|| is_stuck.then(|| stores.user_index().ok())?)
    }

    /// The start of a session has the time to check the index, and to look at the anchored files.
    fn checked_index(&mut self) -> Result<Index> {
        // This waits for another process that is indexing. On a read-only file system it builds the
        // index in memory, which the check below cannot do.
        let current = self.workspace.current_index();
        match self.workspace.index(IndexCheck::Quick) {
            Ok(index) => {
                let stores = self.workspace.stores();
                let refreshed = stores.refresh_anchors(&index, TimeBudget::HookRead);
                Ok(self.note(refreshed.map_err(Into::into)).flatten().unwrap_or(index))
            }
            Err(error) if current.is_ok() => {
                self.note::<()>(Err(error));
                current
            }
            Err(error) => Err(error),
        }
    }

    /// Adds the rules that are due to `material`. Returns the allocation of an opening's rules.
    fn find_rules(
        &mut self,
        index: &Index,
        occasion: Occasion,
        material: &mut Material,
    ) -> Option<Allocation> {
        let paths = &self.observation.touched_paths;
        if occasion == Occasion::Ongoing && paths.is_empty() {
            return None;
        }
        let project = self.workspace.project();
        let (rulebook, errors) = Rulebook::open(&self.workspace);
        for error in errors {
            self.report.note::<()>(Err(error), project);
        }

        let subagent = self.input.event.agent_type.clone();
        let selection = Selection { subagent, ..Selection::of(self.input.host.id) };
        if !paths.is_empty() {
            let selection = Selection { paths: paths.clone(), ..selection.clone() };
            let is_loaded = |rule: &Memory| self.is_loaded_by_now(rule, &mut material.loaded);
            let found = rulebook.for_paths(index, &selection, is_loaded);
            let found = self.report.note(found, project).unwrap_or_default();
            // The warning comes with the rules that did fit, and so not with every call.
            if found.entries.iter().any(|entry| !self.context().holds(&entry.memory))
                && let Some(warning) = rules::shortfall_warning(&found, &selection)
            {
                self.reply.add_notice(&warning);
            }
            material.path_rules = found.entries;
        }
        if occasion == Occasion::Ongoing {
            return None;
        }
        let opening = rulebook.for_opening(index, &selection, |rule| self.is_loaded(rule));
        let opening = self.report.note(opening, project)?;
        debug!(rules = opening.entries.len(), left_out = opening.omitted.len(), "opening");
        material.opening_rules.clone_from(&opening.entries);
        Some(opening)
    }

    /// Adds to `loaded` the answers that are left out because the host has them.
    fn find_answers(
        &self,
        index: &Index,
        searches: &[Search],
        loaded: &mut Vec<Memory>,
    ) -> Result<hook::Choice> {
        let cue = &self.observation.cue;
        let mut results = Vec::new();
        for &search in searches {
            let hits = if let Search::Latest(_) = search {
                let newest = index.newest_of_each_sort(search.results_wanted())?;
                let admitted = newest.filter(|(_, metadata)| search.admits(metadata));
                let order = |(_, metadata): &(Address, Metadata)| {
                    (metadata.is_unvetted, Reverse(metadata.updated))
                };
                let latest = admitted.sorted_by_key(order).take(search.results_wanted());
                load(index, latest.map(|(address, _)| address))?
            } else if search == Search::Words {
                self.words_for_paths(index, search.results_wanted())?
            } else {
                self.best_matches(index, search)?
            };
            let mut hits = self.briefing(index).still_sound(hits);
            hits.retain(|hit| {
                !search.is_met_by(hit) || !self.is_loaded_by_now(&hit.memory, loaded)
            });
            debug!(?search, cue = self.cue_for_logs(cue), results = hits.len());
            results.push((search, hits));
        }
        let mut choice = hook::choose(results, cue, &self.context());
        self.briefing(index)
            .hydrate(&mut choice.hits, self.workspace.settings().injection.hydration);
        Ok(choice)
    }

    /// The results of `search`, with this user's own memories ahead of those that others pushed.
    fn best_matches(&self, index: &Index, search: Search) -> Result<Vec<Hit>> {
        let best = |admits: Admits<'_>| {
            let searcher = Searcher::new(&self.workspace, index, &self.observation.cue, admits);
            searcher.best(search.results_wanted())
        };
        let mut hits = best(&|_, metadata| search.admits(metadata))?;
        if !hits.iter().any(|hit| hit.memory.is_unvetted && search.is_met_by(hit)) {
            return Ok(hits);
        }
        // They may have taken every place, so the user's own get a search to themselves.
        let mut own = best(&|_, metadata| search.admits(metadata) && !metadata.is_unvetted)?;
        hits.retain(|hit| hit.memory.is_unvetted);
        own.append(&mut hits);
        Ok(own)
    }

    /// The latest `limit` of the user's words that name a path which the call touched.
    fn words_for_paths(&self, index: &Index, limit: usize) -> Result<Vec<Hit>> {
        let paths = &self.observation.touched_paths;
        let mut words = if paths.is_empty() { Vec::new() } else { index.users_words()? };
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let mut filed = BTreeSet::new();
        for key in paths.iter().flat_map(|path| Key::for_path(path)).collect::<BTreeSet<_>>() {
            filed.extend(index.with_key(&key)?.into_iter().map(|(address, _)| address));
        }
        words.retain(|(address, _)| filed.contains(address));
        words.sort_by_key(|(_, metadata)| Reverse(metadata.updated));
        let mut hits = load(index, words.into_iter().take(limit).map(|(address, _)| address))?;
        // A memory that is filed under the folder of a glob need not match the glob.
        let is_touched = |anchor: &str| paths.iter().any(|path| relevance::overlaps(anchor, path));
        hits.retain(|hit| hit.memory.content.anchors().any(is_touched));
        Ok(hits)
    }

    fn briefing<'a>(&'a self, index: &'a Index) -> Briefing<'a> {
        Briefing { workspace: &self.workspace, index, host: self.input.host.id }
    }

    /// Writes the text under the session's lock, so that parallel hooks do not inject one thing twice.
    fn compose(&mut self, request: &Request, mut material: Material) -> Result<Composed> {
        let host = self.input.host;
        let writer = Composer {
            request,
            project: &self.workspace.project().key(),
            host,
            style: self.workspace.settings().context_injection.delivery(host.id).style(),
        };
        if !writer.has_work(&material, &self.context()) {
            debug!("nothing to inject");
            return Ok(Composed::default());
        }
        let agent = self.input.event.agent.as_deref();
        match self.session.update(|state| writer.compose(&material, state.context_mut(agent))) {
            Ok(composed) => Ok(composed),
            // With read-only session state we cannot record what was injected, so it would be
            // repeated on every call. An opening is sent only once, so it is safe.
            Err(error) if request.occasion == Occasion::Ongoing => Err(error.into()),
            Err(error) => {
                material.answers.clear();
                let composed = writer.compose(&material, &mut self.context().into_owned());
                self.report.errors.push(error.into());
                Ok(composed)
            }
        }
    }

    pub(super) fn context(&self) -> Cow<'_, ContextState> {
        let context = self.session.state().context(self.input.event.agent.as_deref());
        context.map_or_else(Cow::default, Cow::Borrowed)
    }

    /// Tells the user what they should know about an opening's rules, and writes the rules file.
    fn report_on_rules(
        &mut self,
        index: &Index,
        opening: &Allocation,
        pages_left: usize,
    ) -> Result<()> {
        let host = self.input.host.id;
        let settings = self.workspace.settings();
        let shortfall = || rules::shortfall_warning(opening, &Selection::of(host));
        if let Some(warning) = rules::excess_warning(opening, host, settings).or_else(shortfall) {
            self.reply.add_notice(&warning);
        }
        if pages_left > 0 {
            self.reply.add_notice(&format!(
                "Rutter's rules are more than this host takes at once. The rest come with the next {}.",
                counted(pages_left, "hook")
            ));
        }
        if let count @ 1.. = index.count_proposals()? {
            let proposals = counted(count, "proposed rule");
            self.reply.add_notice(&format!(
                "Rutter has {proposals} for you to look at: `rutter review`."
            ));
        }
        if let count @ 1.. = index.with_conflicts()?.len() {
            let memories = counted(count, "memory");
            self.reply.add_notice(&format!(
                "Rutter has {memories} with two edits made at once: `rutter review`."
            ));
        }
        let text = settings.context_injection.delivery(host).style().text(&opening.entries);
        if let Err(error) = Rulebook::write_file(&self.workspace, host, &text) {
            let notice = format!("Rutter: {}.", text::with_causes(&error));
            self.reply.add_notice(&text::printable(&notice));
        }
        Ok(())
    }

    /// Without this, the repository's rules would be missing and nobody would know why.
    fn report_refusal(&mut self) {
        if let Some(refusal) = self.workspace.project().refusal() {
            let notice = format!("{refusal}; {}.", refusal.hint());
            self.reply.add_notice(&text::printable(&notice));
        }
    }

    fn report_damage(&mut self, index: Option<&Index>) {
        let damage = index.map(Index::damage).unwrap_or_default();
        if !damage.is_empty() || self.report.lacks_git() {
            self.reply.add_notice("Rutter cannot read one of its stores. See `rutter doctor`.");
        }
        // Noting it starts a rebuild, which finds out whether the store has been repaired since.
        for error in damage {
            self.note::<()>(Err(error.into()));
        }
    }
}
