//! The files and folders of the project that a quote names.

const MAX_PATHS: usize = 8;

/// A word with one slash may be a branch or a pair such as "and/or", so it has to exist.
pub(super) fn named_in(words: &str, exists: &dyn Fn(&str) -> bool) -> Vec<String> {
    let is_in_path = |c: char| c.is_ascii_alphanumeric() || "/._-*:~$".contains(c);
    let mut paths: Vec<String> = Vec::new();
    for word in words
        .split(|c: char| !is_in_path(c) && (c.is_ascii() || !c.is_alphabetic() || c > '\u{3000}'))
    {
        let path = word.trim_end_matches(['.', ':']).trim_start_matches("./");
        let is_inside = !path.starts_with(['/', '-'])
            && !path.contains([':', '~', '$'])
            && !path.contains("..");
        let could_be_path = path.contains(['/', '.']) && path.contains(char::is_alphabetic);
        if is_inside
            && could_be_path
            && (is_plainly_path(path) || exists(path))
            && !paths.iter().any(|it| it == path)
        {
            paths.push(path.to_owned());
        }
        if paths.len() == MAX_PATHS {
            break;
        }
    }
    paths
}

fn is_plainly_path(word: &str) -> bool {
    let Some((first, rest)) = word.split_once('/') else { return word.starts_with("*.") };
    let is_site = first.trim_start_matches('.').contains('.');
    let has_extension =
        rest.rsplit_once('.').is_some_and(|(_, it)| it.starts_with(char::is_alphabetic));
    !is_site && (rest.is_empty() || rest.contains(['/', '*']) || has_extension)
}
