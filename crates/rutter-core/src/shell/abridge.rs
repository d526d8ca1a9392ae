//! Leaving out the parts of a command line that are data: heredocs, files' text and long strings.
//!
//! They teach nothing about how to run a program, and they are where most secrets are. This reads
//! the text itself and not a syntax tree, because a heredoc can lie inside the quotes of
//! `ssh host "…"`, and can be far longer than what is parsed.

use super::programs;
use crate::{Digest, text};

/// A quoted string that is longer than this is data. A shorter one may be a query or a filter, and
/// changing that can be a fix.
const MAX_STRING_BYTES: usize = 1024;

/// A longer line that `echo` writes is the text of a file, and not a setting.
const MAX_LINE_BYTES: usize = 256;

/// How much of such a string is kept, to show what it was.
const KEPT_BYTES: usize = 120;

/// Enough of a digest to tell two omitted texts apart, and too little to confirm a guess at one.
const DIGEST_DIGITS: usize = 4;

/// The calls by which an inline script writes a file.
const WRITING_CALLS: [&str; 3] = [".write(", ".write_text(", "writeFileSync("];

/// Ends the note on an omitted script that had one of the [`WRITING_CALLS`].
const WRITES: &str = " writes]";

/// `line` with a short note in place of each piece of data.
pub fn abridged(line: &str) -> String {
    without_long_strings(&without_heredocs(line))
}

/// Whether `line`, which may be [`abridged`], holds a script that writes a file.
pub(crate) fn has_writing_script(line: &str) -> bool {
    line.contains(WRITES) || WRITING_CALLS.iter().any(|call| line.contains(call))
}

fn note_on(omitted: &str) -> String {
    let digest = Digest::of(omitted);
    let end = if has_writing_script(omitted) { WRITES } else { "]" };
    format!("[omitted {}{end}", &digest.as_str()[..DIGEST_DIGITS])
}

fn without_heredocs(mut rest: &str) -> String {
    let mut kept = String::new();
    while let Some(line) = rest.split_inclusive('\n').next() {
        kept.push_str(line);
        rest = &rest[line.len()..];
        for delimiter in delimiters(line) {
            let lines = rest.split_inclusive('\n');
            let body_len = lines.take_while(|line| !ends(line, delimiter)).map(str::len).sum();
            let (body, after) = rest.split_at(body_len);
            if !body.is_empty() {
                kept.push_str(&note_on(body));
                kept.push('\n');
            }
            let last_line = after.split_inclusive('\n').next().unwrap_or_default();
            // The closing line can go on with the command, and open the next heredoc.
            let closing_len = last_line.find(delimiter).map_or(0, |at| at + delimiter.len());
            let is_alone = last_line[closing_len..].trim().is_empty();
            let closing_len = if is_alone { last_line.len() } else { closing_len };
            kept.push_str(&after[..closing_len]);
            rest = &after[closing_len..];
        }
    }
    kept
}

/// The delimiters of the heredocs that `line` opens.
fn delimiters(line: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    line.match_indices("<<").filter_map(move |(at, _)| {
        let operand = line[at + "<<".len()..].trim_start_matches('-');
        let quoted = operand.trim_start();
        let name = quoted.trim_start_matches(['\\', '\'', '"']);
        let delimiter = &name[..name.find(|c| !is_in_name(c)).unwrap_or(name.len())];
        // In `1 << bits` this is a shift, and in `<<<<<<< HEAD` the mark of a conflict.
        let is_shift = quoted.len() < operand.len()
            && name.len() == quoted.len()
            && delimiter.contains(|c: char| c.is_ascii_lowercase());
        let is_heredoc = delimiter.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && !line[..at].ends_with('<')
            && !is_shift;
        is_heredoc.then_some(delimiter)
    })
}

/// Whether `line` closes a heredoc. Quotes or a bracket may follow if the heredoc was inside them.
fn ends(line: &str, delimiter: &str) -> bool {
    let after = line.trim().strip_prefix(delimiter);
    after.is_some_and(|after| after.is_empty() || after.starts_with(['"', '\'', ')']))
}

fn without_long_strings(line: &str) -> String {
    let mut kept = String::new();
    let mut copied_to = 0;
    let mut command_start = 0;
    let mut at = 0;
    while let Some(&byte) = line.as_bytes().get(at) {
        at += 1;
        match byte {
            b'\\' => at += 1,
            b'\n' | b';' | b'&' | b'|' | b'(' => command_start = at,
            // An apostrophe in a comment opens no string.
            b'#' if line[command_start..at - 1].trim().is_empty() => {
                at += line[at..].find('\n').unwrap_or(line.len() - at);
            }
            b'\'' | b'"' => {
                let end = at + string_len(&line.as_bytes()[at..], byte);
                kept.push_str(&line[copied_to..at]);
                kept.push_str(&string(&line[command_start..at - 1], &line[at..end], &line[end..]));
                copied_to = end;
                at = end + 1;
            }
            _ => {}
        }
    }
    kept + &line[copied_to..]
}

