//! Exchanging a store with its remote.

use itertools::Itertools;
use rutter_core::{Memory, Store};
use rutter_store::{IndexCheck, Synced};

use crate::daemon_rules::DaemonRules;
use crate::{Error, Result, Workspace};

/// Exchanges `store` with `remote`, or with its usual one. For the daemon, this refreshes the cache
/// of its rules. Unless `is_attended`, git asks for no password and a running sync is not waited for.
pub fn run(
    workspace: &Workspace,
    store: Store,
    remote: Option<&str>,
    is_attended: bool,
) -> Result<Synced> {
    let stores = workspace.stores();
    let synced = match store {
        Store::Local => return Err(Error::LocalNeverSyncs),
        Store::Team => stores.sync_team(remote, is_attended, workspace.now()),
        Store::User => {
            let configured = workspace.settings().user_remote.as_deref();
            let remote = remote.or(configured).ok_or(Error::NoUserRemote)?;
            stores.sync_user(remote, is_attended, workspace.now())
        }
        Store::Daemon => {
            let rules = DaemonRules::of(workspace).ok_or(Error::NoDaemon)?;
            return Ok(Synced { received: rules.pull(is_attended)?, ..Synced::default() });
        }
    };
    // What arrived is kept even if the push was refused. Indexing it now saves the next hook the work.
    let _ = workspace.index(IndexCheck::Opens);
    Ok(synced?)
}

/// The memories that the records which arrived in `synced` have ended here, as they last were.
pub fn ended_by(workspace: &Workspace, synced: &Synced) -> Result<Vec<Memory>> {
    let mut ended = Vec::new();
    if synced.forgotten.is_empty() {
        return Ok(ended);
    }
    let index = workspace.index(IndexCheck::Opens)?;
    for subject in synced.forgotten.iter().unique_by(|subject| subject.key()) {
        let history = index.history(subject.key())?;
        ended.extend(history.before_forgetting().filter(|_| history.is_forgotten()));
    }
    Ok(ended)
}
