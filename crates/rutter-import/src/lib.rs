//! Reading memories that were written elsewhere: one module for each [`Source`], and [`jsonl`] for
//! Rutter's own exports. This crate only reads: it changes neither the source nor Rutter's stores.

mod claude_mem;
mod claude_memory;
pub mod cs_memory;
mod entry;
mod fields;
mod instructions;
pub mod jsonl;
mod markdown;
mod memory_plugin;

use std::io;
use std::path::{Path, PathBuf};

use rutter_core::SourceKey;
use rutter_store::Project;

pub use claude_mem::claude_mem_folder;
pub use claude_memory::ClaudeMemory;
pub use entry::{Audience, Entry, Item};
pub use instructions::Loaded;

/// Another memory tool, or a kind of file, that Rutter can import from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// claude-memory-plugin's Markdown files.
    MemoryPlugin,
    /// The git notes of cs-memory and git-notes-memory.
    CsMemory,
    /// claude-mem's database.
    ClaudeMem,
    /// Claude Code's own memory.
    ClaudeMemory,
    /// Instruction files such as `CLAUDE.md` and `AGENTS.md`.
    Instructions,
}

/// Where other tools keep a project's memories.
#[derive(Debug)]
pub struct Places<'a> {
    /// The project whose memories are imported.
    pub project: &'a Project,
    /// The project's name in claude-mem, if that is not the name of its folder.
    pub name: Option<&'a str>,
    /// Claude Code's configuration folder, usually `~/.claude`.
    pub claude_dir: PathBuf,
    /// The folder of Claude Code's own memory of the project.
    pub claude_memory_dir: PathBuf,
    /// claude-mem's data folder, usually `~/.claude-mem`.
    pub claude_mem_dir: PathBuf,
}

/// A source could not be read at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The tool has no store at the path that was tried.
    #[error("found no {tool} store in {}", path.display())]
    Absent {
        /// The tool's name on the command line.
        tool: &'static str,
        /// The path that was tried.
        path: PathBuf,
    },
    /// A file could not be read.
    #[error("could not read {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
    /// A database is not claude-mem's, or is damaged.
    #[error("could not read the observations in {}: {}", .0.display(), .1)]
    Database(PathBuf, rusqlite::Error),
    /// Git could not list or read the notes.
    #[error(transparent)]
    Store(#[from] rutter_store::Error),
    /// A line of JSON is not a memory.
    #[error("line {line}: {problem}")]
    Line {
        /// The line number, counted from 1.
        line: usize,
        /// What is wrong with it.
        problem: String,
    },
}

impl Source {
    /// All the tools that Rutter can import from.
    pub const ALL: [Self; 5] = [
        Self::MemoryPlugin,
        Self::CsMemory,
        Self::ClaudeMem,
        Self::ClaudeMemory,
        Self::Instructions,
    ];

    /// The tool's name, as `rutter import --from` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::MemoryPlugin => "memory-plugin",
            Self::CsMemory => "cs-memory",
            Self::ClaudeMem => "claude-mem",
            Self::ClaudeMemory => "claude-memory",
            Self::Instructions => "instructions",
        }
    }

    /// Whether the tool has a store in its default location.
    pub fn is_present(self, places: &Places<'_>) -> bool {
        match self {
            Self::MemoryPlugin => !memory_plugin::stores(places, None).is_empty(),
            Self::CsMemory => {
                places.project.note_refs(cs_memory::REFS).is_ok_and(|refs| !refs.is_empty())
            }
            Self::ClaudeMem => claude_mem::database(places, None).is_file(),
            Self::ClaudeMemory => {
                ClaudeMemory::list(&places.claude_memory_dir).is_some_and(|it| !it.is_empty())
            }
            Self::Instructions => !instructions::in_folder(places.project.root()).is_empty(),
        }
    }

    /// Reads every item in the tool's store, at `path` or else in its default location.
    pub fn read(self, places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
        match self {
            Self::MemoryPlugin => memory_plugin::read(places, path),
            Self::CsMemory => cs_memory::read(places, path),
            Self::ClaudeMem => claude_mem::read(places, path),
            Self::ClaudeMemory => claude_memory::read(places, path),
            Self::Instructions => instructions::read(places, path),
        }
    }

    /// Whether the memory with this `key` was imported from here.
    pub fn made(self, key: &SourceKey) -> bool {
        key.as_str().split_once(':').is_some_and(|(namespace, _)| namespace == self.name())
    }

    fn absent(self, path: &Path) -> Error {
        Error::Absent { tool: self.name(), path: path.to_owned() }
    }
}
