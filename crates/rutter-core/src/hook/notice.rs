//! The notice that tells the user, at a turn's end, what was kept and how to undo it.

use std::collections::BTreeMap;

use crate::{Memory, text};

const MAX_NAMED: usize = 5;
const MAX_REPLACED: usize = 2;
const MAX_TITLE_BYTES: usize = 100;

/// A new memory, and those that were retired for it.
#[derive(Debug)]
pub struct New {
    /// The memory.
    pub memory: Memory,
    /// The memories that it has replaced.
    pub replaced: Vec<Memory>,
}

/// The notice about `kept`, unless that is empty.
pub fn about(mut kept: Vec<New>) -> Option<String> {
    let mut counts = BTreeMap::new();
    for new in &kept {
        *counts.entry(new.memory.content.kind).or_default() += 1;
    }
    let counts: Vec<_> =
        counts.iter().map(|(kind, &count)| text::counted(count, kind.as_str())).collect();
    let mut lines = vec![format!("Rutter kept {}:", counts.join(", "))];

    // What has ended another memory, or will be followed as the user's word, most needs a look.
    kept.sort_by_key(|new| (new.replaced.is_empty(), !new.memory.is_users_words));
    let (named, others) = kept.split_at(kept.len().min(MAX_NAMED));
    for New { memory, replaced } in named {
        lines.push(mention(memory));
        let (named, others) = replaced.split_at(replaced.len().min(MAX_REPLACED));
        lines.extend(named.iter().map(|old| format!("  in place of {}", mention(old))));
        if !others.is_empty() {
            lines.push(format!("  and of {} more", others.len()));
        }
    }
    if !others.is_empty() {
        lines.push(format!("And {} more; see `rutter list`.", others.len()));
    }

    let id = match named {
        [] => return None,
        [only] => only.memory.id.short(),
        _ => "ID",
    };
    lines.push(format!("To undo: `rutter forget {id}`."));
    if named.iter().any(|new| !new.replaced.is_empty()) {
        lines.push("To bring back what was replaced: `rutter edit ID --state active`.".to_owned());
    }
    if named.iter().any(|new| new.memory.is_users_words) {
        lines.push(format!("To make your words a rule: `rutter edit {id} --kind rule`."));
    }
    Some(lines.join("\n"))
}

pub(super) fn mention(memory: &Memory) -> String {
    let title = text::printable(&memory.content.title);
    format!("[{}] {}", memory.id.short(), text::clip(&title, MAX_TITLE_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hook::examples::hit;

    #[test]
    fn a_replacement_is_named_however_much_else_was_kept() {
        let mut kept: Vec<_> = (1..=40)
            .map(|number| New { memory: hit(number, 0.0).memory, replaced: vec![] })
            .collect();
        kept[39].memory.content.title = "\x1b".repeat(900);
        kept[39].replaced = vec![hit(0, 0.0).memory; 9];
        let notice = about(kept).unwrap();
        let lines: Vec<_> = notice.lines().collect();
        assert_eq!(lines[0], "Rutter kept 40 learnings:");
        assert_eq!(lines[3..5], ["  in place of [00000000] Memory 0", "  and of 7 more"]);
        assert_eq!(lines[9], "And 35 more; see `rutter list`.");
        assert!(notice.len() < 500 && !notice.contains('\x1b'), "{notice}");
        assert!(notice.ends_with("`rutter edit ID --state active`."));
        assert_eq!(about(Vec::new()), None);
    }
}
