//! Which folder a command line starts in, and which it ends in.

use std::path::{Component, Path, PathBuf};

use crate::shell::{self, Script};
use crate::text;

/// The folder that `line` ends in if it starts in `start`, as far as its last `cd` shows.
pub fn folder_after(line: &str, start: &Path) -> PathBuf {
    last_cd(line).map_or_else(|| start.to_owned(), |target| start.join(target))
}

/// The folder that `line` started in, given that it ended in `end`. `previous` is where the shell
/// was last seen before it.
pub(super) fn folder_before(line: &str, end: &Path, previous: Option<&Path>) -> PathBuf {
    // Without a `cd` the shell has not moved, even if it was last seen somewhere else.
    let Some(target) = last_cd(line) else { return end.to_owned() };
    let target: PathBuf = target.components().filter(|part| *part != Component::CurDir).collect();
    // A `cd` into a subfolder can be undone. For `cd ..` only the previous folder can tell.
    let has_descended = target.is_relative() && end.ends_with(&target);
    let undone = end.ancestors().nth(target.components().count()).filter(|_| has_descended);
    undone.or(previous).unwrap_or(end).to_owned()
}

/// Whether `word` is a command that changes the shell's folder.
pub(super) fn is_cd(word: &str) -> bool {
    matches!(word, "cd" | "pushd" | "Set-Location")
}

fn last_cd(line: &str) -> Option<PathBuf> {
    // Most lines have no `cd`, and looking for the word is much cheaper than parsing.
    let line = text::head(line, Script::MAX_BYTES);
    shell::words(line).find(|word| is_cd(word))?;
    Script::parse(line).dir.map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_before_a_line_follows_from_its_cd_or_from_the_previous_folder() {
        for (line, end, previous, expected) in [
            ("cat a.sql", "/p/web", Some("/p"), "/p/web"),
            ("cd web && cat a.sql", "/p/web", None, "/p"),
            ("cd ./web/src/ && ls", "/p/web/src", None, "/p"),
            ("cd . && ls", "/p/web", Some("/p"), "/p/web"),
            ("cd .. && cat a.sql", "/p", Some("/p/web"), "/p/web"),
            ("(cd web && make)", "/p", Some("/p"), "/p"),
            ("cd /p/web && make", "/p/web", Some("/p/api"), "/p/api"),
            ("cd web && make", "/p/cobweb", None, "/p/cobweb"),
            ("echo 'cd web'", "/p/web", None, "/p/web"),
        ] {
            let before = folder_before(line, Path::new(end), previous.map(Path::new));
            assert_eq!(before, Path::new(expected), "{line}");
        }
    }

    #[test]
    fn the_folder_after_a_line_is_that_of_its_last_cd() {
        for (line, expected) in [("make", "/p"), ("cd api && make", "/p/api"), ("cd /q", "/q")] {
            assert_eq!(folder_after(line, Path::new("/p")), Path::new(expected), "{line}");
        }
    }
}
