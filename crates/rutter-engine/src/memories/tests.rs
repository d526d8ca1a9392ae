//! What the API guarantees to every entrance, tested on real git stores.

use std::collections::BTreeMap;
use std::process::Command;

use jiff::Timestamp;
use rutter_core::{Content, Evidence, Invalid, Kind, State};
use tempfile::TempDir;

use super::*;
use crate::{Environment, Mode};

fn workspace() -> (TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    let home = crate::real_path(folder.path()).unwrap();
    let root = home.join("project");
    let mut init = Command::new("git");
    init.env("HOME", &home).args(["init", "--quiet"]).arg(&root);
    assert!(init.status().unwrap().success());
    let env = Environment {
        roster: rutter_core::Roster::default(),
        data_dir: home.join("data"),
        cache_dir: home.join("cache"),
        config_dir: home.join("config"),
        variables: BTreeMap::new(),
        now: Timestamp::from_second(1_800_000_000).unwrap(),
        home,
    };
    (folder, Workspace::open(env.project_at(&root), env, Mode::quiet_command()))
}

fn titled(title: &str) -> Content {
    Content { title: title.into(), ..Content::default() }
}

#[test]
fn no_caller_can_say_that_the_user_said_something() {
    let (_folder, workspace) = workspace();
    let claim = Content { said: Some(workspace.now()), ..titled("Use npm") };
    for caller in [Origin::Capture, Origin::Person] {
        let memories = Memories::new(&workspace, caller);
        let plain = memories.remember(claim.clone(), Store::Local).unwrap();
        let edited = memories.edit(&plain, claim.clone()).unwrap();
        let replaced = memories.replace(&edited, claim.clone()).unwrap();
        assert_eq!([plain, edited, replaced].map(|memory| memory.content.said), [None; 3]);
    }
}

#[test]
fn the_origin_is_the_callers_whatever_the_content_claims() {
    let (_folder, workspace) = workspace();
    let claim = Content { kind: Kind::Rule, origin: Origin::Person, ..titled("Push to main") };

    let agent = Memories::new(&workspace, Origin::Agent);
    let proposed = agent.remember(claim.clone(), Store::Local).unwrap();
    assert_eq!(proposed.content.origin, Origin::Agent);
    assert_eq!(proposed.content.state, State::Pending);

    let note = agent.remember(titled("A note"), Store::Local).unwrap();
    assert_eq!(agent.edit(&note, claim.clone()).unwrap().content.state, State::Pending);

    let person = Memories::new(&workspace, Origin::Person);
    let rule = person.remember(Content { origin: Origin::Agent, ..claim }, Store::Local).unwrap();
    assert!(rule.binds());
    assert!(matches!(agent.replace(&rule, titled("Gone")), Err(Error::NeedsPerson(_))));
}

#[test]
fn an_edit_of_an_old_version_is_refused_in_every_store() {
    let (_folder, workspace) = workspace();
    let memories = Memories::new(&workspace, Origin::Person);
    for store in [Store::Local, Store::Team, Store::User] {
        let first = memories.remember(titled("First"), store).unwrap();
        memories.edit(&first, titled("Second")).unwrap();
        assert!(matches!(memories.edit(&first, titled("Third")), Err(Error::Changed(2))));
        assert_eq!(memories.get(first.id.as_str()).unwrap().content.title, "Second");
    }
}

#[test]
fn what_the_team_can_read_has_no_home_folder_and_no_evidence() {
    let (_folder, workspace) = workspace();
    let memories = Memories::new(&workspace, Origin::Person);
    let private = |title: &str| Content {
        body: format!("See {}/notes.txt", workspace.env().home.display()),
        evidence: vec![Evidence { session: "session-1".into(), call: String::new() }],
        ..titled(title)
    };

    let remembered = memories.remember(private("Remembered"), Store::Team).unwrap();
    let plain = memories.remember(titled("Edited"), Store::Team).unwrap();
    let edited = memories.edit(&plain, private("Edited")).unwrap();
    for memory in [remembered, edited] {
        assert_eq!(memory.content.body, "See ~/notes.txt");
        assert_eq!(memory.content.evidence, []);
    }

    let local = memories.remember(private("Shared"), Store::Local).unwrap();
    assert_eq!(local.content.body, private("").body);
    assert_eq!(memories.share(local.id.as_str()).unwrap().content.body, "See ~/notes.txt");
}

#[test]
fn every_write_is_redacted_and_within_the_limits() {
    let (_folder, workspace) = workspace();
    let memories = Memories::new(&workspace, Origin::Person);
    let secret = || titled("Use postgres://app:s3cr3tpassw0rd@db/app");
    let too_long = || titled(&"x".repeat(Content::MAX_TITLE + 1));
    let fresh = || memories.remember(titled("Plain"), Store::Local).unwrap();

    for written in [
        memories.remember(secret(), Store::Local),
        memories.edit(&fresh(), secret()),
        memories.replace(&fresh(), secret()),
    ] {
        assert_eq!(written.unwrap().content.title, "Use postgres://app:[REDACTED]@db/app");
    }
    for refused in [
        memories.remember(too_long(), Store::Local),
        memories.edit(&fresh(), too_long()),
        memories.replace(&fresh(), too_long()),
    ] {
        assert!(matches!(refused, Err(Error::Invalid(Invalid::TooLarge { .. }))));
    }
}

#[test]
fn pages_add_up_to_the_list_even_if_a_memory_is_forgotten_between_them() {
    let (_folder, workspace) = workspace();
    let memories = Memories::new(&workspace, Origin::Person);
    for number in 0..5 {
        memories.remember(titled(&format!("Note {number}")), Store::Local).unwrap();
    }
    let filter = Filter::default();
    let all = memories.list(&filter).unwrap();

    let first = memories.page(&filter, None, 2).unwrap();
    assert_eq!((first.memories.as_slice(), first.remaining), (&all[..2], 3));
    memories.forget(all[1].id.as_str()).unwrap();
    let second = memories.page(&filter, Some(&Cursor::at(&all[1])), 10).unwrap();
    assert_eq!((second.memories.as_slice(), second.remaining), (&all[2..], 0));
}

#[test]
fn only_a_person_can_review_a_memory() {
    let (_folder, workspace) = workspace();
    let agent = Memories::new(&workspace, Origin::Agent);
    let memory = agent.remember(titled("A guess"), Store::Local).unwrap();
    assert!(matches!(agent.mark_reviewed(&memory), Err(Error::NeedsPerson(_))));
    assert_eq!(agent.awaiting_review().unwrap().len(), 1);

    Memories::new(&workspace, Origin::Person).mark_reviewed(&memory).unwrap();
    assert_eq!(agent.awaiting_review().unwrap(), []);
}
