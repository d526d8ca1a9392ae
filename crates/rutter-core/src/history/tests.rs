use jiff::Timestamp;

use super::*;
use crate::SourceKey;

fn record(id: u8, second: i64, change: Change) -> String {
    let source = Some(SourceKey::new("lesson", "one"));
    let subject = Subject { id: MemoryId::from_random([id; 16]), source };
    let at = Timestamp::from_second(second).unwrap();
    serde_json::to_string(&Record::new(subject, at, change)).unwrap()
}

fn titled(title: &str) -> Content {
    Content { title: title.to_owned(), ..Content::default() }
}

fn history<S: AsRef<str>>(records: &[S]) -> History {
    let mut history = History::default();
    for text in records {
        history.add(Store::Local, text.as_ref());
    }
    history
}

#[test]
fn an_edit_wins_although_its_clock_is_behind() {
    let first = record(1, 100, Change::first(titled("old")));
    let edit = record(1, 5, history(&[&first]).revise(titled("new")));
    assert_eq!(history(&[first, edit]).memory().unwrap().content.title, "new");
}

#[test]
fn an_edit_made_before_its_predecessor_was_stored_replaces_it() {
    for id in 0..20 {
        let first = record(id, 1, Change::first(titled("old")));
        let edit = record(id, 1, history(&[&first]).revise(titled("new")));
        assert_eq!(history(&[first + "\n", edit + "\n"]).memory().unwrap().content.title, "new");
    }
}

#[test]
fn of_concurrent_edits_the_lower_digest_wins() {
    let first = record(1, 1, Change::first(titled("old")));
    let edits = ["a", "b"].map(|title| record(1, 2, history(&[&first]).revise(titled(title))));
    let expected = if Digest::of(&edits[0]) < Digest::of(&edits[1]) { "a" } else { "b" };
    let memory = history(&[&first, &edits[0], &edits[1]]).memory().unwrap();
    assert_eq!(memory.content.title, expected);
}

#[test]
fn a_first_version_from_another_clone_undoes_no_edit() {
    let first = record(1, 1, Change::first(titled("old")));
    let edit = record(1, 2, history(&[&first]).revise(titled("new")));
    for id in 2..20 {
        let again = record(id, 3, Change::first(titled("old")));
        assert_eq!(history(&[&first, &edit, &again]).memory().unwrap().content.title, "new");
    }
}

#[test]
fn forgetting_and_purging_beat_later_versions_from_another_clone() {
    for removal in [Change::Forget, Change::Purge { blobs: Vec::new(), history: 1, private: false }]
    {
        let records = [record(1, 1, removal), record(2, 9, Change::first(titled("again")))];
        assert_eq!(history(&records).memory(), None);
    }
}

#[test]
fn one_lesson_from_two_clones_keeps_the_evidence_of_both() {
    let records = [(2, "here"), (1, "there")].map(|(id, session)| {
        let evidence = vec![Evidence { session: session.into(), call: "c".into() }];
        record(id, 1, Change::first(Content { evidence, ..titled("lesson") }))
    });
    let memory = history(&records).memory().unwrap();
    assert_eq!(memory.id, MemoryId::from_random([1; 16]));
    assert_eq!(memory.content.sessions(), 2);
}

#[test]
fn the_fold_is_the_same_in_any_order_and_with_repeats() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..100 {
        let mut records = vec![record(0, 0, Change::first(titled("first")))];
        for step in 0..random.usize(1..10) {
            let seen = history(&records[..random.usize(1..=records.len())]);
            let evidence = vec![Evidence { session: step.to_string(), call: String::new() }];
            let change = if random.bool() {
                seen.revise(titled(&step.to_string()))
            } else {
                Change::Confirm { evidence }
            };
            records.push(record(random.u8(..2), random.i64(0..4), change));
        }
        let expected = history(&records).memory().unwrap();
        records.push(records[0].clone());
        random.shuffle(&mut records);
        assert_eq!(history(&records).memory().unwrap(), expected);
    }
}

fn rule(title: &str) -> Content {
    Content { kind: Kind::Rule, ..titled(title) }
}

fn state_and_proposal(history: &History) -> (Option<(String, State)>, Option<String>) {
    let proposed = history.proposal().map(|proposal| match proposal {
        Proposal::Removal(_) => "removal".to_owned(),
        other => other.memory().content.title.clone(),
    });
    (history.memory().map(|memory| (memory.content.title, memory.content.state)), proposed)
}

#[test]
fn a_pulled_record_can_only_propose_a_rule_a_change_or_a_removal() {
    let mut history = History::default();
    let in_force = |title: &str| Some((title.to_owned(), State::Active));
    // It claims to be by a person, and to be accepted.
    history.add(Store::Team, &record(1, 1, history.accept(rule("first"))));
    assert_eq!(
        state_and_proposal(&history),
        (Some(("first".into(), State::Pending)), Some("first".into()))
    );
    history.add(Store::Local, &record(1, 2, history.accept(rule("first"))));
    assert_eq!(state_and_proposal(&history), (in_force("first"), None));

    history.add(Store::Team, &record(1, 3, history.revise(titled("no rule at all"))));
    assert_eq!(state_and_proposal(&history), (in_force("first"), Some("no rule at all".into())));
    history.add(Store::Local, &record(1, 4, history.accept(rule("second"))));
    history.add(Store::Team, &record(1, 5, Change::Forget));
    assert_eq!(state_and_proposal(&history), (in_force("second"), Some("removal".into())));
    history.add(Store::Local, &record(1, 6, Change::Forget));
    assert_eq!(state_and_proposal(&history), (None, None));
}

#[test]
fn a_memory_stays_in_use_while_others_make_a_rule_of_it_and_change_that() {
    for id in 0..20 {
        let mut ours = History::default();
        let mut theirs = History::default();
        let in_use = Some(("decision".to_owned(), State::Active));
        for content in [titled("decision"), rule("first"), rule("second")] {
            let proposed = (content.kind == Kind::Rule).then(|| content.title.clone());
            let text = record(id, 1, theirs.revise(content));
            theirs.add(Store::Team, &text);
            ours.add(Store::Team, &text);
            assert_eq!(state_and_proposal(&ours), (in_use.clone(), proposed));
            ours.add(Store::Local, &record(id, 2, ours.accept(titled("decision"))));
            assert_eq!(state_and_proposal(&ours), (in_use.clone(), None));
        }
    }
}

#[test]
fn a_fix_gets_back_what_the_first_release_dropped_unless_it_is_another_fix() {
    let with = |fix: &crate::Fix| Content { fix: Some(fix.clone()), ..titled("Lesson") };
    let known = crate::Fix { marks: vec!["make: A=1".into()], ..crate::Fix::default() };
    let whole = crate::Fix { host: Some("codex".into()), once: true, ..known.clone() };
    let tidied = |fix: &crate::Fix| crate::Fix { tidied: true, ..fix.clone() };
    let other = crate::Fix { marks: vec!["make: B=1".into()], ..known.clone() };
    let mut records = vec![record(1, 1, Change::first(with(&whole)))];
    for (written, expected) in
        [(known.clone(), whole.clone()), (tidied(&known), tidied(&whole)), (other.clone(), other)]
    {
        records.push(record(1, 2, history(&records).revise(with(&written))));
        assert_eq!(history(&records).memory().unwrap().content.fix, Some(expected));
    }
}
