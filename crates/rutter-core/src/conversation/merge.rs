//! Keeping each turn once, when hooks and transcripts both report it.
//!
//! Not every host gives a prompt an id, and a hook's clock is not the transcript's. So turns are
//! recognised by their words.

use super::Turn;
use crate::redact::MASK;

/// A conversation's `stored` turns together with those `found` in its transcript, the oldest first.
///
/// Of a turn that is in both, the one from the hooks is kept, since they saw the branch and the
/// subagents' work. One from an earlier backfill gives way, since it may have been unfinished.
pub fn merged(stored: Vec<Turn>, found: Vec<Turn>) -> Vec<Turn> {
    let mut found: Vec<_> = found.into_iter().map(Some).collect();
    let mut twins = vec![None; stored.len()];
    // A prompt such as "yes" comes many times, so the closing words decide first.
    let passes: [fn(&Turn, &Turn) -> bool; 2] = [ends_alike, begins_alike];
    for is_twin in passes {
        for (turn, twin) in stored.iter().zip(&mut twins).filter(|(_, twin)| twin.is_none()) {
            *twin = found.iter_mut().find_map(|other| other.take_if(|other| is_twin(turn, other)));
        }
    }
    let better = |(turn, twin): (Turn, Option<Turn>)| match twin {
        Some(twin) if turn.is_backfilled => twin,
        _ => turn,
    };
    let known = stored.into_iter().zip(twins).map(better);
    let mut all: Vec<_> = known.chain(found.into_iter().flatten()).collect();
    all.sort_by_key(|turn| turn.at);
    all
}

/// A conversation's `stored` turns, followed by the `new` ones from a hook. A backfill that ran
/// while those were going on has stored their beginnings, which give way.
pub fn resumed(mut stored: Vec<Turn>, new: Vec<Turn>) -> Vec<Turn> {
    let mut latest = stored.split_off(stored.len().saturating_sub(new.len()));
    let is_beginning_of = |old: &Turn, new: &Turn| {
        let first = old.replies.first();
        // A hook that cannot read the transcript has only the closing words.
        let is_same_reply = new.replies.len() <= 1 && old.at >= new.at
            || first.is_none_or(|first| new.replies.iter().any(|reply| agree(first, reply)));
        old.is_backfilled && begins_alike(old, new) && is_same_reply
    };
    latest.retain(|old| !new.iter().any(|new| is_beginning_of(old, new)));
    stored.into_iter().chain(latest).chain(new).collect()
}

fn begins_alike(a: &Turn, b: &Turn) -> bool {
    agree(&a.prompt, &b.prompt)
}

/// A hook gets a slash command as it was typed, and a transcript has no prompt for it.
fn ends_alike(a: &Turn, b: &Turn) -> bool {
    let may_begin_alike = begins_alike(a, b) || a.prompt.is_empty() || b.prompt.is_empty();
    may_begin_alike && a.replies.last().zip(b.replies.last()).is_some_and(|(a, b)| agree(a, b))
}

/// Whether two texts are the same up to a mask in one of them, where the other may have the value.
fn agree(a: &str, b: &str) -> bool {
    let same = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let is_masked_there = |text: &str| text.as_bytes()[same..].starts_with(MASK.as_bytes());
    let has_more = same < a.len().min(b.len());
    a == b || has_more && (is_masked_there(a) || is_masked_there(b))
}
