//! Reading an instruction file together with the files that it imports.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use rutter_core::instructions::InstructionFile;
use rutter_core::text;
use rutter_store::real_path;

use super::find::has_extension;
use crate::markdown;

/// A larger file is not read. Hooks read these files, and no host would take that much.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The hosts follow no longer chain of imports.
const MAX_IMPORT_DEPTH: usize = 4;

/// The most files that one file brings in.
const MAX_IMPORTS: usize = 100;

/// Other files, such as `@package.json`, are imported as data and hold no instructions.
const PROSE_EXTENSIONS: [&str; 4] = ["markdown", "md", "mdc", "txt"];

/// Decides by its real path whether a file may be read.
type Allows<'a> = &'a dyn Fn(&Path) -> bool;

/// The first `max_bytes` of the file at `path`, and then each file that it imports, directly or not.
/// Each comes once, under its real path, or else with the reason why it cannot be read.
pub(super) fn with_imports(
    path: &Path,
    max_bytes: usize,
    home: Option<&Path>,
    allows_file: Allows<'_>,
    allows_import: Allows<'_>,
) -> Vec<(PathBuf, Result<InstructionFile, String>)> {
    let real = match real_path(path) {
        Ok(real) if allows_file(&real) => real,
        Ok(_) => return vec![(path.to_owned(), Err("it links out of the project".into()))],
        Err(error) => return vec![(path.to_owned(), Err(format!("it cannot be read: {error}")))],
    };
    let mut files = Vec::new();
    let mut seen = HashSet::from([real.clone()]);
    let mut pending = VecDeque::from([(real, 0)]);
    while let Some((path, depth)) = pending.pop_front() {
        let file = read(&path, max_bytes);
        let folder = path.parent().unwrap_or(&path);
        let imports = file.iter().filter(|_| depth < MAX_IMPORT_DEPTH).flat_map(|it| it.imports());
        let imports = imports.filter_map(|import| match import.strip_prefix("~/") {
            Some(from_home) => Some(home?.join(from_home)),
            None => Some(folder.join(import)),
        });
        let imports = imports.filter(|import| has_extension(import, &PROSE_EXTENSIONS));
        for import in imports.filter_map(|import| real_path(&import).ok()) {
            if seen.len() <= MAX_IMPORTS && allows_import(&import) && seen.insert(import.clone()) {
                pending.push_back((import, depth + 1));
            }
        }
        files.push((path, file));
    }
    files
}

fn read(path: &Path, max_bytes: usize) -> Result<InstructionFile, String> {
    let whole = markdown::read_text(path, MAX_FILE_BYTES)?;
    // English in UTF-16 without a byte-order mark is valid UTF-8, in which every other byte is zero.
    if whole.contains('\0') {
        return Err("it is not UTF-8".into());
    }
    let mut start = text::head(&whole, max_bytes);
    if start.len() < whole.len() {
        start = start.rsplit_once('\n').map_or("", |(whole_lines, _)| whole_lines);
    }
    Ok(InstructionFile::parse(start))
}
