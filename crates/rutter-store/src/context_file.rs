//! Rutter's block in a file that is otherwise the user's.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::atomic::{Fsync, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::project::Project;

const BEGIN: &str = "<!-- rutter:begin (rewritten at each session; edit outside this block) -->";
const END: &str = "<!-- rutter:end -->";

const MAX_FILE_BYTES: u64 = 16 << 20;

impl Project {
    /// Puts `text` between Rutter's markers in the file at `path`. Empty text removes the block.
    /// On failure, the file keeps its old contents.
    pub fn write_context(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root().join(path);
        let refuse = |problem| Error::ContextFile { path: path.clone(), problem };
        // A link that came with a clone could lead anywhere.
        let mut below_root = path.ancestors().take_while(|part| *part != self.root());
        let has_link_in_project = path.starts_with(self.root()) && below_root.any(Path::is_symlink);
        if has_link_in_project || path.is_symlink() {
            return Err(refuse("it is reached through a symbolic link"));
        }
        if path.exists() && !path.is_file() {
            return Err(refuse("it is not a file"));
        }
        let existed = path.exists();
        let mut old = Vec::new();
        if existed {
            let read = |file: File| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut old);
            File::open(&path).and_then(read).io_context("read", &path)?;
        }
        let old = as_text(old).map_err(refuse)?;
        let new = with_block(&old, text).map_err(refuse)?;
        if new == old {
            return Ok(());
        }
        replace(&path, &new).io_context("write", &path)?;
        if fs::read(&path).is_ok_and(|saved| saved == new.as_bytes()) {
            return Ok(());
        }
        let restored = if existed { replace(&path, &old) } else { fs::remove_file(&path) };
        restored.io_context("restore", &path)?;
        Err(refuse("what was written did not read back, so it was undone"))
    }
}

fn as_text(bytes: Vec<u8>) -> Result<String, &'static str> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err("it is larger than 16 MiB");
    }
    // English in UTF-16 without a byte-order mark is valid UTF-8, in which every other byte is zero.
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or("it is not UTF-8; save it in that encoding")
}

/// `file` with `text` as its block, in the file's own line endings.
fn with_block(file: &str, text: &str) -> Result<String, &'static str> {
    let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
    // A marker inside the text would be taken for the block's own at the next write.
    let text = text.replace("<!-- rutter:", "<!- - rutter:");
    let text = text.trim_end();
    let mut block = String::new();
    if !text.is_empty() {
        for line in [BEGIN].into_iter().chain(text.lines()).chain([END]) {
            block.push_str(line);
            block.push_str(newline);
        }
    }
    let offsets = |marker| file.match_indices(marker).map(|(at, _)| at).collect::<Vec<_>>();
    match (offsets(BEGIN).as_slice(), offsets(END).as_slice()) {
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
    // The file is the user's, so a new one gets the permissions that their umask gives any other.
    if !path.exists() {
        File::create_new(path)?;
    }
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
