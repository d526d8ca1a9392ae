//! Paths as text, in the forms of Unix and of Windows.
//!
//! Rutter stores every path with slashes. A memory can come from another system, so these functions
//! know both forms on every system.

use std::path::{MAIN_SEPARATOR, Path};

/// `path` with slashes between its folders.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The letter of the drive that `path` starts at, and the rest from its first separator on.
pub fn split_drive(path: &str) -> Option<(char, &str)> {
    let letter = path.chars().next().filter(char::is_ascii_alphabetic)?;
    let rest = path[1..].strip_prefix(':')?;
    rest.starts_with(['/', '\\']).then_some((letter, rest))
}

/// Whether `path` starts at the top of a file system or of a drive.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.starts_with(r"\\") || split_drive(path).is_some()
}

/// Whether `path`, in a command, starts from the folder that the command runs in.
pub(crate) fn is_from_cwd(path: &str) -> bool {
    !is_absolute(path) && !path.starts_with(['~', '$'])
}

/// The ways in which programs write the absolute `path`. Windows has several, among them Git Bash's.
pub fn spellings(path: &str) -> Vec<String> {
    let Some((letter, rest)) = split_drive(path) else { return vec![path.to_owned()] };
    let slashed = rest.replace('\\', "/");
    let rests = [rest.replace('/', r"\"), slashed.replace('/', r"\\"), slashed.clone()];
    let lower = letter.to_ascii_lowercase();
    let with_drive = |letter| rests.clone().map(|rest| format!("{letter}:{rest}"));
    let on_drives = [letter.to_ascii_uppercase(), lower].into_iter().flat_map(with_drive);
    on_drives.chain([format!("/{lower}{slashed}")]).collect()
}

/// The path that Git Bash means by `path`, if that is like `/c/work`.
pub(crate) fn from_git_bash(path: &str) -> Option<String> {
    let (drive, rest) = path.strip_prefix('/')?.split_once('/')?;
    let path = format!("{drive}:/{rest}");
    split_drive(&path).is_some().then_some(path)
}

/// `word` of a command with slashes and without quotes, if it is a path with backslashes. A POSIX
/// shell would take those for escapes, but nobody escapes a letter in the middle of a word.
pub(crate) fn from_windows_word(word: &str) -> Option<String> {
    if !word.contains('\\') {
        return None;
    }
    let unquoted = ['"', '\''].iter().find_map(|&it| word.strip_prefix(it)?.strip_suffix(it));
    let path = unquoted.unwrap_or(word);
    let has_plain_start = split_drive(path).is_some_and(|(_, rest)| rest.starts_with('\\'))
        || [r".\", r"..\", r"~\"].iter().any(|start| path.starts_with(start));
    let is_in_name = |letter: char| letter.is_alphanumeric() || r"\._-*$:=".contains(letter);
    let has_folders = path.chars().all(is_in_name)
        && !path.starts_with('\\')
        && path.split('\\').skip(1).any(|name| name.starts_with(char::is_alphanumeric));
    // In quotes, a word like `a\nb` is far more often a format or a pattern.
    let is_path =
        has_plain_start && !path.contains(['"', '\'']) || has_folders && unquoted.is_none();
    is_path.then(|| path.replace('\\', "/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backslashes_separate_folders_only_where_they_cannot_be_escapes() {
        for (word, path) in [
            (r".\build.ps1", "./build.ps1"),
            (r"..\.venv\Scripts\python", "../.venv/Scripts/python"),
            (r"src\main.rs", "src/main.rs"),
            (r"'C:\Program Files\a.exe'", "C:/Program Files/a.exe"),
            (r"--out=dist\web", "--out=dist/web"),
        ] {
            assert_eq!(from_windows_word(word).as_deref(), Some(path));
        }
        for word in [r"\rm", r"\;", r"my\ file", r"a\.b", r"'a\nb'", r"s/a/\1/", "a/b"] {
            assert_eq!(from_windows_word(word), None, "{word}");
        }
    }

    #[test]
    fn a_path_on_a_drive_is_absolute_and_has_many_spellings() {
        for spelling in [r"C:\a\b", r"c:\a\b", r"C:\\a\\b", "C:/a/b", "/c/a/b"] {
            assert!(is_absolute(spelling) && spellings(r"C:\a\b").contains(&spelling.to_owned()));
        }
        assert!(!is_absolute("a:b") && !is_absolute("db/a.sql"));
        assert_eq!(spellings("/a/b"), ["/a/b"]);
        assert_eq!(from_git_bash("/c/a/b").as_deref(), Some("c:/a/b"));
        assert_eq!(from_git_bash("/etc/hosts"), None);
    }

    #[test]
    fn a_home_folder_of_windows_is_removed_in_each_spelling() {
        let text = r"D:\me\a d:/me/b /d/me/c C:/Users/ada/d /c/Users/ada/e";
        assert_eq!(crate::text::without_homes(text, r"D:\me"), r"~\a ~/b ~/c ~/d ~/e");
    }

    #[test]
    fn a_private_path_is_masked_with_backslashes_too() {
        let globs = &["customers/".to_owned()];
        let private =
            crate::session::PrivatePaths { globs, root: "/p".as_ref(), home: "/h".as_ref() };
        for text in [r"see customers\acme.csv now", r"see .\customers/a\acme.csv now"] {
            let masked = private.masked(text);
            assert!(
                masked.starts_with("see ") && masked.ends_with(" now") && !masked.contains("acme")
            );
        }
    }
}
