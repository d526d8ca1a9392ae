use super::*;
use crate::hook::examples::{CLAUDE, hit, memory, project};
use crate::rules::{Form, Rule};
use crate::{Content, Format, Kind};

fn rule(number: u8, body_bytes: usize) -> Entry {
    let content = Content {
        kind: Kind::Rule,
        title: format!("Rule {number}"),
        body: "word ".repeat(body_bytes / 5),
        rule: Some(Rule::default()),
        ..Content::default()
    };
    Entry { memory: memory(number, content), form: Form::Whole }
}

fn said(number: u8, padding: usize) -> Hit {
    let mut quote = hit(number, 0.0);
    quote.memory.is_users_words = true;
    quote.memory.content.said = Some(jiff::Timestamp::UNIX_EPOCH);
    quote.memory.content.body = format!("Memory {number}{}", ".".repeat(padding));
    quote
}

fn start(page: usize, is_resumed: bool) -> Occasion {
    Occasion::Start { page, is_resumed }
}

/// Composes for the project `name`, and returns the titles in the text, in order.
fn titles(
    name: &str,
    occasion: Occasion,
    material: &Material,
    context: &mut ContextState,
) -> Vec<String> {
    let request = Request {
        occasion,
        wants_rules: true,
        wants_brief: true,
        searches: Vec::new(),
        max_bytes: Capabilities::PORTABLE_BYTES,
    };
    let style = Style { format: Format::Markdown, template: None };
    let composer = Composer { request: &request, project: &project(name), host: CLAUDE, style };
    let text = composer.compose(material, context).reply.context.unwrap_or_default();
    assert!(text.len() <= request.max_bytes);
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let titles = words.windows(2).filter(|pair| ["Rule", "Memory"].contains(&pair[0]));
    titles.map(|pair| pair.join(" ")).collect()
}

#[test]
fn rules_come_before_answers_and_answers_before_the_brief_and_nothing_comes_twice() {
    let material = Material {
        repeated: Vec::new(),
        words: vec![said(5, 0)],
        opening_rules: vec![rule(1, 0)],
        path_rules: vec![rule(2, 0)],
        answers: vec![hit(3, 0.9)],
        brief: vec![hit(4, 0.0), hit(3, 0.0)],
    };
    let context = &mut ContextState::default();
    let first = titles("api", Occasion::LateOpening, &material, context);
    assert_eq!(first, ["Rule 1", "Rule 2", "Memory 5", "Memory 3", "Memory 4"]);
    // This is what a parallel hook gets that planned the same opening.
    assert_eq!(titles("api", Occasion::LateOpening, &material, context), [""; 0]);
}

#[test]
fn the_opening_of_a_second_project_leaves_out_the_rules_that_came_with_the_first() {
    let with_rules = |opening_rules| Material { opening_rules, ..Material::default() };
    let context = &mut ContextState::default();
    titles("folder", start(0, false), &with_rules(vec![rule(1, 0)]), context);
    let second = with_rules(vec![rule(1, 0), rule(2, 0)]);
    assert_eq!(titles("api", Occasion::LateOpening, &second, context), ["Rule 2"]);
}

#[test]
fn pages_that_no_hook_of_the_start_carries_come_with_the_next_hooks() {
    let opening_rules = (1..=4).map(|number| rule(number, 7000)).collect();
    let opening = Material { opening_rules, ..Material::default() };
    let context = &mut ContextState::default();
    // The extra hook may run before the start's own.
    let mut all = titles("api", start(1, false), &opening, context);
    all.extend(titles("api", start(0, false), &opening, context));
    assert_eq!(context.postponed_pages.len(), 2);
    for _ in 0..2 {
        all.extend(titles("api", Occasion::Ongoing, &Material::default(), context));
    }
    all.sort();
    assert_eq!(all, ["Rule 1", "Rule 2", "Rule 3", "Rule 4"]);
    assert!(context.postponed_pages.is_empty());
}

#[test]
fn words_that_do_not_fit_beside_the_rules_and_the_brief_come_once_with_the_next_hook() {
    let words = Material { words: vec![said(2, 2000)], ..Material::default() };
    let opening = Material {
        opening_rules: vec![rule(1, 7000)],
        words: words.words.clone(),
        brief: vec![hit(3, 0.0)],
        ..Material::default()
    };
    let context = &mut ContextState::default();
    assert_eq!(titles("api", start(0, false), &opening, context), ["Rule 1", "Memory 3"]);
    titles("api", start(1, false), &Material::default(), context);
    assert_eq!(titles("api", Occasion::Ongoing, &words, context), ["Memory 2"]);
    assert!(!context.awaits_words);
}

#[test]
fn a_resumed_context_gets_only_the_pages_that_changed() {
    let with_second = |second| Material {
        opening_rules: vec![rule(1, 7000), rule(second, 7000)],
        ..Material::default()
    };
    let context = &mut ContextState::default();
    for (is_resumed, second, expected) in [
        (false, 2, &["Rule 1", "Rule 2"][..]),
        (true, 2, &[]),
        (true, 3, &["Rule 3"]),
        (false, 3, &["Rule 1", "Rule 3"]),
    ] {
        let pages = [0, 1]
            .map(|page| titles("api", start(page, is_resumed), &with_second(second), context));
        assert_eq!(pages.concat(), expected);
    }
}

#[test]
fn a_memory_that_the_brief_cut_short_can_come_again_as_an_answer_but_not_in_a_brief() {
    let mut long = hit(1, 0.9);
    long.memory.content.body = "Long. ".repeat(200);
    let in_brief = Material { brief: vec![long.clone()], ..Material::default() };
    let as_answer = Material { answers: vec![long], ..Material::default() };
    let context = &mut ContextState::default();
    assert_eq!(titles("api", start(0, false), &in_brief, context), ["Memory 1"]);
    assert_eq!(titles("api", start(0, true), &in_brief, context), [""; 0]);
    assert_eq!(titles("api", Occasion::Ongoing, &as_answer, context), ["Memory 1"]);
    assert_eq!(titles("api", Occasion::Ongoing, &as_answer, context), [""; 0]);
}
