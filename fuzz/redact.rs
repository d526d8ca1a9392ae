//! Redacting twice gives the same text as redacting once, even if the text is also a secret file.

#![no_main]

use rutter_core::redact::{Redactor, fingerprints};

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    for redactor in [Redactor::default(), Redactor::with_fingerprints(fingerprints(text))] {
        let once = redactor.text(text);
        assert_eq!(redactor.text(&once), once);
        let once = redactor.unasked(text);
        assert_eq!(redactor.unasked(&once), once);
    }
}
