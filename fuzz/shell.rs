//! Commands and their outputs, between NULs, as capture takes them apart.

#![no_main]

use rutter_core::capture::{Deed, Failure, Findings, Step};
use rutter_core::event::Status;
use rutter_core::recall::{Cue, Trigger, terms};
use rutter_core::shell::Script;

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    let parts: Vec<_> = text.split('\0').collect();
    let step = |&[line, output]: &[&str; 2]| {
        let script = Script::parse(line);
        Cue::command(&script, |_, path| path.to_owned()).keys();
        let status = if output.is_empty() { Status::Passed } else { Status::Failed(Some(1)) };
        let (session, agent, call, at) = Default::default();
        let (deed, failure) =
            (Deed::Ran(line.into()), Failure::of_command(&script, status, output));
        Step { session, agent, call, at, deed, failure, remark: output.to_owned() }
    };
    Findings::of(&parts.as_chunks().0.iter().map(step).collect::<Vec<_>>(), "/repo");
    Trigger::find(text);
    terms::of(text);
}
