use fastrand::Rng;
use jiff::Timestamp;

use super::*;
use crate::record::{Change, Subject};
use crate::settings::ContextInjection;
use crate::{
    Compression, Content, Format, History, HostId, Kind, Memory, MemoryId, Record, Store, Strategy,
    text,
};

const STYLE: Style<'_> = Style { format: Format::Markdown, template: None };

fn memory(id: u8, title: &str, body: &str, rule: Rule) -> Memory {
    let content = Content {
        kind: Kind::Rule,
        title: title.into(),
        body: body.into(),
        rule: Some(rule),
        ..Content::default()
    };
    let subject = Subject { id: MemoryId::from_random([id; 16]), source: None };
    let mut history = History::default();
    history.add(
        Store::Local,
        &serde_json::to_string(&Record::new(
            subject,
            Timestamp::UNIX_EPOCH,
            Change::first(content),
        ))
        .unwrap(),
    );
    history.memory().unwrap()
}

fn allocate(rules: &[Memory], settings: &ContextInjection, budget: usize) -> Allocation {
    let mut rules = rules.to_vec();
    rules.sort_by_key(rank);
    Allocation::of(rules.into_iter(), settings, &STYLE, budget, true)
}

fn settings(strategy: Strategy, compression: Compression) -> ContextInjection {
    let mut settings = ContextInjection::default();
    settings.token_management.strategy = strategy;
    settings.token_management.compression = compression;
    settings
}

