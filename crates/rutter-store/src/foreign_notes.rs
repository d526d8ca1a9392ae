//! Reading the git notes of other programs.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::notes::{ObjectId, texts};
use crate::project::Project;

/// A note of any program.
#[derive(Debug)]
pub struct Note {
    /// What it is about, which the repository need not have.
    pub object: String,
    /// What it says, if that is UTF-8.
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
        let pair = |line: &str| {
            line.split_once(' ').and_then(|(blob, object)| {
                Some((ObjectId::try_from(blob.to_owned()).ok()?, object.to_owned()))
            })
        };
        let pairs: Vec<_> = listed.lines().filter_map(pair).collect();
        let texts: BTreeMap<_, _> =
            texts(&git, &pairs.iter().map(|(blob, _)| blob.clone()).collect())?
                .into_iter()
                .collect();
        Ok(pairs
            .into_iter()
            .map(|(blob, object)| Note { object, text: texts.get(&blob).cloned().flatten() })
            .collect())
    }
}
