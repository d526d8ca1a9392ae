//! Reading git objects, of which some may be missing or damaged.

use std::collections::{BTreeSet, VecDeque};

use super::ObjectId;
use crate::error::{Error, Result};
use crate::git::Git;

/// An object that git could read.
#[derive(Debug)]
pub(super) struct Object {
    pub(super) id: ObjectId,
    pub(super) kind: Kind,
    pub(super) content: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Commit,
    Tree,
    Other,
}

/// Those of `blobs` that the repository can give, each with its text if it is UTF-8.
pub(crate) fn read_blobs(
    git: &Git,
    blobs: &BTreeSet<ObjectId>,
) -> Result<Vec<(ObjectId, Option<String>)>> {
    let with_text = |object: Object| (object.id, String::from_utf8(object.content).ok());
    Ok(read_objects(git, blobs)?.into_iter().map(with_text).collect())
}

/// Those of `ids` that the repository can give.
pub(super) fn read_objects(git: &Git, ids: &BTreeSet<ObjectId>) -> Result<Vec<Object>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    match git.run(&["cat-file", "--batch", "--buffer"], &request(ids)) {
        Ok(output) => Ok(answers(&output).flatten().collect()),
        Err(Error::Git { .. }) => read_around_damage(git, ids),
        Err(error) => Err(error),
    }
}

/// Git stops at the first damaged object, so it is started again after each.
fn read_around_damage(git: &Git, ids: &BTreeSet<ObjectId>) -> Result<Vec<Object>> {
    // This fails if the fault is with the repository as a whole.
    git.run(&["cat-file", "--batch"], &[])?;
    let mut pending: VecDeque<_> = ids.iter().collect();
    let mut objects = Vec::new();
    while !pending.is_empty() {
        let input = request(pending.iter().copied());
        for answer in answers(&git.run_until_failure(&["cat-file", "--batch"], &input)?) {
            objects.extend(answer);
            pending.pop_front();
        }
        pending.pop_front();
    }
    Ok(objects)
}

fn request<'a>(ids: impl IntoIterator<Item = &'a ObjectId>) -> Vec<u8> {
    ids.into_iter().flat_map(|id| [id.as_str(), "\n"]).collect::<String>().into_bytes()
}

/// The complete answers in the output of `git cat-file --batch`. A missing object gives `None`.
fn answers(mut output: &[u8]) -> impl Iterator<Item = Option<Object>> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', output)?;
        let header = str::from_utf8(&output[..end]).ok()?;
        output = &output[end + 1..];
        // The header is "<id> <type> <size>", or "<id> missing" with no content after it.
        let mut fields = header.split(' ');
        let id = ObjectId::parse(fields.next()?)?;
        let kind = match fields.next()? {
            "commit" => Kind::Commit,
            "tree" => Kind::Tree,
            _ => Kind::Other,
        };
        let Some(size) = fields.next() else { return Some(None) };
        let (content, rest) = output.split_at_checked(size.parse().ok()?)?;
        // Git writes the final newline only once it has found the content sound.
        output = rest.strip_prefix(b"\n")?;
        Some(Some(Object { id, kind, content: content.to_vec() }))
    })
}
