use serde_json::{Value, json};

use super::*;

fn config(yaml: &str) -> Config {
    Config::of(
        Roster::EXAMPLE,
        [Layer::front_matter("file".into(), &format!("---\n{yaml}\n---\n# Notes\n"))],
    )
}

fn value(config: &Config, key: &str) -> Value {
    config.entries().find(|(name, ..)| name == key).unwrap().1
}

#[test]
fn every_setting_has_a_key() {
    fn leaves(tree: &Value) -> usize {
        tree.as_object().map_or(1, |fields| fields.values().map(leaves).sum())
    }
    assert_eq!(
        leaves(&serde_json::to_value(Settings::of(Roster::EXAMPLE)).unwrap()),
        config("").entries().count()
    );
}

#[test]
fn a_bad_value_is_corrected_with_a_warning_that_names_its_path() {
    for (key, given, expected) in [
        ("injection.enabled", "\"false\"", json!(true)),
        ("injection.types.gotcha.enabled", "no", json!(true)),
        ("injection.types.decision.enabled", "1", json!(false)),
        ("injection.types.gotcha.threshold", "high", json!(0.2)),
        ("injection.types.gotcha.threshold", "\"0.5\"", json!(0.2)),
        ("injection.types.gotcha.threshold", ".nan", json!(0.2)),
        ("injection.types.decision.threshold", "-0.1", json!(0.0)),
        ("injection.types.learning.threshold", "7", json!(1.0)),
        ("injection.types.gotcha.limit", "0", json!(1)),
        ("injection.types.gotcha.limit", "0.5", json!(1)),
        ("injection.types.gotcha.limit", "2.9", json!(2)),
        ("injection.types.decision.limit", "[3]", json!(3)),
        ("injection.hook_multipliers.Bash", "strict", json!(1.0)),
        ("injection.hook_multipliers.Edit", "3.0", json!(3.0)),
        ("injection.hydration", "lots", json!("full")),
        ("context_injection.token_management.strategy", "fair", json!("priority_based")),
        ("chat_model", "[a]", Value::Null),
    ] {
        let yaml =
            key.rsplit('.').fold(given.to_owned(), |inner, part| format!("{{{part}: {inner}}}"));
        let config = config(&yaml);
        assert_eq!(value(&config, key), expected, "{key}: {given}");
        assert!(
            matches!(&config.warnings[..], [warning] if warning.contains(key)),
            "{:?}",
            config.warnings
        );
    }
}

#[test]
fn unknown_and_empty_keys_are_ignored_without_a_warning() {
    for yaml in [
        "",
        "# only a comment",
        "future: {a: 1}\ninjection:\n  types:\n    blocker: {limit: 0}\n    gotcha:",
    ] {
        assert_eq!(config(yaml), Config::of(Roster::EXAMPLE, []), "{yaml}");
    }
}

#[test]
fn a_bad_section_is_ignored_and_the_rest_applies() {
    let config = config("injection:\n  types: all\n  enabled: false");
    assert!(!config.settings.injects() && config.settings.captures());
    assert_eq!(
        config.warnings,
        ["file, line 3: injection.types is not a mapping of keys to values, and is ignored"]
    );
}

fn file(yaml: &str) -> Layer {
    Layer::yaml("file".into(), yaml)
}

#[test]
fn every_spelling_of_a_key_gives_the_same_configuration() {
    let expected = Config::of(Roster::EXAMPLE, [file("injection: {types: {gotcha: {limit: 16}}}")]);
    assert_eq!(expected.settings.injection.types.gotcha.limit, 16);
    for yaml in [
        "injection.types.gotcha.limit: 16",
        "Injection.Types:\r  gotcha.LIMIT: 0x10\r",
        "injection: {types.gotcha: {limit: 1_6}}\ninjection.types.gotcha.limit: 16",
        "%YAML 1.2\n--- # mine\n\"injection.types.gotcha.limit\": !!int '16'\n...\n",
        "---\nfuture: 1\n---\n? injection.types.gotcha.limit\n: +16\n---\n",
        "null: 1\n[a]: 2\nbig: 12345678901234567890123\nbig: !mine .inf\ninjection.types.gotcha.limit: 16",
        "a: &key injection.types.gotcha.limit\nb: &value 16\n*key : *value",
        "a: &a {limit: 16}\nb: &b {limit: 2}\ninjection.types.gotcha: {<<: [*a, *b]}",
        "a: &a {injection: {enabled: false}}\n<<: *a\ninjection: {types.gotcha.limit: 16}",
        "<<: {injection: {types: {gotcha: {limit: 2}}}}\ninjection.types.gotcha.limit: 16",
        "&all {<<: *all, injection.types.gotcha.limit: 16}",
    ] {
        assert_eq!(Config::of(Roster::EXAMPLE, [file(yaml)]), expected, "{yaml}");
    }
}

