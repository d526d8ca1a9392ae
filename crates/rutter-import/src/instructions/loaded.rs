//! Reading the files that a host loads, to learn what it need not be told.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use rutter_core::instructions::{HostFiles, InstructionFile, Statements};
use rutter_core::path_text::with_slashes;
use rutter_core::recall::relevance;
use rutter_core::{Kind, Memory, Origin, SourceKey};
use rutter_store::real_path;

use super::{find, read};
use crate::{ClaudeMemory, Source};

/// What a host knows from its own files, as they are now. Nothing is read until it is asked about,
/// and a file that cannot be read says nothing. The default has no files.
#[derive(Debug, Default)]
pub struct Loaded {
    files: HostFiles,
    statements: OnceCell<Statements>,
    topics: OnceCell<BTreeSet<SourceKey>>,
}

impl Loaded {
    /// What `files` say.
    pub fn new(files: HostFiles) -> Self {
        Self { files, ..Self::default() }
    }

    /// Whether the host has `memory` without being told.
    pub fn has(&self, memory: &Memory) -> bool {
        self.is_own_topic(memory)
            || self.statements.get_or_init(|| statements(&self.files)).include(&memory.content)
    }

    /// Whether `memory` is a copy of a topic in the host's own memory. The host only looks a topic up
    /// when it sees fit, so one that the user has made a rule is still given.
    fn is_own_topic(&self, memory: &Memory) -> bool {
        let is_copy = memory.content.origin == Origin::Import && memory.content.kind != Kind::Rule;
        let topics = || {
            let folder = self.files.memory_folder.as_deref().and_then(ClaudeMemory::list);
            folder.map(|folder| folder.topics()).unwrap_or_default()
        };
        memory.source.as_ref().is_some_and(|source| {
            is_copy
                && Source::ClaudeMemory.made(source)
                && self.topics.get_or_init(topics).contains(source)
        })
    }
}

fn statements(host: &HostFiles) -> Statements {
    let roots: Vec<_> = host.import_roots.iter().filter_map(|root| real_path(root).ok()).collect();
    let is_loaded = |file: &Path| !host.excludes(file);
    let is_imported =
        |file: &Path| is_loaded(file) && roots.iter().any(|root| file.starts_with(root));
    let read = |path: &Path, max_bytes| -> Vec<InstructionFile> {
        let is_imported = |file: &Path| host.follows_imports_of(path) && is_imported(file);
        let files =
            read::with_imports(path, max_bytes, host.home.as_deref(), &is_loaded, &is_imported);
        files.into_iter().filter_map(|(_, file)| file.ok()).collect()
    };

    let mut files = Vec::new();
    for (path, max_bytes) in host.files.iter().filter(|(path, _)| path.is_file() && is_loaded(path))
    {
        files.extend(read(path, *max_bytes));
    }
    for (folder, base) in &host.rule_folders {
        let is_opened = |glob: &String| {
            let mut opened = host.opened.iter().filter_map(|path| path.strip_prefix(base).ok());
            opened.any(|path| relevance::overlaps(glob, &with_slashes(path)))
        };
        let applies =
            |file: &InstructionFile| file.globs.is_empty() || file.globs.iter().any(is_opened);
        for path in find::rule_files(folder) {
            if find::has_extension(&path, &["md"]) && is_loaded(&path) {
                let rule = read(&path, usize::MAX);
                if rule.first().is_some_and(applies) {
                    files.extend(rule);
                }
            }
        }
    }

    let mut statements = Statements::default();
    for instruction in files.iter().flat_map(InstructionFile::instructions) {
        statements.add(&instruction);
    }
    statements
}
