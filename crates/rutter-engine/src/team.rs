//! Sharing memories with a team, and taking back what should never have been written.

use std::collections::BTreeSet;

use rutter_core::text::without_homes;
use rutter_core::{Content, Kind, Memory, MemoryId, Origin, Record, State, Store};
use rutter_store::{IndexCheck, Synced};

use crate::{Engine, Error, Result};

impl Engine {
    /// Exchanges the `team` store with `remote`, or with the project's usual one.
    pub fn sync_team(&self, remote: Option<&str>, is_attended: bool) -> Result<Synced> {
        self.indexed(self.stores.sync_team(remote, is_attended, self.env.now))
    }

    /// Exchanges the `user` store with `remote`, or with the one in the settings.
    pub fn sync_user(&self, remote: Option<&str>, is_attended: bool) -> Result<Synced> {
        let remote =
            remote.or(self.env.settings.user_remote.as_deref()).ok_or(Error::NoUserRemote)?;
        self.indexed(self.stores.sync_user(remote, is_attended, self.env.now))
    }

    fn indexed(&self, synced: rutter_store::Result<Synced>) -> Result<Synced> {
        // What arrived is kept even if the push was refused. Indexing it now spares the next hook.
        let _ = self.index(IndexCheck::Opens);
        Ok(synced?)
    }

    /// Puts a memory into the `team` store, without its evidence and anyone's home folder.
    pub fn share(&self, prefix: &str) -> Result<Memory> {
        self.refuse_served(prefix)?;
        let (history, memory) = self.find(prefix)?;
        if memory.store == Store::Team {
            return Ok(memory);
        }
        let mut content =
            Content { evidence: Vec::new(), project_id: None, ..memory.content.clone() };
        if content.state == State::Pending {
            return Err(Error::Pending(memory.id.short().to_owned()));
        }
        if memory.binds() {
            self.require_person("share")?;
            content.origin = Origin::Person;
        }
        content.fix.iter_mut().for_each(|fix| fix.refuted.clear());
        let content = self.without_homes(content);
        let record =
            Record::new(memory.subject(), self.env.now, history.revise(content.checked()?));
        self.add_to(history, Store::Team, &record)
    }

    /// Takes a memory, which may be forgotten already, out of the stores' history and the index.
    /// Gives its id and the stores that held it.
    pub fn purge(&self, prefix: &str) -> Result<(MemoryId, BTreeSet<Store>)> {
        // A copy that is hidden now would be sent by the next sync.
        self.stores.recover(self.env.now)?;
        self.refuse_served(prefix)?;
        let history = match self.find(prefix) {
            Ok((history, memory)) if memory.content.kind == Kind::Rule => {
                self.require_person("purge").map(|()| history)?
            }
            Ok((history, _)) => history,
            Err(Error::Forgotten(prefix)) => {
                let mut found =
                    self.read(IndexCheck::Quick, |index| Ok(index.histories_by_id(&prefix, 2)?))?;
                let candidates: Vec<_> = found
                    .iter()
                    .filter_map(|history| Some(history.subject()?.id.to_string()))
                    .collect();
                found
                    .pop()
                    .filter(|_| found.is_empty())
                    .ok_or(Error::Ambiguous { prefix, candidates })?
            }
            Err(error) => return Err(error),
        };
        let subject = history.subject().ok_or_else(|| Error::NotFound(prefix.to_owned()))?;
        for store in history.stores() {
            self.stores.purge(store, &subject, self.env.now)?;
        }
        // An index whose store has lost a record is built anew.
        self.index(IndexCheck::Opens)?;
        self.refresh_rule_cache();
        Ok((subject.id, history.stores()))
    }

    pub(crate) fn without_homes(&self, mut content: Content) -> Content {
        let marks = content.fix.iter_mut().flat_map(|fix| &mut fix.marks);
        let scopes = content.rule.iter_mut().flat_map(|rule| &mut rule.scopes);
        let lists = [
            &mut content.tags,
            &mut content.paths,
            &mut content.cues.errors,
            &mut content.cues.commands,
        ];
        for text in [&mut content.title, &mut content.body]
            .into_iter()
            .chain(lists.into_iter().flatten())
            .chain(marks)
            .chain(scopes)
        {
            *text = without_homes(text, &self.env.home.to_string_lossy());
        }
        content
    }

    fn refuse_served(&self, prefix: &str) -> Result<()> {
        self.only_served(prefix)?
            .map_or(Ok(()), |memory| Err(Error::Served(memory.id.short().to_owned())))
    }
}