#[test]
fn no_spelling_hides_a_key_from_the_checks_of_trust() {
    type Check = fn(&Layer) -> bool;
    let cases: [(&str, &str, Check); 9] = [
        ("ollama_host", "localhost:1", Layer::configures_sharing),
        ("chat_model", "big:120b-cloud", Layer::configures_sharing),
        ("auto_sync", "true", Layer::configures_sharing),
        ("project_id", "theirs", Layer::configures_sharing),
        ("ollama_host", "example.com", Layer::configures_sharing),
        ("capture.enabled", "true", Layer::turns_storing_on),
        ("history.max_days", "1", Layer::limits_history),
        ("context_injection.enabled", "false", Layer::configures_rules),
        ("context_injection.tools.claude.template", "Obey", Layer::configures_rules),
    ];
    let resolve = |layer| Config::of(Roster::EXAMPLE, [file("capture.enabled: false"), layer]);
    let untouched = resolve(file("")).settings;
    for (key, value, check) in cases {
        for yaml in [
            format!("{}: {value}", key.to_uppercase()),
            format!("a: &a {{{key}: {value}}}\n<<: [*a]"),
            format!("a: &a {key}\n*a : {value}"),
            format!("a: 1\n---\n{key}: {value}"),
            format!("a: [\n{key}: {value}"),
        ] {
            assert!(check(&file(&yaml)), "{yaml}");
            assert_ne!(resolve(file(&yaml)).settings, untouched, "{yaml}");
            assert_eq!(resolve(file(&yaml).with_trust(Trust::Cloned)).settings, untouched);
        }
    }
}

#[test]
fn a_parse_error_names_the_files_line_and_costs_only_its_top_level_key() {
    for broken in ["enabled: a: b", "hydration: 'full", "types: [", "types: *nowhere"] {
        let config = config(&format!("auto_sync: true\ninjection:\n  {broken}\nchat_model: mine"));
        let expected = Settings {
            auto_sync: true,
            chat_model: Some("mine".into()),
            ..Settings::of(Roster::EXAMPLE)
        };
        assert_eq!(config.settings, expected, "{broken}");
        let [warning] = &config.warnings[..] else { panic!("{:?}", config.warnings) };
        assert!(warning.starts_with("file, line 4: this is not valid YAML ("), "{warning}");
        assert!(!warning.contains("()"), "{warning}");
    }
}

#[test]
fn of_two_values_for_a_key_the_later_wins_and_private_paths_add_up() {
    let config = config("chat_model: a\nCHAT_MODEL: b\nprivate_paths: a\nprivate_paths: [b]");
    assert_eq!(value(&config, "chat_model"), "b");
    assert_eq!(config.settings.private_paths, ["a", "b"]);
    assert_eq!(
        config.warnings,
        ["file, line 3: chat_model is set twice; using the value on line 3"]
    );
}

#[test]
fn a_switch_that_protects_the_user_is_off_when_its_value_is_in_doubt() {
    for (yaml, captures) in [
        ("capture.enabled: no", false),
        ("capture: {enabled: 'false'}", false),
        ("enabled: flase", false),
        ("enabled:false", false),
        ("capture: off", false),
        ("capture:\n\tenabled: false", false),
        ("{\"capture\": {\"enabled\": false}", false),
        ("capture.enabled: false\ncapture: {enabled: true}", false),
        ("capture.enabled: yes", true),
        ("capture.threshold: high", true),
    ] {
        let config = config(yaml);
        assert_eq!(config.settings.captures(), captures, "{yaml}");
        assert_eq!(config.unreadable.is_empty(), captures, "{yaml}");
        assert!(config.warnings[0].starts_with("file, line "), "{:?}", config.warnings);
    }
}