/// The length of `text` up to the closing `quote`, or all of it if there is none.
fn string_len(text: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while text.get(at).is_some_and(|&byte| byte != quote) {
        at += if text[at] == b'\\' && quote == b'"' { 2 } else { 1 };
    }
    at.min(text.len())
}

/// What is kept of the quoted `content`, which follows `command` and comes before `after`.
fn string(command: &str, content: &str, after: &str) -> String {
    let command = text::head(command, MAX_LINE_BYTES);
    let has_program = |is_it: fn(&str) -> bool| command.split(' ').map(text::file_name).any(is_it);
    let is_script = has_program(|name| name == "ssh")
        || has_program(programs::is_shell) && command.trim_end().ends_with('c');
    if is_script {
        return without_long_strings(content);
    }

    let is_long = content.len() > MAX_LINE_BYTES;
    let has_lines = content.trim_end_matches("\\n").contains("\\n") || content.contains('\n');
    if (is_long || has_lines) && has_program(|name| matches!(name, "echo" | "printf")) {
        let after = text::head(after, MAX_LINE_BYTES);
        let rest_of_command = after.split(['\n', ';', '&']).next().unwrap_or_default();
        if command.contains('>') || rest_of_command.contains(['>', '|']) {
            return note_on(content);
        }
    }
    if content.len() <= MAX_STRING_BYTES || is_variable(command) {
        return content.to_owned();
    }
    // The cut is made between words, since half of a secret is not recognised, and before anything
    // that would leave a substitution or an escape open.
    let start = text::head(content.trim_start(), KEPT_BYTES);
    let start = start.split(['\n', '`', '$', '\\']).next().unwrap_or_default();
    let is_whole_line = content.trim_start()[start.len()..].starts_with('\n');
    let start = if is_whole_line { start } else { start.rsplit_once(' ').map_or("", |it| it.0) };
    format!("{start} {}", note_on(content)).trim_start().to_owned()
}

/// Whether `command` ends with `NAME=` for a variable of flags or paths, whose whole value may be a fix.
fn is_variable(command: &str) -> bool {
    ["FLAGS=", "OPTIONS=", "OPTS=", "PATH="].iter().any(|ending| command.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `line` abridged, with `§` for each note.
    fn shown(line: &str) -> String {
        let abridged = abridged(line);
        let mut parts = abridged.split("[omitted ");
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |shown, part| shown + "§" + part.split_once(']').unwrap().1)
    }

    #[test]
    fn data_is_left_out_and_the_commands_around_it_stay() {
        let long = "word ".repeat(300);
        for (line, expected) in [
            ("cat > a <<'EOF'\nit's\nEOF is near\nEOF\nmake", "cat > a <<'EOF'\n§\nEOF\nmake"),
            ("cat <<-end >a\n\tx\n\tend", "cat <<-end >a\n§\n\tend"),
            ("diff <<A 3<<B\nx\nA\ny\nB\nls", "diff <<A 3<<B\n§\nA\n§\nB\nls"),
            ("ssh h \"cat > a << EOF\nx\nEOF\" && ls", "ssh h \"cat > a << EOF\n§\nEOF\" && ls"),
            ("git commit -m \"$(cat <<E\nx\nE\n)\"", "git commit -m \"$(cat <<E\n§\nE\n)\""),
            ("cat > a <<EOF\nnever closed", "cat > a <<EOF\n§\n"),
            ("printf 'a\\nb\\n' > a; ls", "printf '§' > a; ls"),
            ("# it's\necho \"a\nb\" | tee a", "# it's\necho \"§\" | tee a"),
            ("sh -c \"echo 'a\nb' > a\"", "sh -c \"echo '§' > a\""),
            (&format!("gh pr create -b 'Fix it\n{long}' -d"), "gh pr create -b 'Fix it §' -d"),
            (&format!("curl -d \"{}\" h", "é".repeat(600)), "curl -d \"§\" h"),
        ] {
            assert_eq!(shown(line), expected);
        }
    }

    #[test]
    fn what_may_be_a_fix_stays() {
        for line in [
            "echo 'legacy-peer-deps=true' >> .npmrc",
            "python -c 'print(1 << bits)'\nmake",
            "grep '<<<<<<< HEAD' a <<< text\nmake",
            &format!("RUSTFLAGS='{}' cargo build", "-C opt ".repeat(200)),
            &format!("bash -lc '{}'", "make all; ".repeat(200)),
            "echo é\\é \"\\",
        ] {
            assert_eq!(abridged(line), line);
        }
    }

    #[test]
    fn a_note_tells_scripts_apart_and_shows_whether_they_write() {
        let [reads, writes] = ["f.read()", "f.write(x)"]
            .map(|script| abridged(&format!("python - <<EOF\n{script}\nEOF")));
        assert!(!has_writing_script(&reads) && has_writing_script(&writes));
        assert_ne!(reads, abridged("python - <<EOF\ng.read()\nEOF"));
    }
}
