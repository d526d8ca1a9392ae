//! Every entry that an importer reads, from any text, is within the limits of a memory.

#![no_main]

use std::fs;

use rutter_import::{Places, Source, jsonl};
use rutter_store::Project;

libfuzzer_sys::fuzz_target!(|text: &str| check(text));

fn check(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path();
    let project = Project::of_daemon(dir);
    fs::create_dir(dir.join("permanent")).unwrap();
    for name in ["permanent/a.md", "MEMORY.md", "CLAUDE.md", "graph.json"] {
        fs::write(dir.join(name), text).unwrap();
    }
    let places = Places {
        project: &project,
        name: None,
        claude_dir: dir.join("none"),
        claude_memory_dir: dir.join("none"),
        claude_mem_dir: dir.join("none"),
    };
    let files = [Source::MemoryPlugin, Source::ClaudeMemory, Source::Instructions]
        .into_iter()
        .flat_map(|source| source.read(&places, Some(dir)).unwrap());
    let items = files
        .chain(jsonl::read(text).unwrap_or_default())
        .chain(rutter_import::cs_memory::parse("", text));
    for entry in items.filter_map(|item| item.entry.ok()) {
        entry.content.checked().unwrap();
    }
}