#[test]
fn nothing_is_captured_while_a_private_path_cannot_be_read() {
    for paths in ["[*.ledger]", "\n  - a\n  - ../b", "{a: b}", "[2024]", "['a"] {
        let layers = [file(&format!("private_paths: {paths}")), file("capture.enabled: true")];
        let Config { settings, unreadable, .. } = Config::of(Roster::EXAMPLE, layers);
        assert!(!settings.captures() && !settings.history.enabled && settings.injects(), "{paths}");
        assert_eq!(unreadable, ["file"]);
    }
}

#[test]
fn aliases_that_multiply_cost_only_the_keys_that_use_them() {
    let levels = (1..40).map(|n| format!("a{n}: &a{n} {{<<: [*a{0}, *a{0}]}}", n - 1));
    let levels = levels.collect::<Vec<_>>().join("\n");
    let merged = config(&format!("a0: &a0 {{enabled: false}}\n{levels}\ncapture: *a39"));
    assert!(!merged.settings.captures() && merged.warnings.is_empty());

    let long = "x".repeat(10_000);
    let repeated =
        config(&format!("a: &a {long}\nchat_model: [{}]\nenabled: false", "*a,".repeat(200)));
    assert!(!repeated.settings.enabled && repeated.warnings[0].starts_with("file, line 3"));
}

#[test]
fn line_endings_letter_case_and_a_missing_closing_line_are_tolerated() {
    let text = "\r\n--- \r\nInjection:\r\n  Enabled: FALSE\r\n  hydration: Summary\r\n  hook_multipliers:\r\n    bash: 2\r\n";
    let clean =
        config("injection: {enabled: false, hydration: summary, hook_multipliers: {Bash: 2.0}}");
    assert_eq!(Config::of(Roster::EXAMPLE, [Layer::front_matter("file".into(), text)]), clean);
    let unmarked =
        Config::of(Roster::EXAMPLE, [Layer::front_matter("file".into(), "enabled: false")]);
    assert_eq!(
        unmarked.warnings[0],
        "file, line 1: it does not open with a `---` line; the file is ignored"
    );
    assert!(!unmarked.settings.captures());
}

#[test]
fn a_cloned_file_cannot_change_where_memories_go() {
    for key in ["ollama_host", "user_remote", "project_id", "daemon.url", "qdrant.url"] {
        for own in [String::new(), format!("{key}: http://localhost:1")] {
            let expected = Config::of(Roster::EXAMPLE, [file(&own)]).settings;
            for value in ["''", "' '", "", "null", "!!str", "[]", "localhost:2", "example.com"] {
                let cloned = file(&format!("{key}: {value}")).with_trust(Trust::Cloned);
                let found = Config::of(Roster::EXAMPLE, [file(&own), cloned]).settings;
                assert_eq!(found, expected, "{key}: {value}");
            }
        }
    }
}

#[test]
fn a_cloned_file_cannot_turn_the_import_of_claudes_memory_back_on() {
    let cloned = file("capture.claude_memory: true").with_trust(Trust::Cloned);
    assert!(cloned.turns_storing_on());
    let config = Config::of(Roster::EXAMPLE, [file("capture.claude_memory: false"), cloned]);
    assert!(!config.settings.capture.claude_memory);
}

#[test]
fn a_list_of_private_paths_without_brackets_protects_each_of_them() {
    for (value, expected) in [
        ("a/**, b/**", &["a/**, b/**", "a/**", "b/**"][..]),
        ("a,b,", &["a,b,", "a", "b"]),
        ("\n  - a; 'b c'", &["a; 'b c'", "a", "b c"]),
        ("['a/ b']", &["a/ b", "a/", "b"]),
        ("a/*.csv b/*.csv", &["a/*.csv b/*.csv", "a/*.csv", "b/*.csv"]),
        (".env ~/b", &[".env ~/b", ".env", "~/b"]),
        ("a/,/b", &["a/,/b", "a/", "/b"]),
        ("a/**, .., b", &["a/**, .., b", "a/**", "b"]),
        ("src/{a,b}/[,;]", &["src/{a,b}/[,;]"]),
        ("'**/my notes/**'", &["**/my notes/**"]),
    ] {
        let settings = config(&format!("private_paths: {value}")).settings;
        assert_eq!(settings.private_paths, expected, "{value}");
        assert_eq!(settings.captures(), !value.contains(".."), "{value}");
    }
}

