//! Making content fit to be stored.

use rutter_core::guard::InvalidGuard;
use rutter_core::record::Subject;
use rutter_core::redact::{Redacted, Redactor};
use rutter_core::text::without_homes;
use rutter_core::{Content, Invalid, MemoryId, Record, SourceKey, Store, limits};

use crate::{Error, Result, Workspace};

/// Content that may go into one store. A backend takes nothing else, so the checks cannot be skipped.
pub(crate) struct Checked {
    content: Content,
    store: Store,
}

impl Checked {
    /// Normalises `content` and checks the limits. If other people can read `store`, this also takes
    /// out what is private to this machine.
    pub(crate) fn new(
        mut content: Content,
        store: Store,
        workspace: &Workspace,
    ) -> Result<Self, Invalid> {
        if store == Store::Daemon && content.guard.is_some() {
            return Err(InvalidGuard::InDaemon.into());
        }
        if store == Store::Daemon && content.until.is_some() {
            return Err(Invalid::EndsInDaemon);
        }
        if matches!(store, Store::Team | Store::Daemon) {
            remove_private_details(&mut content, &workspace.env().home.to_string_lossy());
        }
        Ok(Self { content: content.checked()?, store })
    }

    pub(super) fn store(&self) -> Store {
        self.store
    }

    pub(crate) fn into_content(self) -> Content {
        self.content
    }
}

/// Removes the ids of sessions, and replaces everyone's home folder with `~`.
pub(super) fn remove_private_details(content: &mut Content, home: &str) {
    content.evidence.clear();
    let mut texts = vec![&mut content.title, &mut content.body];
    texts.extend(&mut content.summary);
    texts.extend(&mut content.tags);
    texts.extend(&mut content.paths);
    texts.extend(&mut content.cues.errors);
    texts.extend(&mut content.cues.commands);
    for link in &mut content.links {
        texts.push(&mut link.name);
    }
    if let Some(rule) = &mut content.rule {
        texts.extend(&mut rule.scopes);
    }
    if let Some(guard) = &mut content.guard {
        texts.extend(guard.commands.iter_mut().chain(&mut guard.paths));
    }
    if let Some(fix) = &mut content.fix {
        fix.refuted.clear();
        fix.needless.clear();
        texts.extend(&mut fix.marks);
    }
    for text in texts {
        *text = without_homes(text, home);
    }
}

/// The identity of a new memory, with a random id.
pub fn new_subject(source: Option<SourceKey>) -> Result<Subject> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::Random)?;
    Ok(Subject { id: MemoryId::from_random(bytes), source })
}

/// Redacts `record`, and checks that it can be read back as it is then. A mask can be longer than
/// its secret, and no clone shows a record of the team that is past a limit.
pub(super) fn redact(record: &Record, redactor: &Redactor) -> Result<Redacted, Invalid> {
    let redacted = redactor.json(record);
    limits::check_readable(redacted.as_str())?;
    Ok(redacted)
}
