use jiff::Timestamp;

use super::*;
use crate::session::journal::{Entry, Item};
use crate::{Content, HostId, Traces};

fn prompt(text: &str) -> Item {
    Item::Prompt { id: String::new(), text: text.into(), is_rejection: false }
}

fn remark(text: &str, is_late: bool) -> Item {
    Item::Remark { after_call: None, text: text.into(), is_late }
}

fn end(text: &str) -> Item {
    Item::TurnEnd { text: text.into() }
}

fn turns_of(items: impl IntoIterator<Item = (i64, Item)>) -> Vec<Turn> {
    let mut turns = Turns::new(HostId::new("claude"));
    for (second, item) in items {
        let at = Timestamp::from_second(second).unwrap();
        turns.add(&Entry { session: "s".into(), agent: None, at, item });
    }
    turns.finish()
}

fn turn(second: i64, asked: &str, reply: &str) -> Turn {
    turns_of([(second, prompt(asked)), (second, end(reply))]).remove(0)
}

fn backfilled(second: i64, asked: &str, reply: &str) -> Turn {
    Turn { is_backfilled: true, ..turn(second, asked, reply) }
}

fn outlines(turns: &[Turn]) -> Vec<String> {
    turns.iter().map(|turn| format!("{}: {}", turn.prompt, turn.replies.join("+"))).collect()
}

#[test]
fn a_remark_joins_the_turn_that_it_was_made_in() {
    let turns = turns_of([
        (10, prompt("interrupted")),
        (20, prompt("next")),
        (5, remark("of a stored turn", true)),
        (11, remark("begun", true)),
        (21, remark("done", false)),
        (22, end("done")),
        (22, remark("done", false)),
    ]);
    assert_eq!(outlines(&turns), ["interrupted: begun", "next: done"]);
}

#[test]
fn the_oldest_turns_of_a_huge_session_go() {
    let long = "x".repeat(1 << 20);
    let turns = turns_of((0..20).map(|second| (second, prompt(&long))));
    assert_eq!((turns.len(), turns[7].at.as_second()), (8, 19));
}

#[test]
fn a_transcript_adds_only_the_turns_that_are_missing() {
    let stored =
        vec![turn(31, "yes", "two"), turn(41, "use [REDACTED] now", ""), turn(51, "/go", "gone")];
    let found = vec![
        backfilled(20, "yes", "one"),
        backfilled(30, "yes", "two"),
        backfilled(40, "use hunter2 now", "used"),
        backfilled(50, "", "gone"),
    ];
    let once = merged(stored, found.clone());
    assert_eq!(outlines(&once), ["yes: one", "yes: two", "use [REDACTED] now: ", "/go: gone"]);
    assert_eq!(merged(once.clone(), found), once);
}

#[test]
fn a_hook_replaces_the_beginning_of_its_turn_and_not_an_earlier_turn() {
    for (reply, expected) in [("", &["go: done"][..]), ("other", &["go: other", "go: done"])] {
        let all = resumed(vec![backfilled(1, "go", reply)], vec![turn(2, "go", "done")]);
        assert_eq!(outlines(&all), expected);
    }
}

#[test]
fn purged_words_are_masked_only_in_earlier_turns() {
    let content =
        Content { title: "Quokkamerger [REDACTED] PIN 4711".into(), ..Content::default() };
    let words = PurgedWords::new(&Traces::of([&content]), Timestamp::from_second(5).unwrap());
    let said = "-pQUOKKAMERGER, 4711, 47110, [REDACTED]";
    for (second, expected) in [(5, "-[REDACTED], [REDACTED], 47110, [REDACTED]"), (6, said)] {
        let mut turn = turn(second, said, "");
        words.mask_if_earlier(&mut turn);
        assert_eq!(turn.prompt, expected);
    }
}

#[test]
fn a_passage_has_the_match_and_fits_whatever_the_text() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces = ["word ", "\n", "\r\n", "é", "缓存", "a_B", "x".repeat(300).leak()];
    for _ in 0..100 {
        let mut filler = || -> String {
            (0..random.usize(..200)).map(|_| pieces[random.usize(..pieces.len())]).collect()
        };
        let turn = turn(0, &filler(), &format!("{} Zebras {}", filler(), filler()));
        let found = Query::new("zebra").passages(&[(turn.clone(), 1.0)], 5);
        assert!(found[0].1.text.contains("Zebras"));
        let all = found.into_iter().map(|(_, passage)| passage).chain([Passage::outline(&turn)]);
        assert!(all.map(|it| it.text.chars().count()).all(|chars| chars <= Passage::MAX_CHARS));
    }
}

#[test]
fn the_month_that_a_query_names_comes_first() {
    let listing =
        |conversation, at: &str| Listing { conversation, at: at.parse().unwrap(), length: 9 };
    let listings = [listing(0, "2026-05-02T00:00Z"), listing(1, "2026-06-02T00:00Z")];
    for (text, order) in
        [("cache in May", 1), ("cache in june", -1), ("cache may fail", 0), ("cache May 2025", 0)]
    {
        let postings = [vec![Posting { turn: 0, count: 1 }, Posting { turn: 1, count: 1 }]];
        let ranked = Query::new(text).rank(&listings, &postings);
        assert_eq!(ranked[0].score.total_cmp(&ranked[1].score) as i8, order, "{text}");
    }
}

#[test]
fn a_word_in_passing_is_no_question() {
    for (prompt, is_question) in [
        ("Why did we drop Redis", true),
        ("What did we say earlier about Redis?", true),
        ("Implement the plan for Redis", false),
        ("Undo the earlier change. Is Redis up?", false),
        ("Remind me", false),
    ] {
        assert_eq!(Question::in_prompt(prompt).is_some(), is_question, "{prompt}");
    }
}
