//! Exchanging a store with its remote.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rutter_core::{History, Memory, News, Record, Store};
use rutter_store::{IndexCheck, Synced};

use crate::daemon_rules::DaemonRules;
use crate::{Error, Result, Workspace};

/// Who did what in the records of one sync.
#[derive(Debug, Default)]
pub struct Changes {
    /// What arrived.
    pub incoming: Vec<News>,
    /// What was sent.
    pub outgoing: Vec<News>,
}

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
        Store::Local | Store::Machine => return Err(Error::NeverSyncs(store)),
        Store::Team => stores.sync_team(remote, is_attended, workspace.now()),
        Store::User => {
            stores.sync_user(user_remote(workspace, remote)?, is_attended, workspace.now())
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

/// What [`run`] would exchange. This changes nothing, here or on the remote.
pub fn dry_run(
    workspace: &Workspace,
    store: Store,
    remote: Option<&str>,
) -> Result<(Synced, Changes)> {
    let (synced, records) = match store {
        Store::Local | Store::Machine => return Err(Error::NeverSyncs(store)),
        Store::Daemon => return Err(Error::NoDryRun),
        Store::Team => workspace.stores().preview_team(remote)?,
        Store::User => workspace.stores().preview_user(user_remote(workspace, remote)?)?,
    };
    let mut histories: HashMap<String, History> = HashMap::new();
    for text in &records {
        if let Some(record) = Record::parse(text) {
            histories.entry(record.subject.key().to_owned()).or_default().add_pulled(store, text);
        }
    }
    let history_of = |key: &str| Ok(histories.get(key).cloned().unwrap_or_default());
    let changes = Changes::of(&synced, store, &history_of)?;
    Ok((synced, changes))
}

/// Who did what in the records that `synced` has exchanged for `store`.
pub fn changes(workspace: &Workspace, store: Store, synced: &Synced) -> Result<Changes> {
    if synced.incoming.is_empty() && synced.outgoing.is_empty() {
        return Ok(Changes::default());
    }
    let index = workspace.index(IndexCheck::Opens)?;
    Changes::of(synced, store, &|key| Ok(index.history(key)?))
}

impl Changes {
    fn of(
        synced: &Synced,
        store: Store,
        history_of: &dyn Fn(&str) -> Result<History>,
    ) -> Result<Self> {
        let news_in = |texts: &[String]| -> Result<Vec<News>> {
            let records: Vec<_> = texts.iter().filter_map(|text| Record::parse(text)).collect();
            let receipts = records.iter().filter_map(|record| record.receipt.as_ref());
            let carried: HashSet<_> = receipts.map(|receipt| receipt.digest.clone()).collect();
            let oldest_first = records.iter().sorted_by_key(|it| (it.at, it.subject.id.clone()));
            let mut news = Vec::new();
            for key in oldest_first.map(|record| record.subject.key()).unique() {
                news.extend(history_of(key)?.news(store, &carried));
            }
            Ok(news)
        };
        Ok(Self { incoming: news_in(&synced.incoming)?, outgoing: news_in(&synced.outgoing)? })
    }
}

fn user_remote<'a>(workspace: &'a Workspace, named: Option<&'a str>) -> Result<&'a str> {
    named.or(workspace.settings().user_remote.as_deref()).ok_or(Error::NoUserRemote)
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
