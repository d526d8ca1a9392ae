//! No payload or transcript makes a host's parser panic.

#![no_main]

use rutter_hosts::transcript::Range;
use rutter_hosts::{HOSTS, Neutral, Protocol};

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let _ = Neutral.parse(text);
    for host in HOSTS {
        // Codex's parser would open the transcript that a payload names, so that field is renamed.
        let _ = host.parse(&text.replace("transcript_path", "unread"));
        let _ = host.read_transcript(file.path(), Range::last(4096));
    }
}
