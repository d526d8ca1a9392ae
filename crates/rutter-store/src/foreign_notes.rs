//! Reading the git notes of other programs.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::notes::{ObjectId, read_blobs};
use crate::project::Project;

/// A git note that any program may have written.
#[derive(Debug)]
pub struct Note {
    /// The id of the object that the note is attached to. The repository may not have that object.
    pub object: String,
    /// The text of the note, or `None` if it is missing or is not UTF-8.
    pub text: Option<String>,
}

impl Project {
    /// The refs under any of `prefixes`.
    pub fn note_refs(&self, prefixes: &[&str]) -> Result<Vec<String>> {
        let Some(git) = self.git() else { return Ok(Vec::new()) };
        let listed = git.text(&[&["for-each-ref", "--format=%(refname)"], prefixes].concat())?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// The notes under the ref `name`.
    pub fn notes(&self, name: &str) -> Result<Vec<Note>> {
        let Some(git) = self.git().map(|git| git.attended()) else { return Ok(Vec::new()) };
        let listed = git.text(&["notes", "--ref", name, "list"])?;
        // Each line has the id of a note's blob and the id of the object that it is attached to.
        let parse_line = |line: &str| {
            let (blob, object) = line.split_once(' ')?;
            Some((ObjectId::parse(blob)?, object.to_owned()))
        };
        let entries: Vec<_> = listed.lines().filter_map(parse_line).collect();
        let blobs = entries.iter().map(|(blob, _)| blob.clone()).collect();
        let texts: BTreeMap<_, _> = read_blobs(&git, &blobs)?.into_iter().collect();
        let to_note = |(blob, object)| Note { object, text: texts.get(&blob).cloned().flatten() };
        Ok(entries.into_iter().map(to_note).collect())
    }
}
