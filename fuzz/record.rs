//! Pulled records fold into the same memory in either order, and it renders within its budget.

#![no_main]

use rutter_core::recall::render::{self, Layout};
use rutter_core::{History, Store, pulled};

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    let records: Vec<_> = text
        .lines()
        .filter_map(|line| pulled::check(line).ok())
        .zip([Store::Team, Store::Local].into_iter().cycle())
        .collect();
    let mut forward = History::default();
    for (record, store) in &records {
        forward.add(*store, record);
    }
    let mut backward = History::default();
    for (record, store) in records.iter().rev() {
        backward.add(*store, record);
    }
    assert_eq!(forward.memory(), backward.memory());
    assert_eq!(forward.proposal(), backward.proposal());
    let context = render::memories(forward.memory().as_slice(), Layout::Answer, usize::MAX);
    assert!(context.is_none_or(
        |context| context.text.len() <= Layout::Answer.budget() && !context.text.contains("</")
    ));
}
