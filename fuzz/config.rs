//! Any text, read as a settings file or as environment variables, gives settings without a panic.

#![no_main]

use rutter_core::settings::{Config, Layer, Trust};

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    let variables = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
    let files = [
        Layer::yaml(String::new(), text).with_trust(Trust::Cloned),
        Layer::front_matter(String::new(), text),
    ];
    let layers = files.into_iter().chain(Layer::variables(&variables.collect()));
    assert!(Config::of(rutter_hosts::roster(), layers).entries().count() > 0);
}
