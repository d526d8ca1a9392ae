//! Small sessions, one for each kind of lesson and of non-lesson.

mod folders;
mod lessons;
mod non_lessons;
mod wording;

use jiff::Timestamp;

use super::*;
use crate::HostId;
use crate::event::{Action, Status};
use crate::session::journal::{Call, Entry, Item, Outcome};
use crate::shell::Script;

const SETTING: Setting<'_> = Setting {
    root: "/repo",
    host: HostId::new("claude"),
    is_fresh_checkout: true,
    is_script: &|_| true,
    exists: &|path| path == "db/schema",
};

/// A call, and what the agent wrote after it.
#[derive(Clone)]
struct Step {
    call: Call,
    remark: Option<String>,
}

fn step(action: Action, failure: Option<Failure>) -> Step {
    let outcome = failure.map_or(Outcome::Passed, Outcome::Failed);
    Step { call: Call { id: String::new(), dir: String::new(), action, outcome }, remark: None }
}

fn ran(line: &str, exit: i32, output: &str) -> Step {
    let failure = Failure::of_command(&Script::parse(line), Status::of_exit(exit), output);
    step(Action::Shell(line.into()), failure)
}

fn passed(line: &str) -> Step {
    ran(line, 0, "")
}

fn edited() -> Step {
    step(Action::Edit(vec!["src/app.c".into()]), None)
}

fn in_dir(dir: &str, mut step: Step) -> Step {
    step.call.dir = dir.into();
    step
}

fn entry(item: Item) -> Entry {
    Entry { session: "s".into(), agent: None, at: Timestamp::UNIX_EPOCH, item }
}

fn lessons(steps: impl IntoIterator<Item = Step>) -> Vec<Lesson> {
    let mut entries = Vec::new();
    for (number, Step { call, remark }) in steps.into_iter().enumerate() {
        let id = number.to_string();
        entries.push(entry(Item::Call(Call { id: id.clone(), ..call })));
        entries.extend(
            remark.map(|text| entry(Item::Remark { after_call: Some(id), text, is_late: false })),
        );
    }
    Findings::of(&entries, &SETTING).lessons
}

fn kept(steps: impl IntoIterator<Item = Step>) -> Vec<Lesson> {
    lessons(steps).into_iter().filter(|lesson| lesson.reason.is_kept_at(0.6)).collect()
}

/// Asserts that no lesson is kept, and that another session could prove none.
#[track_caller]
fn is_dropped(steps: impl IntoIterator<Item = Step>) {
    let lessons = lessons(steps);
    assert!(
        lessons.iter().all(|lesson| lesson.reason.score() < Reason::Plausible.score()),
        "{lessons:#?}"
    );
}

#[track_caller]
fn teaches(steps: impl IntoIterator<Item = Step>, title: &str) {
    let titles: Vec<_> = kept(steps).into_iter().map(|lesson| lesson.content.title).collect();
    assert_eq!(titles, [title]);
}

#[track_caller]
fn teaches_nothing(steps: impl IntoIterator<Item = Step>) {
    assert_eq!(kept(steps), []);
}

fn remarked(step: Step, remark: &str) -> Step {
    Step { remark: Some(remark.into()), ..step }
}
