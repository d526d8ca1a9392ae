//! Everything that a command line would run and write.
//!
//! A [`Script`](super::Script) keeps what explains a failure, and reads only the start of a line. A
//! guard needs every program that can start, wherever it stands, and nothing that is only text.

mod launch;
mod walk;
mod writers;

use std::path::{Component, Path, PathBuf};

use super::{Arguments, Word};
use crate::path_text;
use crate::text::program_name;

/// No file has a longer path, and resolving one costs a system call for each of its parts.
const MAX_PATH_BYTES: usize = 4096;

/// What a command line would do, if every branch of it were taken.
#[derive(Debug, Default)]
pub(crate) struct Forecast {
    pub(crate) invocations: Vec<Invocation>,
    /// The targets of its redirections.
    redirected: Vec<PathBuf>,
}

/// One start of a program. `sudo rm x` is two: that of `sudo`, and that of `rm`.
#[derive(Debug)]
pub(crate) struct Invocation {
    /// The program and its arguments. It is never empty.
    words: Vec<Word>,
    /// The variables in its environment that the line sets, as `NAME=value`.
    pub(crate) variables: Vec<String>,
    pub(crate) folder: Folder,
}

/// Where a command runs.
#[derive(Debug, Clone)]
pub(crate) enum Folder {
    Known(PathBuf),
    /// On this machine, after a `cd` whose target only the shell knows.
    Unknown,
    /// On another machine, or in a container.
    Elsewhere,
}

/// A file or folder that would be created, changed or removed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Write {
    /// It is absolute, and may have the shell's wildcards in it.
    pub(crate) path: PathBuf,
    pub(crate) extent: Extent,
}

/// How much a write takes in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The contents of the file, or of the one that it links to.
    Contents,
    /// The name, so a link's target stays as it is.
    Name,
    /// The name, and all that is below it.
    Tree,
}

impl Forecast {
    /// Reads `line`, which starts in `cwd`.
    pub(crate) fn of(line: &str, cwd: &Path, home: &Path) -> Self {
        walk::read(line, cwd, home)
    }

    /// What its redirections and its well-known programs write.
    pub(crate) fn writes(&self, is_dir: &dyn Fn(&Path) -> bool) -> Vec<Write> {
        let redirected = self.redirected.iter().cloned();
        let by_programs = self.invocations.iter().flat_map(|it| writers::writes(it, is_dir));
        redirected.map(|path| Write { path, extent: Extent::Contents }).chain(by_programs).collect()
    }
}

impl Invocation {
    /// The program without its folder.
    pub(crate) fn name(&self) -> &str {
        program_name(&self.words[0].text)
    }

    pub(crate) fn arguments(&self) -> Arguments {
        Arguments::parse(self.name(), self.texts())
    }

    /// The words after the program.
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.words[1..].iter().map(|word| word.text.as_str())
    }

    /// The folder that its relative paths start from, which `git -C` moves.
    pub(crate) fn working_folder(&self, arguments: &Arguments) -> Folder {
        let moves = arguments.values("-C").filter(|_| self.name() == "git");
        moves.fold(self.folder.clone(), |folder, target| folder.entering(target))
    }
}

impl Folder {
    /// The file on this machine that `path` names from here, if that is known.
    pub(crate) fn locate(&self, path: &str) -> Option<PathBuf> {
        if path.is_empty() || path.starts_with(['$', '`', '~']) {
            return None;
        }
        let native = cfg!(windows).then(|| path_text::from_git_bash(path)).flatten();
        let path = native.as_deref().unwrap_or(path);
        let located = match self {
            Self::Known(folder) => normalised(&folder.join(path)),
            Self::Unknown if Path::new(path).has_root() => normalised(Path::new(path)),
            Self::Unknown | Self::Elsewhere => return None,
        };
        (located.as_os_str().len() <= MAX_PATH_BYTES).then_some(located)
    }

    fn entering(&self, target: &str) -> Self {
        match self {
            Self::Elsewhere => Self::Elsewhere,
            _ => self.locate(target).map_or(Self::Unknown, Self::Known),
        }
    }
}

/// `path` without `.` and `..`.
pub(crate) fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}
