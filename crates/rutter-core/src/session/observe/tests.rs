use super::*;
use crate::hook::examples::{call, event};

fn with_observer<T>(work: impl FnOnce(&Observer<'_>) -> T) -> T {
    let relative = |path: &Path| path.strip_prefix("/p").unwrap_or(path).display().to_string();
    work(&Observer {
        root: Path::new("/p"),
        redactor: &Redactor::default(),
        relative: &relative,
        private_paths: PrivatePaths::none(),
    })
}

fn observe(cwd: &str, moment: Moment) -> Observation {
    let event = Event { cwd: cwd.into(), ..event(moment) };
    with_observer(|observer| observer.observe(&event, Timestamp::UNIX_EPOCH))
}

fn command(line: &str, status: Status, output: &str) -> Moment {
    Moment::Tool(Call { status, output: output.into(), ..call(Action::Shell(line.into())) })
}

fn recorded(cwd: &str, moment: Moment) -> journal::Call {
    observe(cwd, moment).entry.unwrap().call().unwrap().clone()
}

#[test]
fn a_call_is_recorded_with_its_folder_and_with_nothing_that_ties_it_to_this_clone() {
    let shell = |line: &str| Action::Shell(line.into());
    for (given, expected) in [
        (shell("cat /p/a.txt /pond/b.txt"), shell("cat ./a.txt /pond/b.txt")),
        (shell("cd /p && make"), shell("cd /p && make")),
        (Action::Read("a.rs".into()), Action::Read("web/a.rs".into())),
        (Action::Edit(vec!["/p/b.rs".into()]), Action::Edit(vec!["b.rs".into()])),
        (Action::Fetch("https://me@a.org/x?key=1".into()), Action::Fetch("a.org".into())),
    ] {
        let call = recorded("/p/web", Moment::Tool(call(given)));
        assert_eq!(call.action, expected);
        assert_eq!(call.dir, "web");
    }
}

#[test]
fn the_outcome_follows_from_the_status_and_the_output() {
    let outcome = |line, status, output| recorded("/p", command(line, status, output)).outcome;
    assert_eq!(outcome("make", Status::Passed, "error: only printed"), Outcome::Passed);
    assert_eq!(outcome("make", Status::Unknown, ""), Outcome::Unknown);
    assert_eq!(outcome("make", Status::Failed(Some(130)), ""), Outcome::Unknown);
    let denied = outcome("make", Status::Denied, "use just");
    assert_eq!(denied, Outcome::Denied { comment: "use just".into() });
    let masked = outcome("make | tail", Status::Passed, "error: no rule");
    assert!(matches!(masked, Outcome::Failed(failure) if failure.line == "error: no rule"));
}

#[test]
fn paths_in_a_command_are_resolved_from_the_folder_that_the_shell_is_in() {
    for (cwd, line, expected) in [
        ("/p", "cd web && cat a.sql", "web/a.sql"),
        ("/p/web", "cat a.sql", "web/a.sql"),
        ("/p/web", "cat /p/db/a.sql", "db/a.sql"),
    ] {
        let observation = observe(cwd, command(line, Status::Passed, ""));
        assert_eq!(observation.cue.paths, [expected], "{line}");
        assert_eq!(observation.touched_paths, [expected, expected], "{line}");
    }
}

#[test]
fn a_call_of_rutter_is_not_recorded_but_still_touches_paths() {
    let observation = observe("/p", command("cat db/a.sql; rutter list", Status::Passed, ""));
    assert_eq!(observation.entry, None);
    assert_eq!(observation.cue, Cue::default());
    assert_eq!(observation.touched_paths, ["db/a.sql"]);
}

#[test]
fn prose_is_redacted_before_it_is_cut() {
    let token = ["ghp", "_", &"Zq7x".repeat(9)].concat();
    let prompt = format!("{} {token} and more", "a".repeat(MAX_PROSE_BYTES - 15));
    let item = observe("/p", Moment::Prompt(prompt.as_str().into())).entry.unwrap().item;
    let Item::Prompt { text, .. } = item else { panic!("{item:?}") };
    assert_eq!(text.len(), MAX_PROSE_BYTES);
    assert!(text.ends_with(" [REDACTED] and"));
}

#[test]
fn a_remark_names_the_call_that_came_directly_before_it() {
    let remark = |text: &str| Moment::Remark(text.into());
    let moments = [command("make", Status::Passed, ""), remark("first"), remark("second")];
    let events =
        moments.map(|moment| TimedEvent { at: Timestamp::UNIX_EPOCH, event: event(moment) });
    let is_remark = |moment: &Moment| matches!(moment, Moment::Remark(_));
    let entries = with_observer(|observer| observer.entries(&events, is_remark));
    let items: Vec<_> = entries.into_iter().map(|entry| entry.item).collect();
    let first = Item::Remark { after_call: Some("call-1".into()), text: "first".into() };
    assert_eq!(items, [first, Item::Remark { after_call: None, text: "second".into() }]);
}

#[test]
fn every_entry_reads_back_as_it_was_written() {
    for moment in [
        Moment::Prompt("Hello".into()),
        Moment::Remark("Looking".into()),
        Moment::TurnEnd("Done".into()),
        command("make", Status::Passed, ""),
        command("make", Status::Failed(Some(2)), "error: no rule"),
        command("make", Status::Denied, "no"),
        Moment::Tool(call(Action::Edit(vec!["a".into(), "b".into()]))),
    ] {
        let entry = observe("/p/web", moment).entry.unwrap();
        let line = Redactor::default().json(&entry);
        assert_eq!(serde_json::from_str::<Entry>(line.as_str()).unwrap(), entry);
    }
}