fn random_case(random: &mut Rng) -> (Vec<Memory>, ContextInjection, usize) {
    let words = ["use", "tabs.", "never", "é語", "commit", "small\n", "a", "functions."];
    let mut rules = Vec::new();
    for id in 0..random.u8(0..30) {
        let mut text = |most| {
            (0..random.usize(1..most))
                .map(|_| random.choice(words).unwrap())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let title = text::one_line(&text(9));
        let body = text(60);
        let authority = if random.u8(..6) == 0 { Authority::Absolute } else { Authority::Default };
        let rule = Rule {
            authority,
            category: *random.choice(Category::ALL).unwrap(),
            priority: random.u8(48..52),
            scopes: Vec::new(),
        };
        rules.push(memory(id, &title, &body, rule));
    }
    let mut settings =
        settings(*random.choice(Strategy::ALL).unwrap(), *random.choice(Compression::ALL).unwrap());
    settings.rule_selection.max_rules = random.usize(1..30);
    (rules, settings, random.usize(1..1200))
}

#[test]
fn the_budget_holds_absolute_rules_survive_and_input_order_does_not_matter() {
    let mut random = Rng::with_seed(5);
    for _ in 0..500 {
        let (mut rules, settings, budget) = random_case(&mut random);
        let allocation = allocate(&rules, &settings, budget);
        let is_absolute = |memory: &&Memory| memory.content.rule.as_ref().unwrap().is_absolute();
        for absolute in rules.iter().filter(is_absolute) {
            assert!(
                allocation.entries.contains(&Entry { memory: absolute.clone(), form: Form::Whole })
            );
        }
        if allocation.entries.len() > rules.iter().filter(is_absolute).count() {
            assert!(
                text::tokens(&STYLE.text(&allocation.entries)) <= budget
                    && allocation.tokens <= budget
            );
            assert!(allocation.entries.len() <= settings.rule_selection.max_rules);
        }
        assert_eq!(allocation.entries.len() + allocation.omitted.len(), rules.len());
        random.shuffle(&mut rules);
        assert_eq!(allocate(&rules, &settings, budget), allocation);
    }
}

#[test]
fn pages_keep_to_their_sizes_and_lose_nothing() {
    let mut random = Rng::with_seed(6);
    for _ in 0..200 {
        let (rules, settings, _) = random_case(&mut random);
        let entries = allocate(&rules, &settings, 9999).entries;
        let size = random.usize(150..900);
        let pages = STYLE.pages(&entries, random.usize(..20), |number| size + number);
        assert!(pages.iter().enumerate().all(|(number, page)| page.len() <= size + number));
        let bare = |text: String| {
            let joints =
                entries.iter().map(|entry| format!("[{}] (continued)\n", entry.memory.id.short()));
            joints.fold(text.replace(&format!("## {HEADING}\n"), ""), |text, joint| {
                text.replace(&joint, "")
            })
        };
        assert_eq!(bare(pages.concat()), bare(STYLE.text(&entries)));
    }
}

/// Four rules of one category and, below them, one of another.
fn five_rules() -> Vec<Memory> {
    let rule = |(id, topic): (u8, &str)| {
        let category = if id == 4 { Category::Format } else { Category::Behavior };
        let body = format!(
            "Mind the {topic}. {}",
            "There is more to say. ".repeat(if id == 0 { 12 } else { 3 })
        );
        memory(id, topic, &body, Rule { category, priority: 90 - id, ..Rule::default() })
    };
    (0..).zip(["tests", "names", "errors", "locks", "docs"]).map(rule).collect()
}

#[test]
fn each_strategy_and_compression_makes_room_in_its_own_way() {
    use Compression::{Intelligent, None, Simple};
    use Strategy::{Equal, PriorityBased, RoundRobin};
    let cases = [
        (PriorityBased, None, 150, "tests Whole, names Whole"),
        (RoundRobin, None, 150, "tests Whole, docs Whole"),
        (Equal, None, 160, "names Whole, errors Whole, locks Whole"),
        (PriorityBased, Simple, 160, "tests Whole, names Bare, errors Bare"),
        (
            PriorityBased,
            Intelligent,
            150,
            "tests Bare, names Lead, errors Lead, locks Lead, docs Lead",
        ),
        (Equal, Intelligent, 170, "tests Lead, names Bare, errors Bare, locks Bare, docs Bare"),
    ];
    let outcome = |(strategy, compression, budget, _)| {
        let entries = allocate(&five_rules(), &settings(strategy, compression), budget).entries;
        let shown: Vec<_> = entries
            .iter()
            .map(|entry| format!("{} {:?}", entry.memory.content.title, entry.form))
            .collect();
        shown.join(", ")
    };
    assert_eq!(cases.map(outcome), cases.map(|(.., expected)| expected));
}

#[test]
fn the_categories_take_turns_for_the_places_under_max_rules() {
    let mut settings = settings(Strategy::RoundRobin, Compression::None);
    settings.rule_selection.max_rules = 3;
    let allocation = Allocation::of(five_rules().into_iter(), &settings, &STYLE, 9999, false);
    let titles: Vec<_> =
        allocation.entries.iter().map(|entry| entry.memory.content.title.as_str()).collect();
    assert_eq!(titles, ["tests", "names", "docs"]);
}

#[test]
fn near_duplicates_merge_and_near_opposites_do_not() {
    for (other, merges) in [
        ("Run the unit tests before you commit!", true),
        ("Run tests before committing", true),
        ("Run the unit tests after committing", false),
        ("Do not run the unit tests before committing", false),
        ("Run the slow tests before committing", false),
        ("Commit before running the unit tests", false),
    ] {
        let rules = [
            memory(0, "Run unit tests before committing", "", Rule::default()),
            memory(1, other, "", Rule::default()),
        ];
        assert_eq!(
            allocate(&rules, &ContextInjection::default(), 999).entries.len() == 1,
            merges,
            "{other}"
        );
    }
}

#[test]
fn scopes_of_one_sort_are_alternatives_and_all_sorts_must_hold() {
    let circumstances = ScopeContext::new(
        crate::Roster::EXAMPLE,
        HostId::new("codex"),
        Some("Reviewer"),
        &["billing".into()],
        || ["Cargo.toml", "go"].into_iter().filter_map(language_of).collect(),
    );
    for (scopes, applies) in [
        ("global", true),
        ("python RS", true),
        ("golang", false),
        ("rust claude", false),
        ("rust github_codex agent:reviewer billing", true),
        ("agent:planner", false),
    ] {
        let rule =
            Rule { scopes: scopes.split(' ').map(String::from).collect(), ..Rule::default() };
        assert_eq!(circumstances.admits(&memory(0, "t", "", rule).content), applies, "{scopes}");
    }
}

#[test]
fn a_template_is_filled_once() {
    let entry = Entry {
        memory: memory(0, "Keep {body} as it is", "b", Rule::default()),
        form: Form::Whole,
    };
    let style = Style { template: Some("{priority}: {title} {unknown} {"), ..STYLE };
    assert_eq!(style.text(&[entry]), "50: Keep {body} as it is {unknown} {\n");
}

/// `cargo test -p rutter-core token_estimate -- --nocapture` prints the errors.
#[test]
fn the_token_estimate_is_near_a_real_tokenizers_count() {
    let samples = [
        (
            "rules in English",
            "Never push to the main branch. Open a pull request, and wait for the checks to pass \
            before you ask for a review. Prefer small commits with a message that says why the change was made. \
            When a test fails, find the cause before you change the test. Ask before you add a dependency.",
        ),
        (
            "rules with commands",
            "- [k3x9a1bq] **Absolute:** Run `cargo clippy --all-targets -- -D warnings` before \
            each commit (behavior, priority 50)\n- [7hw2m0cd] Use `uv run pytest -q tests/`, not `python -m pytest` \
            (preference, priority 80)\n  The lock file is `uv.lock`, and CI reads `.github/workflows/ci.yml`.\n",
        ),
        ("source code", include_str!("budget.rs")),
        (
            "German",
            "Schreibe niemals direkt in den Hauptzweig. Öffne einen Pull Request und warte, bis alle \
            Prüfungen bestanden sind, bevor du um eine Durchsicht bittest.",
        ),
        (
            "Russian",
            "Никогда не отправляй изменения в основную ветку. Открой запрос на слияние и дождись проверок.",
        ),
        (
            "Japanese",
            "メインブランチに直接プッシュしないでください。プルリクエストを作成し、すべてのチェックが通るまで待ってください。",
        ),
    ];
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    for (name, sample) in samples {
        let error =
            text::tokens(sample) as f64 / tokenizer.encode_ordinary(sample).len() as f64 - 1.0;
        println!("{name}: {:+.0}%", error * 100.0);
        assert!((-0.15..0.35).contains(&error), "{name}: {error}");
    }
}
