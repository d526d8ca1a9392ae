use super::*;
use crate::hook::examples::memory;
use crate::{Content, Kind};

fn texts(markdown: &str) -> Vec<String> {
    let instructions = InstructionFile::parse(markdown).instructions();
    instructions.iter().map(|it| it.content().text().trim_end().to_owned()).collect()
}

fn statements(markdown: &str) -> Statements {
    let mut statements = Statements::default();
    for instruction in InstructionFile::parse(markdown).instructions() {
        statements.add(&instruction);
    }
    statements
}

fn content(title: &str, body: &str) -> Content {
    Content { title: title.into(), body: body.into(), ..Content::default() }
}

#[test]
fn each_instruction_keeps_what_it_needs_to_be_understood() {
    let cases: &[(&str, &[&str])] = &[
        (
            "# CLAUDE.md\n\nUse pnpm,\nnot npm.\n\n---\nBe brief.",
            &["Use pnpm, not npm.", "Be brief."],
        ),
        ("* **One**\n  more\n  - a\n    - b\n* `Two`\n*\n", &["**One** more\n- a\n  - b", "`Two`"]),
        ("1. One\n\n   More.\n\n2. Two\n\t- a", &["One\nMore.", "Two\n- a"]),
        (
            "# Shop\n## Web\n### Don't\n- Use `any`\n## API\n- Log",
            &["Web: Don't: Use `any`", "API: Log"],
        ),
        (
            "# Shop\nHi.\n## Never use npm\n## Empty\n## Always use pnpm",
            &["Hi.", "Never use npm", "Always use pnpm"],
        ),
        ("Testing\n=======\nMock the clock.", &["Testing: Mock the clock."]),
        ("**Never:**\n- push\n- amend\n\nAsk.", &["Never: push", "Never: amend", "Ask."]),
        ("To release:\n1. Tag\n2. Push", &["To release:\n1. Tag\n2. Push"]),
        ("Build it.\n```sh\n# all\n- make\n```", &["Build it.\n```sh\n# all\n- make\n```"]),
        ("- Test:\n  ```\n  make\n  ```\n- Lint", &["Test:\n```\nmake\n```", "Lint"]),
        ("Hi.\n## Ports\n| a |\n|---|\n| 1 |", &["Hi.", "Ports\n| a |\n|---|\n| 1 |"]),
        ("> Ask\n> first.\n\n<!-- Not this -->\n<must>\nThis.\n</must>", &["Ask first.", "This."]),
        ("@AGENTS.md\n\n<!-- rutter:begin -->\n- Own\n<!-- rutter:end -->\nMine.", &["Mine."]),
        ("---\ndescription: For SQL\nglobs:\nalwaysApply: false\n---\nJoin.", &["For SQL: Join."]),
        ("---\n\nNo front matter.\n\n---\nAt all.", &["No front matter.", "At all."]),
    ];
    for (markdown, expected) in cases {
        assert_eq!(texts(markdown), *expected, "{markdown}");
        assert_eq!(texts(&markdown.replace('\n', "\r\n")), *expected, "{markdown}");
    }
}

#[test]
fn globs_are_read_whether_or_not_they_are_yaml() {
    let cases: &[(&str, &[&str])] = &[
        ("description: a: b\nglobs: *.ts,src/**/*.{js,jsx}", &["*.ts", "src/**/*.{js,jsx}"]),
        ("Globs: [\"*.ts\", '*.[ch]']\nalwaysApply: false", &["*.ts", "*.[ch]"]),
        ("globs: [*.ts, *.js]", &["*.ts", "*.js"]),
        ("globs: [id]/page.tsx, *.[ch]", &["[id]/page.tsx", "*.[ch]"]),
        ("globs: \"a/**, ./b/**\"", &["a/**", "b/**"]),
        ("globs: [\n  \"a/**\",\n  \"b/**\"\n]", &["a/**", "b/**"]),
        ("paths:\n  - \"a/**\" # API\n\n- **/*.b\n  - '!c'\nother: d", &["a/**", "**/*.b"]),
        ("globs: *.ts\nalwaysApply: True", &[]),
        ("globs: **/*", &[]),
        ("globs: []", &[]),
    ];
    for (front_matter, expected) in cases {
        let file = InstructionFile::parse(&format!("---\n{front_matter}\n---\nText"));
        assert_eq!(file.globs, *expected, "{front_matter}");
    }
}

#[test]
fn an_import_is_a_word_outside_code_and_comments() {
    let text = "@a.md and @docs/_b_.md. Not me@c.md or `@d.md`\n\n```\n@e.md\n```\n<!-- @f.md -->";
    assert_eq!(InstructionFile::parse(text).imports(), ["a.md", "docs/_b_.md"]);
}

#[test]
fn a_file_says_a_memory_only_in_whole_sentences_with_the_same_words() {
    for (markdown, title, body, expected) in [
        ("## Git\n- **Never** push to\n  `main`. Open a PR.", "never push to main", "", true),
        ("Never push. Open a PR.", "Never push", "Open a PR", true),
        ("- Tools\n  - Use pnpm\n  - Use just", "Use pnpm", "", true),
        ("## Never\n- Use tabs", "Never use tabs", "", true),
        ("Log in with hunter2 first", "Log in with [REDACTED] first", "", true),
        ("Never push.", "Never push", "Open a PR", false),
        ("Never\nuse tabs", "Use tabs", "", false),
        ("## Never\n- Use tabs", "Use tabs", "", false),
        ("- Do not:\n  - Use tabs", "Use tabs", "", false),
        ("Use tabs in Makefiles", "Use tabs", "", false),
        ("Write C++", "Write C#", "", false),
        ("<!-- Use tabs -->", "Use tabs", "", false),
        ("Bad:\n```\nUse tabs\n```", "Use tabs", "", false),
    ] {
        let is_said = statements(markdown).include(&content(title, body));
        assert_eq!(is_said, expected, "{title:?} in {markdown:?}");
    }
}

#[test]
fn a_document_says_each_of_its_own_instructions_and_so_does_their_export() {
    let pieces = [
        "# Shop",
        "## Never",
        "### Tests",
        "- Use é語",
        "  - and this",
        "1. First",
        "Run this:",
        "\tindented",
        "```",
        "> Quoted. Twice.",
        "**Label**",
        "<b>",
        "",
        "",
    ];
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..2000 {
        let lines: Vec<_> = (0..6).map(|_| random.choice(pieces).unwrap()).collect();
        let document = lines.join("\n");
        let said = statements(&document);
        for instruction in InstructionFile::parse(&document).instructions() {
            let content = Content { kind: Kind::Rule, ..instruction.content() };
            assert!(said.include(&content), "{content:?} in {document:?}");
            let pasted = markdown(&[memory(1, content.clone())]);
            assert!(statements(&pasted).include(&content), "{content:?} in {pasted:?}");
        }
    }
}
