//! Handing rules to an agent, in pages that a hook can carry.
//!
//! The hooks of a start run side by side. Each works out the same pages, and gives its own.

use std::collections::BTreeSet;

use itertools::Itertools;
use rutter_core::event::{Action, Capabilities, Moment, Reply, Status};
use rutter_core::recall::render::Layout;
use rutter_core::recall::{Cue, Key, relevance};
use rutter_core::rules::{self, Allocation};
use rutter_core::settings::Delivery;
use rutter_core::shell::{self, Script};
use rutter_core::text::{self, counted};
use rutter_core::{Digest, Kind, Memory};
use rutter_store::{Sessions, Told};

use crate::deliver::Audience;
use crate::{Result, Selection};

/// What a page of rules leaves of a hook's room, for memories and the line between.
const RESERVE: usize = Layout::Brief.budget() + 1;

const MAX_COMMAND_PATHS: usize = 16;

impl Audience<'_> {
    /// The first page of a start's rules, and what the user should know about them.
    pub(crate) fn opening_rules(&self) -> Result<Reply> {
        let (plan, mut pages) = self.start_pages()?;
        let later = pages.split_off(pages.len().min(1 + self.host.extra_pages));
        let overflow = (!later.is_empty()).then(|| format!("Rutter's rules are more than this host takes at once. The rest come with the next {}.", counted(later.len(), "hook")));
        let mut reply = Reply {
            context: pages.into_iter().next().and_then(|page| self.news(page)),
            notice: None,
        };
        self.postpone(&later.into_iter().filter_map(|page| self.news(page)).collect::<Vec<_>>())?;
        if self.event.agent.is_none() {
            let proposals = match self.index.count_proposals()? {
                0 => None,
                count => Some(format!(
                    "Rutter has {} for you to look at: `rutter review`.",
                    counted(count, "proposed rule")
                )),
            };
            let text = self.delivery().style().text(&plan.entries);
            let unwritten = self
                .engine
                .write_rules(self.host.id, &text)
                .err()
                .map(|error| format!("Rutter: {error}."));
            for notice in
                [self.engine.excess(&plan, self.delivery()), overflow, proposals, unwritten]
            {
                reply.add(Reply { context: None, notice });
            }
        }
        Ok(reply)
    }

    /// A further page of a start's rules.
    pub(crate) fn page_of_rules(&self, number: usize) -> Result<Option<String>> {
        let mut pages = self.start_pages()?.1.into_iter().take(1 + self.host.extra_pages);
        Ok(pages.nth(number).and_then(|page| self.news(page)))
    }

    /// The next page that is due: one that found no room before, or the rules for the paths of `cue`.
    pub(crate) fn due_rules(&self, cue: &Cue) -> Result<Option<String>> {
        let sessions = Sessions::new(&self.engine.project);
        let postponed = sessions.next_page(&self.event.session, self.event.agent.as_deref())?;
        let mut pages = postponed.into_iter().chain(self.path_pages(&self.touched(cue))?);
        let first = pages.next();
        self.postpone(&pages.collect::<Vec<_>>())?;
        Ok(first)
    }

    fn start_pages(&self) -> Result<(Allocation, Vec<String>)> {
        let (selection, mut failure) = (self.selection(&[]), None);
        let circumstances = self.engine.circumstances(&selection);
        let rules =
            self.index.rules()?.map_while(|rule| rule.map_err(|error| failure = Some(error)).ok());
        let served = self.engine.rule_cache().into_iter().flat_map(|cache| cache.unanchored());
        let rules = rules.merge_by(served, |own, served| rules::rank(own) <= rules::rank(served));
        // A daemon on this machine serves the `user` store a second time.
        let applying = rules
            .unique_by(|rule| rule.id.clone())
            .filter(|rule| self.engine.omission(rule, &selection, &circumstances).is_none());
        let plan = self.engine.plan(applying, self.host.id, false);
        failure.map_or(Ok(()), Err)?;
        let pages =
            self.delivery().style().pages(&plan.entries, 1 + self.host.extra_pages, |number| {
                match number {
                    0 => self.host.start_bytes - RESERVE,
                    _ if number <= self.host.extra_pages => self.host.start_bytes,
                    _ => Capabilities::PORTABLE_BYTES - RESERVE,
                }
            });
        Ok((plan, pages))
    }

    /// The paths of a call. A command's are taken generously, with folders and where it writes to.
    fn touched(&self, cue: &Cue) -> Vec<String> {
        let Moment::Tool(call) = &self.event.moment else { return Vec::new() };
        match &call.action {
            // Not every host passes on what a hook says after a failed edit.
            Action::Edit { .. } | Action::Write { .. }
                if matches!(call.status, Status::Failed(_)) =>
            {
                Vec::new()
            }
            Action::Shell(line) => {
                let words = shell::words(text::head(line, Script::MAX_BYTES))
                    .filter(|word| word.contains(['/', '.']) && !word.contains(':'))
                    .take(MAX_COMMAND_PATHS);
                let project = &self.engine.project;
                let paths = words.map(|word| project.relative(&self.event.cwd.join(word)));
                let inside = paths.filter(|path| !path.is_empty() && !path.starts_with('/'));
                cue.paths.iter().cloned().chain(inside).collect()
            }
            _ => cue.paths.clone(),
        }
    }

    fn path_pages(&self, paths: &[String]) -> Result<Vec<String>> {
        let mut found: Vec<Memory> = Vec::new();
        for key in paths.iter().flat_map(|path| Key::for_path(path)).collect::<BTreeSet<_>>() {
            let filed = self.index.with_key(&key)?.into_iter();
            for (address, _) in filed.filter(|(_, facts)| facts.kind == Kind::Rule) {
                found.extend(self.index.memory(address)?);
            }
        }
        if let Some(cache) = self.engine.rule_cache().filter(|_| !paths.is_empty()) {
            found.extend(
                cache.anchored(|anchor| paths.iter().any(|path| relevance::overlaps(anchor, path))),
            );
        }
        if found.is_empty() {
            return Ok(Vec::new());
        }
        found = found
            .into_iter()
            .unique_by(|rule| rule.id.clone())
            .sorted_by_key(rules::rank)
            .collect();
        let (selection, mut told) = (self.selection(paths), self.told()?);
        let circumstances = self.engine.circumstances(&selection);
        // What the context holds takes its share of the budget still, or the rest would trickle in.
        found.retain(|rule| self.engine.omission(rule, &selection, &circumstances).is_none());
        let mut news = Vec::new();
        for entry in self.engine.plan(found.into_iter(), self.host.id, false).entries {
            let wording = Digest::of(format!("{}{}", entry.memory.id, entry.memory.content.text()));
            if told.mark(wording.as_str())? {
                news.push(entry);
            }
        }
        Ok(self.delivery().style().pages(&news, 1, |_| Capabilities::PORTABLE_BYTES - RESERVE))
    }

    /// `page`, unless a conversation is resumed that holds it already.
    fn news(&self, page: String) -> Option<String> {
        // Rules arrive even where nothing can be written.
        let is_new = self.told().and_then(|mut told| Ok(told.mark(Digest::of(&page).as_str())?));
        let is_held =
            self.event.moment == Moment::Start { keeps_context: true } && !is_new.unwrap_or(true);
        (!is_held).then_some(page)
    }

    fn postpone(&self, pages: &[String]) -> Result<()> {
        let sessions = Sessions::new(&self.engine.project);
        Ok(sessions.postpone(&self.event.session, self.event.agent.as_deref(), pages)?)
    }

    pub(crate) fn told(&self) -> Result<Told> {
        Ok(Sessions::new(&self.engine.project)
            .told(&self.event.session, self.event.agent.as_deref())?)
    }

    fn selection(&self, paths: &[String]) -> Selection {
        let (subagent, paths) = (self.event.agent_type.clone(), paths.to_vec());
        Selection { subagent, paths, ..Selection::of(self.host.id) }
    }

    fn delivery(&self) -> &Delivery {
        self.engine.env.settings.context_injection.delivery(self.host.id)
    }
}
