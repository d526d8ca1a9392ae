//! Telling a command's own errors from the rest of its output.

use super::blame;
use crate::heading::before_own_output;
use crate::pack::LineRole;
use crate::shell::{Role, Script};
use crate::text;

/// How many lines at each end of the output are read.
const EDGE_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 240;
/// How much of a line is read before its colour codes are stripped.
const MAX_RAW_LINE_BYTES: usize = 4 * MAX_LINE_BYTES;

/// Returns the first and last lines that have words in them, as a terminal would show them.
/// Anything from the start of Rutter's own output on is ignored.
pub(super) fn edge_lines(output: &str) -> Vec<String> {
    let output = before_own_output(output);
    let mut lines = output.lines().filter(|line| line.contains(char::is_alphabetic));
    let mut edges: Vec<_> = lines.by_ref().take(EDGE_LINES).collect();
    let last: Vec<_> = lines.rev().take(EDGE_LINES).collect();
    edges.extend(last.into_iter().rev());
    let shown = |line: &str| {
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        let plain = anstream::adapter::strip_str(text::head(line, MAX_RAW_LINE_BYTES)).to_string();
        text::clip(&text::one_line(&plain), MAX_LINE_BYTES).into_owned()
    };
    edges.into_iter().map(shown).collect()
}

/// `line` as patterns see it: in lower case, and without the system folder of the program that speaks.
pub(super) fn comparable(line: &str) -> String {
    let folders = ["/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"];
    folders.iter().find_map(|folder| line.strip_prefix(folder)).unwrap_or(line).to_lowercase()
}

pub(super) fn is_usage(line: &str) -> bool {
    text::head(line, "usage:".len()).eq_ignore_ascii_case("usage:")
}

/// Whether `line` can only be about this very command line: the shell complains about one of its
/// words, one of its programs speaks under its own name, or one of its arguments is refused.
pub(super) fn is_own_error(line: &str, script: &Script) -> bool {
    if is_from_shell(line) {
        let subjects = line.split(": ").skip(1).filter(|part| !part.starts_with("line "));
        let is_in_script = |part: &str| {
            let subject = part.strip_suffix(" not found").unwrap_or(part);
            !subject.contains(' ') && script.source.contains(subject.trim_end_matches(':'))
        };
        return subjects.into_iter().any(is_in_script) || script.only_filters_work();
    }
    let is_signed = line.contains(": ")
        && script.all_commands().any(|command| command.name() == reporting_program(line));
    let refuses_argument = || {
        is_error_report(line)
            && script.commands.iter().any(|command| {
                let quoted = blame::quoted_arguments(command, line);
                // What a search prints has the search's own words in it.
                quoted.iter().any(|word| word.starts_with('-') || command.role() == Role::Work)
            })
    };
    is_signed || refuses_argument()
}

/// The program that a line such as `grep: bad option` names as its source.
pub(super) fn reporting_program(line: &str) -> &str {
    text::file_name(line.split(':').next().unwrap_or(line).trim_end())
}

pub(super) fn is_from_shell(line: &str) -> bool {
    matches!(reporting_program(line), "bash" | "zsh" | "sh" | "dash" | "(eval)")
}

/// Whether a line has the form in which tools report that they failed.
pub(super) fn is_error_report(line: &str) -> bool {
    let first_word = line.split([' ', ':']).next().unwrap_or_default();
    // Packs ignore letter case, and without it these would match ordinary prose.
    first_word.ends_with("Error")
        || first_word.ends_with("Exception")
        || [" ERROR ", "FAILED"].iter().any(|mark| line.contains(mark))
        || LineRole::Report.fits(&line.to_lowercase())
        || is_failure_summary(line)
}

/// Whether a line is a summary that counts failures, such as `Tests: 1 failed, 3 passed`.
pub(super) fn is_failure_summary(line: &str) -> bool {
    const BAD: &str = "error errors failed failing failure failures";
    const OTHER: &str = "assertions deselected example examples files found in passed passing \
        pending problem problems runs skipped skips suites test tests total warning warnings";
    let lower = line.to_lowercase();
    let words = lower.split([' ', ',', ':', '(', ')']).map(|word| word.trim_end_matches('.'));
    let words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).collect();
    let belongs = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            || text::listed(BAD, word)
            || text::listed(OTHER, word)
    };
    // In `Failures: 0, Errors: 0` the numbers follow their words.
    let counts_failures = |[count, what]: &[&str; 2]| {
        count.parse::<u32>().is_ok_and(|number| number > 0)
            && text::listed(BAD, what)
            && !lower.contains(&format!("{what}:"))
    };
    words.array_windows().any(counts_failures) && words.iter().all(|word| belongs(word))
}
