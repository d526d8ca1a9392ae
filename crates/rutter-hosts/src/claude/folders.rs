//! The folders in which Claude Code keeps a project's transcripts and memory.

use std::path::{Path, PathBuf};

use rutter_store::{Project, real_path};
use serde_json::Value;

use super::Claude;
use crate::settings::read_or_default;
use crate::{Host, User};

/// A longer slug is cut here, and gets a hash of the whole path.
const MAX_SLUG_LEN: usize = 200;

const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

/// The name of the folder for the sessions that start in `dir`.
fn slug(dir: &Path) -> String {
    let path = dir.to_string_lossy();
    let dashed = dashed(&path);
    if dashed.len() <= MAX_SLUG_LEN {
        return dashed;
    }
    let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    let hash = path.encode_utf16().fold(0, step).unsigned_abs();
    format!("{}-{}", &dashed[..MAX_SLUG_LEN], base_36(hash))
}

/// `text` with a dash for all but ASCII letters and digits. JavaScript counts in UTF-16, so an
/// emoji becomes two dashes.
fn dashed(text: &str) -> String {
    let kept = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    text.encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect()
}

fn base_36(number: u32) -> String {
    let rests = std::iter::successors(Some(number), |rest| Some(rest / 36).filter(|it| *it > 0));
    let digits: Vec<_> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    digits.into_iter().rev().collect()
}

/// Whether the folder called `name` may be for `root` or a folder below it. A slug does not tell
/// `root/2` from `root-2`.
pub(super) fn may_be_within(name: &str, root: &Path) -> bool {
    let name = dashed(name);
    let root = dashed(&root.to_string_lossy());
    let rest = name.strip_prefix(&root[..root.len().min(MAX_SLUG_LEN)]);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// The folder of Claude Code's own memory of `project`, which all its work trees share.
pub fn memory_folder(user: &User<'_>, project: &Project) -> PathBuf {
    if let Some(moved) = moved_memory_folder(user, project) {
        return moved;
    }
    let root = project.main_root().unwrap_or(project.root());
    let named = |slug: String| Claude.dir(user).join("projects").join(slug).join("memory");
    let usual = named(slug(root));
    // Early clients replaced only the slashes.
    let early = named(root.to_string_lossy().replace('/', "-"));
    if !usual.is_dir() && early.is_dir() { early } else { usual }
}

/// The folder that the user's own settings name. A file that came with a clone could name any
/// private folder, so it does not count.
fn moved_memory_folder(user: &User<'_>, project: &Project) -> Option<PathBuf> {
    let named_in = |file: &Path| {
        let settings = read_or_default::<Value>(file);
        let written = settings["autoMemoryDirectory"].as_str()?;
        let folder = written.strip_prefix("~/").map_or(written.into(), |rest| user.home.join(rest));
        // With the home folder, every document that the user has would be a memory.
        (folder.is_absolute() && !user.home.starts_with(&folder)).then_some(folder)
    };
    let local = project.root().join(LOCAL_SETTINGS);
    let is_own = |_: &PathBuf| {
        let has_no_link = real_path(&local).is_ok_and(|real| real == local);
        let is_in_submodule = project.root().join(".claude/.git").exists();
        project.is_in_git() && has_no_link && !is_in_submodule && !project.tracks(LOCAL_SETTINGS)
    };
    named_in(&local).filter(is_own).or_else(|| named_in(&Claude.dir(user).join("settings.json")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_the_one_that_the_client_makes() {
        assert_eq!(slug(Path::new("/a b/😀é.c")), "-a-b-----c");
        let long = format!("/tmp/i-exp/😀é{}/{}", "a".repeat(120), "b".repeat(100));
        let expected = format!("-tmp-i-exp----{}-{}-8icpdy", "a".repeat(120), "b".repeat(65));
        assert_eq!(slug(Path::new(&long)), expected);
        assert!(may_be_within(&expected, Path::new(&long)));
    }
}
