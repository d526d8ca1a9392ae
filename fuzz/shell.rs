//! No command or output makes capture panic. The input is commands and their outputs, between NULs.

#![no_main]

use std::path::Path;

use rutter_core::HostId;
use rutter_core::capture::{Findings, Setting};
use rutter_core::event::{Action, Call, Event, Moment, Status};
use rutter_core::recall::{Trigger, terms};
use rutter_core::redact::Redactor;
use rutter_core::session::Observer;
use rutter_core::session::journal::{Entry, Item};

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    let observer = Observer {
        root: Path::new("/repo"),
        redactor: &Redactor::default(),
        private_paths: rutter_core::session::PrivatePaths::none(),
        relative: &|path| path.to_string_lossy().into_owned(),
    };
    let parts: Vec<_> = text.split('\0').collect();
    let mut entries = Vec::new();
    for (number, &[line, output]) in parts.as_chunks().0.iter().enumerate() {
        let call = Call {
            status: if output.is_empty() { Status::Passed } else { Status::Failed(Some(1)) },
            output: output.to_owned(),
            ..Call::pending(number.to_string(), Action::Shell(line.to_owned()))
        };
        let event = Event::new("session".into(), "/repo".into(), Moment::Tool(call));
        let observation = observer.observe(&event, "2026-01-01T00:00:00Z".parse().unwrap());
        observation.cue.keys();
        if let Some(entry) = observation.entry {
            let item = Item::Remark {
                after_call: Some(number.to_string()),
                text: output.into(),
                is_late: false,
            };
            let remark = Entry { item, ..entry.clone() };
            entries.extend([entry, remark]);
        }
    }
    Findings::of(
        &entries,
        &Setting {
            root: "/repo",
            host: HostId::new("claude"),
            is_fresh_checkout: true,
            is_script: &|_| true,
            exists: &|_| true,
        },
    );
    rutter_core::shell::powershell::as_posix(text);
    Trigger::find(text);
    terms::of(text);
}
