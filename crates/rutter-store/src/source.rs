//! The places that records are read from.

use rutter_core::{History, Store};
use serde::{Deserialize, Serialize};

/// A notes ref that holds records. Each store in git has one, and the `user` store has a second for
/// the records that it pulls.
///
/// The names and the order of the variants are part of the index schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Local,
    Team,
    User,
    /// The records that the `user` store has exchanged with its remote. They are kept apart because
    /// a record in the `user` store itself counts as approved by the user.
    UserRemote,
    Machine,
}

impl Source {
    pub(crate) const ALL: [Self; 5] =
        [Self::Local, Self::Team, Self::User, Self::UserRemote, Self::Machine];

    /// The source that `store` is written to.
    pub(crate) fn of(store: Store) -> Option<Self> {
        Self::ALL.into_iter().find(|source| source.store() == store)
    }

    pub(crate) fn store(self) -> Store {
        match self {
            Self::Local => Store::Local,
            Self::Team => Store::Team,
            Self::User | Self::UserRemote => Store::User,
            Self::Machine => Store::Machine,
        }
    }

    /// Whether its records are pulled from a remote. Anyone who can push there can write them, with
    /// any program, so they must be checked.
    pub(crate) fn is_pulled(self) -> bool {
        matches!(self, Self::Team | Self::UserRemote)
    }

    pub(crate) fn add_to(self, history: &mut History, record: &str) {
        if self.is_pulled() {
            history.add_pulled(self.store(), record);
        } else {
            history.add(self.store(), record);
        }
    }
}
