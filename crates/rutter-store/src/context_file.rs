//! Rutter's block in a file that is otherwise the user's.

use std::fs;
use std::io;
use std::path::Path;

use crate::atomic::{Fsync, write_atomically};
use crate::error::{Doing, Error, Result};
use crate::project::Project;

const BEGIN: &str = "<!-- rutter:begin (rewritten at each session; edit outside this block) -->";
const END: &str = "<!-- rutter:end -->";

impl Project {
    /// Puts `text` between Rutter's marks in the file at `path`.
    /// With no text, the block goes. The file holds what it did before unless this succeeds.
    pub fn write_context(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root().join(path);
        let refuse = |problem| Error::ContextFile { path: path.clone(), problem };
        // A link that came with a clone could lead anywhere.
        let mut inside = path.ancestors().take_while(|part| *part != self.root());
        if path.starts_with(self.root()) && inside.any(Path::is_symlink) || path.is_symlink() {
            return Err(refuse("it is reached through a symbolic link"));
        }
        if path.exists() && !path.is_file() {
            return Err(refuse("it is not a file"));
        }
        let old =
            path.exists().then(|| fs::read_to_string(&path)).transpose().doing("read", &path)?;
        let new = with_block(old.as_deref().unwrap_or_default(), text).map_err(refuse)?;
        if new != old.as_deref().unwrap_or_default() {
            replace(&path, &new).doing("write", &path)?;
            if !fs::read(&path).is_ok_and(|saved| saved == new.as_bytes()) {
                let restored =
                    old.map_or_else(|| fs::remove_file(&path), |old| replace(&path, &old));
                restored.doing("restore", &path)?;
                return Err(refuse("what was written did not read back, so it was undone"));
            }
        }
        Ok(())
    }
}

/// `file` with `text` as its block, in the file's own line endings.
fn with_block(file: &str, text: &str) -> Result<String, &'static str> {
    let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
    let text = text.replace("<!-- rutter:", "<!- - rutter:");
    let block: String = match text.trim_end() {
        "" => String::new(),
        text => [BEGIN]
            .into_iter()
            .chain(text.lines())
            .chain([END])
            .flat_map(|l| [l, newline])
            .collect(),
    };
    let places = |mark| file.match_indices(mark).map(|(at, _)| at).collect::<Vec<_>>();
    match (places(BEGIN).as_slice(), places(END).as_slice()) {
        ([], []) if file.is_empty() || file.ends_with('\n') || block.is_empty() => {
            Ok([file, &block].concat())
        }
        ([], []) => Ok([file, newline, &block].concat()),
        (&[begin], &[end]) if begin < end => {
            let after = &file[end + END.len()..];
            Ok([&file[..begin], &block, after.strip_prefix(newline).unwrap_or(after)].concat())
        }
        _ => Err("its rutter:begin and rutter:end marks do not make one pair"),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    write_atomically(path, text.as_bytes(), Fsync::Yes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_block_changes_whatever_it_is_given() {
        for own in ["", "Mine.\n", "\u{feff}Mine.\r\n\r\n"] {
            let first = with_block(own, &format!("One\n{END}\n")).unwrap() + "More.";
            let second = with_block(&first, "Two\n").unwrap();
            assert!(second.starts_with(own) && second.contains("Two") && !second.contains("One"));
            assert_eq!(with_block(&second, "").unwrap(), format!("{own}More."));
        }
    }

    #[test]
    fn marks_that_make_no_pair_are_refused() {
        for file in [BEGIN.to_owned(), [END, BEGIN].concat(), [BEGIN, END, BEGIN, END].concat()] {
            assert!(with_block(&file, "One").is_err());
        }
    }
}
