//! Records that arrive fold into the same memory in either order, and it can be rendered.

#![no_main]

use rutter_core::recall::render::{self, Layout};
use rutter_core::{History, Store, arrival};

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    let records: Vec<_> = text
        .lines()
        .filter_map(|line| arrival::admit(line).ok())
        .zip([Store::Team, Store::Local].into_iter().cycle())
        .collect();
    let (mut forward, mut backward) = (History::default(), History::default());
    for (first, last) in records.iter().zip(records.iter().rev()) {
        forward.add(first.1, &first.0);
        backward.add(last.1, &last.0);
    }
    assert_eq!((forward.memory(), forward.proposal()), (backward.memory(), backward.proposal()));
    let context = render::context(forward.memory().as_slice(), Layout::Answer, usize::MAX);
    assert!(context.is_none_or(
        |context| context.text.len() <= Layout::Answer.budget() && !context.text.contains("</")
    ));
}
