//! Reading memories that were written elsewhere: one module for each [`Source`], and [`jsonl`] for
//! Rutter's own exports. Nothing here writes, least of all to the source.

mod claude_mem;
mod claude_memory;
pub mod cs_memory;
mod entry;
mod fields;
pub mod jsonl;
mod markdown;
mod memory_plugin;

use std::io;
use std::path::{Path, PathBuf};

use rutter_store::Project;

pub use entry::{Entry, Item, Reach};

/// Another tool.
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
}

/// Where other tools keep a project's memories.
#[derive(Debug)]
pub struct Places<'a> {
    /// The project.
    pub project: &'a Project,
    /// What claude-mem calls it, if not by the name of its folder.
    pub name: Option<&'a str>,
    /// Claude Code's folder.
    pub claude_dir: PathBuf,
    /// claude-mem's folder.
    pub claude_mem_dir: PathBuf,
}

/// A source could not be read at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no store of that tool's here.
    #[error("found no {tool} store in {}", path.display())]
    Absent {
        /// The tool.
        tool: &'static str,
        /// Where it was looked for.
        path: PathBuf,
    },
    /// A file could not be read.
    #[error("could not read {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
    /// A database is not claude-mem's, or is damaged.
    #[error("could not read the observations in {}: {}", .0.display(), .1)]
    Database(PathBuf, rusqlite::Error),
    /// Git failed.
    #[error(transparent)]
    Store(#[from] rutter_store::Error),
    /// A line of JSON is not a memory.
    #[error("line {line}: {problem}")]
    Line {
        /// Its number, from 1.
        line: usize,
        /// What is wrong with it.
        problem: String,
    },
}

impl Source {
    /// Every one.
    pub const ALL: [Self; 4] =
        [Self::MemoryPlugin, Self::CsMemory, Self::ClaudeMem, Self::ClaudeMemory];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::MemoryPlugin => "memory-plugin",
            Self::CsMemory => "cs-memory",
            Self::ClaudeMem => "claude-mem",
            Self::ClaudeMemory => "claude-memory",
        }
    }

    /// Whether it has a store in its usual place.
    pub fn is_present(self, places: &Places<'_>) -> bool {
        match self {
            Self::MemoryPlugin => !memory_plugin::stores(places, None).is_empty(),
            Self::CsMemory => {
                places.project.note_refs(cs_memory::REFS).is_ok_and(|refs| !refs.is_empty())
            }
            Self::ClaudeMem => claude_mem::database(places, None).is_file(),
            Self::ClaudeMemory => markdown::files_in(&claude_memory::folder(places, None))
                .is_ok_and(|files| !files.is_empty()),
        }
    }

    /// Everything in its store at `path`, or in its usual place.
    pub fn read(self, places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
        match self {
            Self::MemoryPlugin => memory_plugin::read(places, path),
            Self::CsMemory => cs_memory::read(places, path),
            Self::ClaudeMem => claude_mem::read(places, path),
            Self::ClaudeMemory => claude_memory::read(places, path),
        }
    }

    fn absent(self, path: &Path) -> Error {
        Error::Absent { tool: self.name(), path: path.to_owned() }
    }
}
