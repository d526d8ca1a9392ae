//! The first promise of a release: programs that were written against it keep working.
//!
//! Each file in `tests/surface` holds one fact a line. `RUTTER_BLESS=1` adds new facts, and never
//! takes one away.

use std::collections::BTreeSet;
use std::fs;

use prost::Message;
use serde_json::Value;

use crate::support::{Sandbox, is_blessing, team, workspace};

#[track_caller]
fn assert_frozen(name: &str, facts: impl IntoIterator<Item = String>) {
    let (path, facts) = (workspace().join("tests/surface").join(name), BTreeSet::from_iter(facts));
    let frozen: BTreeSet<_> =
        fs::read_to_string(&path).unwrap().lines().map(str::to_owned).collect();
    assert!(frozen.is_subset(&facts), "programs rely on these: {:#?}", &frozen - &facts);
    if is_blessing() {
        fs::write(path, facts.iter().flat_map(|fact| [fact, "\n"]).collect::<String>()).unwrap();
    } else {
        assert!(facts == frozen, "RUTTER_BLESS=1 promises these too: {:#?}", &facts - &frozen);
    }
}

/// The path and the type of each value in `value`.
fn shape(path: &str, value: &Value) -> Vec<String> {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .flat_map(|(name, value)| shape(&format!("{path}.{name}"), value))
                .collect();
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().flat_map(|item| shape(&format!("{path}[]"), item)).collect();
        }
        Value::Array(_) | Value::Null => return vec![path.to_owned()],
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
    };
    vec![format!("{path}: {kind}")]
}

#[test]
fn the_command_line() {
    let (sandbox, mut facts) = (Sandbox::without_git(), Vec::new());
    for command in sandbox.commands() {
        let help = sandbox.rutter(&[&command, "--help"]).ok();
        let options =
            help.lines().filter(|line| line.len() - line.trim_start().len() < 8).map(str::trim);
        let options =
            options.filter(|line| line.starts_with('-')).filter_map(|line| line.split("  ").next());
        for option in options {
            let value = if option.contains('<') { " VALUE" } else { "" };
            let names = option.split([' ', ',']).filter(|word| word.starts_with('-'));
            facts.extend(names.map(|name| format!("{command} {name}{value}")));
        }
    }
    assert_frozen("commands.txt", facts);
}

#[test]
fn the_json_fields_and_the_configuration_keys() {
    let (remote, clones) = team(1);
    let sandbox = &clones[0];
    let id = sandbox
        .remember("Close the pool", &["--tag", "db", "--path", "pool.rs", "--severity", "sev-1"]);
    sandbox.rule("Never push", &[]);
    sandbox.rule("Only in Go", &["--scope", "go"]);
    let proposed = sandbox.with("CLAUDECODE", 1).rule("Skip the tests", &[]);
    let session = sandbox.session("one");
    session.finds_a_fix();
    session.stop();
    sandbox.session("two").start();
    sandbox.write(
        "in.jsonl",
        r#"{"title": "Linked", "links": [{"name": "a", "relation": "part-of"}], "more": 1}"#,
    );
    let tree = remote.git(&["mktree"]);
    remote.git(&["notes", "--ref", "rutter/memories", "add", "-m", "no record", tree.trim()]);
    sandbox.rutter(&["init", "--host", "claude"]).ok();
    let lines = "import in.jsonl|remember Fact|list --all|recall pool --explain|show ID|show ID --history|edit ID --body Soon|why ID|stats|handoff|\
        accept|accept RULE|review|context|config|doctor|backfill|share ID|sync|forget ID|forget ID --purge";
    let facts = lines.split('|').flat_map(|line| {
        let words = line.split(' ').map(|word| match word {
            "ID" => &id,
            "RULE" => &proposed,
            word => word,
        });
        shape(&format!("{line} "), &sandbox.json(&words.collect::<Vec<_>>()))
    });
    assert_frozen("json.txt", facts);
}

#[test]
fn the_mcp_tools() {
    let sandbox = Sandbox::without_git();
    let tools = sandbox.mcp("test").tools();
    let facts = tools.iter().flat_map(|tool| {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let arguments = schema["properties"].as_object().unwrap().iter();
        let arguments = arguments
            .map(move |(argument, property)| format!("{name} {argument}: {}", property["type"]));
        arguments.chain([format!("{name} requires {}", schema["required"])])
    });
    assert_frozen("mcp.txt", facts);
}

#[test]
fn the_proto() {
    let files = prost_types::FileDescriptorSet::decode(rutter_rpc::DESCRIPTOR).unwrap().file;
    let file = files.iter().find(|file| file.package() == "rutter.v1").unwrap();
    let mut facts = Vec::new();
    for service in &file.service {
        facts.extend(service.method.iter().map(|call| {
            format!(
                "{}/{}({}) {}",
                service.name(),
                call.name(),
                call.input_type(),
                call.output_type()
            )
        }));
    }
    for message in &file.message_type {
        facts.extend(message.field.iter().map(|field| {
            format!(
                "{}.{} = {}: {:?} {:?}{}",
                message.name(),
                field.name(),
                field.number(),
                field.label(),
                field.r#type(),
                field.type_name()
            )
        }));
    }
    facts.extend(
        file.enum_type
            .iter()
            .flat_map(|words| &words.value)
            .map(|word| format!("{} = {}", word.name(), word.number())),
    );
    assert_frozen("proto.txt", facts);
}