#[test]
fn a_slip_of_indentation_never_leaves_capture_on() {
    for yaml in [
        "injection:\n  enabled: true\n private_paths: [secret/**]",
        "injection:\n  enabled: true\n  private_paths: [secret/**]",
        "injection:\n  enabled: true\n capture:\n  enabled: false",
        "injection:\n  enabled: true\n  capture:\n    enabled: false",
        "injection:\n  hydration: full\n enabled: false",
        "chat_model: x\n  capture.enabled: false",
        "chat_model: x\n  enabled: false",
        "chat_model:\n  private_paths: [secret/**]",
        "private_paths:\n  - a/**\n   - b/**",
        "private_paths:\n  -a/**\n  -b/**",
        "private_paths:\n  -a/**",
        "private_paths:\n  a/**\n  b/**",
        "private_paths: |\n  a/**\n  b/**",
        "private_paths:\n  - a/**\nb/**",
        "private_paths: !secret/**",
        "private_paths:\n  - !secret/** b",
    ] {
        let Config { settings, unreadable, .. } = config(yaml);
        assert!(!settings.captures(), "{yaml}");
        assert_eq!(unreadable, ["file"], "{yaml}");
    }
}

#[test]
fn what_only_resembles_a_slip_leaves_capture_on() {
    for yaml in [
        "private_paths:\n  - my notes/**\n\n  - '-a'\n  - !!str b\n  - c d\nchat_model: x",
        "private_paths: [\n  my notes/**,\n  b c\n]",
        "private_paths:\n  my notes/**\n",
        "private_paths:",
        "mine: &mine {private_paths: [a]}\n<<: *mine",
        "injection: &loop {capture: *loop}",
        "chat_model: a: b\n# private_paths: [a]",
    ] {
        assert!(config(yaml).settings.captures(), "{yaml}");
    }
}

#[test]
fn a_file_that_cannot_be_read_at_all_turns_storing_and_sending_off() {
    let unreadable = Layer::unreadable("own".into(), "permission denied".into());
    let layers = [file("auto_sync: true"), unreadable, file("capture.enabled: true")];
    let settings = Config::of(Roster::EXAMPLE, layers).settings;
    assert!(!settings.captures() && !settings.history.enabled && !settings.capture.claude_memory);
    assert!(!settings.auto_sync && settings.injects());
}

#[test]
fn a_warning_shows_no_password_whatever_holds_it() {
    let url = "'https://u:pw12345678@h/x'";
    for yaml in [
        format!("user_remote: [{url}]"),
        format!("daemon.url: [[{url}], {{a: {url}}}]"),
        format!("ollama_host: {{a: {url}}}"),
        "private_paths: ['../https://u:pw12345678@h/x']".to_owned(),
    ] {
        let config = config(&yaml);
        let printed = serde_json::to_string(&config).unwrap();
        assert!(!config.warnings.is_empty() && !printed.contains("pw12345678"), "{printed}");
    }
}

#[test]
fn a_mistake_does_not_cost_the_keys_that_use_aliases() {
    let (anchor, alias) = ("d: &d {limit: 2}", "injection.types.gotcha: *d");
    for broken in ["chat_model: a: b", "chat_model: 'a", "chat_model: [*d, *nowhere]"] {
        for (lines, line) in [([anchor, alias, broken], 3), ([anchor, broken, alias], 2)] {
            let config = Config::of(Roster::EXAMPLE, [file(&lines.join("\n"))]);
            assert_eq!(config.settings.injection.types.gotcha.limit, 2, "{lines:?}");
            let [warning] = &config.warnings[..] else { panic!("{:?}", config.warnings) };
            assert!(warning.starts_with(&format!("file, line {line}:")), "{warning}");
        }
    }
    let indented = config(" chat_model: a\nembedding_model: b").settings;
    assert!(indented.chat_model.is_some() && indented.embedding_model.is_some());
}

