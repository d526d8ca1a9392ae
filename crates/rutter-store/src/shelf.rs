//! The repositories that records are read from.

use rutter_core::{History, Store};
use serde::{Deserialize, Serialize};

/// One notes ref. Each store in git is one, and the `user` store has a second for what it pulls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shelf {
    Local,
    Team,
    User,
    /// What the `user` store has exchanged with its remote. It stands apart because whatever is in
    /// that store itself counts as the user's consent.
    UserRemote,
}

impl Shelf {
    pub(crate) const ALL: [Self; 4] = [Self::Local, Self::Team, Self::User, Self::UserRemote];

    /// The shelf that `store` is written to.
    pub(crate) fn of(store: Store) -> Option<Self> {
        Self::ALL.into_iter().find(|shelf| shelf.store() == store)
    }

    pub(crate) fn store(self) -> Store {
        match self {
            Self::Local => Store::Local,
            Self::Team => Store::Team,
            Self::User | Self::UserRemote => Store::User,
        }
    }

    /// Whether anyone who can push to a remote can write to it, with any program.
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
