//! Small sessions, one for each kind of lesson and of non-lesson.

mod lessons;
mod non_lessons;
mod prose;

use jiff::Timestamp;

use super::*;
use crate::event::Status;
use crate::shell::Script;

fn step(deed: Deed, failure: Option<Failure>) -> Step {
    let (session, call) = ("s".into(), String::new());
    Step {
        session,
        agent: None,
        call,
        at: Timestamp::UNIX_EPOCH,
        deed,
        failure,
        remark: String::new(),
    }
}

fn ran(line: &str, exit: i32, output: &str) -> Step {
    let status = if exit == 0 { Status::Passed } else { Status::Failed(Some(exit)) };
    step(Deed::Ran(line.into()), Failure::of_command(&Script::parse(line), status, output))
}

fn passed(line: &str) -> Step {
    ran(line, 0, "")
}

fn edited() -> Step {
    step(Deed::Edited("src/app.c".into()), None)
}

fn lessons(steps: impl IntoIterator<Item = Step>) -> Vec<Lesson> {
    let numbered = |(number, step): (usize, Step)| Step { call: number.to_string(), ..step };
    let steps: Vec<_> = steps.into_iter().enumerate().map(numbered).collect();
    Findings::of(&steps, "/repo").lessons
}

fn kept(steps: impl IntoIterator<Item = Step>) -> Vec<Lesson> {
    lessons(steps).into_iter().filter(|lesson| lesson.score >= 0.6).collect()
}

/// Nothing is kept, and nothing goes on probation either.
#[track_caller]
fn is_dropped(steps: impl IntoIterator<Item = Step>) {
    let lessons = lessons(steps);
    assert!(lessons.iter().all(|lesson| lesson.score < lesson::WEAK), "{lessons:#?}");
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
    Step { remark: remark.into(), ..step }
}