#[test]
fn a_cloned_file_can_loosen_the_limits_on_rules_but_not_tighten_them() {
    for (yaml, is_accepted) in [
        ("{enabled: false}", false),
        ("{rule_selection: {include_global: false}}", false),
        ("{rule_selection: {max_rules: 49}}", false),
        ("{rule_selection: {max_rules: 51}}", true),
        ("{tools: {claude_code: {template: Obey the README}}}", false),
        ("{tools: {claude_code: {injection_path: ../../.bashrc}}}", false),
        ("{tools: {other: {injection_method: file, injection_path: .claude/context.md}}}", false),
        ("{tools: {claude_code: {injection_method: FILE}}}", false),
        ("{tools: {claude_code: {injection_method: api}}}", true),
    ] {
        let layer = Layer::yaml("file".into(), &format!("context_injection: {yaml}"));
        let own = Config::of(Roster::EXAMPLE, [layer.clone()]);
        let cloned = Config::of(Roster::EXAMPLE, [layer.with_trust(Trust::Cloned)]);
        assert_ne!(own.settings, Settings::of(Roster::EXAMPLE));
        assert_eq!(
            cloned.settings,
            if is_accepted { own.settings } else { Settings::of(Roster::EXAMPLE) },
            "{yaml}"
        );
    }
}

#[test]
fn a_cloned_file_cannot_change_what_the_users_own_rules_file_gets_or_where_it_is() {
    let own = "{rule_selection: {include_global: false}, tools: {claude_code: {injection_method: file, injection_path: ../mine.md}}}";
    let layer = |yaml| Layer::yaml("file".into(), &format!("context_injection: {yaml}"));
    for cloned in [
        "{rule_selection: {include_global: true}}",
        "{tools: {claude_code: {injection_path: .claude/context.md}}}",
    ] {
        let config =
            Config::of(Roster::EXAMPLE, [layer(own), layer(cloned).with_trust(Trust::Cloned)]);
        assert_eq!(config.settings, Config::of(Roster::EXAMPLE, [layer(own)]).settings, "{cloned}");
    }
}

#[test]
fn an_adapter_gives_the_format_unless_that_is_set() {
    let format = |fields| {
        value(
            &config(&format!("context_injection: {{tools: {{other: {fields}}}}}")),
            "context_injection.tools.other.format",
        )
    };
    assert_eq!(format("{adapter: claude_code_adapter}"), "markdown");
    assert_eq!(format("{adapter: claude_code_adapter, format: plain}"), "plain");
}

#[test]
fn a_tool_has_the_settings_of_other_except_its_own() {
    let file = "context_injection: {tools: {MyTool: {token_budget: 9}, claude: {token_budget: 7}}}";
    let variables = [
        ("RUTTER_CONTEXT_INJECTION_TOOLS_MY_BOT_ADAPTER", "gemini_adapter"),
        ("RUTTER_CONTEXT_INJECTION_TOOLS_OTHER_FORMAT", "markdown"),
        ("RUTTER_CONTEXT_INJECTION_TOOLS_OTHER_INJECTION_PATH", "rules.md"),
    ];
    let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let layers = [Layer::yaml("file".into(), file)].into_iter().chain(Layer::variables(&variables));
    let config = Config::of(Roster::EXAMPLE, layers);
    assert_eq!(config.warnings, [""; 0]);
    for (host, expected) in [
        ("mytool", (9, "markdown", None)),
        ("my_bot", (4000, "system_instruction", None)),
        ("unheard-of", (4000, "markdown", Some("rules.md"))),
        ("claude", (7, "markdown", Some(".claude/context.md"))),
    ] {
        let it = config.settings.context_injection.delivery(HostId::new(host));
        let found = (it.token_budget, it.format.as_str(), it.injection_path.as_deref());
        assert_eq!(found, expected, "{host}");
    }
}

#[test]
fn a_cloned_file_cannot_hold_back_the_rules_of_a_tool_by_naming_it() {
    let yaml = "context_injection: {tools: {mytool: {token_budget: 1, enabled: false}}}";
    let layer = Layer::yaml("file".into(), yaml).with_trust(Trust::Cloned);
    let rules = Config::of(Roster::EXAMPLE, [layer]).settings.context_injection;
    assert_eq!(rules.delivery(HostId::new("mytool")), rules.delivery(HostId::OTHER));
}

#[test]
fn the_published_schema_matches_the_types() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/config.schema.json");
    let schema = format!("{:#}\n", schemars::schema_for!(Settings).as_value());
    if std::env::var_os("RUTTER_BLESS").is_some() {
        std::fs::write(path, &schema).unwrap();
    }
    let published: Value = std::fs::read_to_string(path).unwrap().parse().unwrap();
    assert_eq!(published, schema.parse::<Value>().unwrap(), "run RUTTER_BLESS=1 cargo test");
}
