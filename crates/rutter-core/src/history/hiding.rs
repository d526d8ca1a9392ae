//! Hiding a memory from oneself, which nobody else can do or see.

use super::History;
use crate::record::Change;

impl History {
    /// Whether this user has hidden the memory, and not shown it again since.
    pub fn is_hidden(&self) -> bool {
        self.last_hiding().is_some_and(|(_, hidden)| hidden)
    }

    /// The change that hides the memory, or shows it again. It must go to one of the user's own stores.
    pub fn set_hidden(&self, hidden: bool) -> Change {
        let last = self.last_hiding().map_or(0, |(number, _)| number);
        Change::Hide { hidden, number: last.saturating_add(1) }
    }

    fn last_hiding(&self) -> Option<(u32, bool)> {
        let own = self.entries.values().filter(|entry| entry.is_own);
        let hidings = own.filter_map(|entry| match entry.record.change {
            Change::Hide { hidden, number } => Some((number, hidden)),
            _ => None,
        });
        hidings.max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    #[test]
    fn only_the_users_own_store_can_hide_a_memory() {
        let record = r#"{"v":1,"id":"qvbtflunqvbtflunqvbtflunqs","at":"2026-01-02T03:04:05Z","type":"hide","hidden":true,"number":1}"#;
        for (store, expected) in [(Store::Local, true), (Store::Team, false)] {
            let mut history = History::default();
            history.add(store, record);
            assert_eq!(history.is_hidden(), expected, "{store}");
        }
    }
}
