//! Hiding a memory from oneself, which nobody else can do or see.

use super::History;
use crate::Kind;
use crate::record::Change;

impl History {
    /// Whether this user has hidden the memory's versions of this `kind`, and not shown it again since.
    /// An agent can hide what is no rule, so that must not silence the rule that it later becomes.
    pub(super) fn is_hidden_as(&self, kind: Kind) -> bool {
        self.last_hiding().is_some_and(|(_, hidden, rule)| hidden && (rule || kind != Kind::Rule))
    }

    /// The change that hides the memory, or shows it again. It must go to one of the user's own stores.
    pub fn set_hidden(&self, hidden: bool) -> Change {
        let last = self.last_hiding().map_or(0, |(number, ..)| number);
        let rule = self.memory().is_some_and(|memory| memory.content.kind == Kind::Rule);
        Change::Hide { hidden, number: last.saturating_add(1), rule }
    }

    fn last_hiding(&self) -> Option<(u32, bool, bool)> {
        let own = self.entries.values().filter(|entry| entry.is_own);
        let hidings = own.filter_map(|entry| match entry.record.change {
            Change::Hide { hidden, number, rule } => Some((number, hidden, rule)),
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
            assert_eq!(history.is_hidden_as(Kind::Gotcha), expected, "{store}");
        }
    }
}
