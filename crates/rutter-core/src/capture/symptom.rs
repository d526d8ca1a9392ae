//! Known error phrases of shells, operating systems and common tools, and the cause of each.

use serde::{Deserialize, Serialize};

/// What kind of thing went wrong. More specific causes come first, and code relies on this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The shell refused the line.
    Shell,
    /// A program is not on this machine, or not on the path.
    NotInstalled,
    /// A program refused its arguments.
    Usage,
    /// The command was run in the wrong folder.
    Place,
    /// The machine or the checkout lacks something, such as a variable, a package, a service or a
    /// permission.
    Setup,
    /// A formatter's check found files to format.
    Format,
    /// The code being written does not compile or does not pass.
    Code,
    /// A timeout, a rate limit or the network.
    Transient,
    /// A file, a revision or a page is not where it was looked for.
    Missing,
    /// An error of no known kind.
    Other,
    /// A non-zero exit with no output.
    Silent,
}

impl Cause {
    /// Whether the command was refused before it did any work, so that editing source cannot fix
    /// it.
    pub(super) fn is_refusal(self) -> bool {
        matches!(self, Self::Shell | Self::NotInstalled | Self::Usage)
    }
}

/// The phrases that show each cause, in lower case and separated by `|`. A `*` matches any text
/// within the line.
const SYMPTOMS: &[(Cause, &str)] = &[
    (
        Cause::Shell,
        "no matches found:|parse error near|syntax error near unexpected token|bad substitution|\
         unexpected eof while looking for|: unmatched '|: unmatched \"|event not found|bad pattern:|\
         unknown file attribute|read-only variable|readonly variable|: bad math expression|\
         bad interpreter|argument list too long|: ambiguous redirect|sh: *: syntax error|\
         is not a valid statement separator|parsererror|missing the terminator|\
         a positional parameter cannot be found|a parameter cannot be found|$'\\r'",
    ),
    (
        Cause::NotInstalled,
        "command not found|sh: *: not found|is not recognized as|no such command|\
         executable file not found|executable not found|not found in path|not found in $path|not found on path|\
         env: *: no such file|failed to spawn|spawn * enoent|could not determine executable|\
         is not installed|no version is set for|is not a git command",
    ),
    (
        Cause::Usage,
        "unknown flag|unknown shorthand flag|unknown option|unknown switch|unknown argument|\
         unknown command|unknown subcommand|unknown json field|unknown primary|unknown predicate|\
         unknown lifecycle phase|unknown linter|unrecognized option|unrecognised option|\
         unrecognized argument|unrecognized subcommand|unrecognized command|unrecognized flag|\
         illegal option|invalid option|invalid flag|invalid choice|invalid command|bad option|\
         invalid value * for|invalid argument * for|no such option|unsupported option|\
         unexpected argument|unexpected option|unexpected extra argument|too many arguments|\
         flag provided but not defined|flag needs an argument|requires an argument|\
         accepts *arg(s)|requires *arg(s)|required flag|arguments are required|\
         required arguments were not provided|missing required|missing operand|extra operand|\
         cannot be used with|cannot be used together|mutually exclusive|cannot write multiple|failed to parse * expression|cannot specify|\
         only one of|must be provided|must be specified|specification * is ambiguous|name is ambiguous|needed a single revision|\
         missing script|script not found|command * not found|no task * found|task * not found|\
         no rule to make target|does not contain recipe|don't know how to build task|\
         no * targets found|no * target named|did not match any packages|\
         unix shell quoting issues|jq: error: syntax error|jq: error: * is not defined|\
         regex parse error|unterminated `s'|unterminated substitute|bad flag in substitute|\
         extra characters at the end of|invalid back reference|repetition-operator operand|\
         parentheses not balanced|awk: syntax error|illegal time format|unknown --|\
         is not allowed in a regex|is no longer supported|has been removed|has been renamed|\
         unsupported url type|specify which project",
    ),
    (
        Cause::Place,
        "cd: *no such file|cd:*: no such file|cd: can't cd|cannot find main module|\
         does not contain main module|go.mod file not found|could not find `cargo.toml`|\
         not a git repository|no makefile found|could not read package.json|enoent*package.json|\
         couldn't find a package.json|no package.json|no pom in this directory|\
         does not contain a gradle build|could not locate gemfile|could not find a mix.project|\
         no `pyproject.toml` found|could not find a pyproject.toml|no configuration file provided|\
         specify a project or solution file|no pubspec.yaml|does not appear to contain cmakelists",
    ),
    (
        Cause::Setup,
        "is not set|not set.|must be set|is unset|unbound variable|parameter not set|\
         parameter null or not set|environment variable|env var|\
         no module named|cannot find module|cannot find package|could not find gem|\
         cannot load such file|no required module provides|missing go.sum entry|\
         error while loading shared libraries|cannot open shared object|library not loaded|\
         .h: no such file|.h' file not found|linker * not found|pkg-config* not found|pkg-config* not be found|run*pkg-config|pkg-config exited|\
         externally-managed-environment|permission denied|operation not permitted|eacces|eperm|\
         access is denied|read-only file system|are you root|must be run as|dubious ownership|\
         not trusted|untrusted|authentication failed|authentication required|not logged in|\
         bad credentials|401 unauthorized|http 401|http 403|403 forbidden|token * scope|\
         please tell me who you are|failed to sign|host key verification|certificate verify|\
         self-signed certificate|self signed certificate|unable to get local issuer|\
         connection refused|econnrefused|could not connect|cannot connect to|is the * running|\
         address already in use|eaddrinuse|port is already|no space left|out of memory|\
         too many open files|requires go|requires node|requires python|requires rustc|\
         requires ruby|unsupported engine|unsupported class file|incompatible with this module|\
         your ruby version|java_home|eresolve|lockfile|lock file|needs to be updated|\
         updates to * needed|is out of date|out of sync|pending migration|migrations are pending|\
         relation * does not exist|database * does not exist|no such table|did not initialize yet|\
         build constraints exclude|no configuration file|\
         already used by worktree|already checked out at|ignored by one of your .gitignore|\
         has no upstream branch|divergent branches|not a tty|/dev/tty|not a terminal|no tty|\
         terminal is dumb|cannot open display|no display|exec format error|\
         codec can't|running scripts is disabled|did you forget|please run|you need to run|\
         please install|run `*` first|run '*' first|run * first.",
    ),
    (
        Cause::Format,
        "diff in *:|diff in * at line|would reformat|would be reformatted|code style issues|formatter would have|\
         not properly formatted|not formatted|incorrectly sorted|format violations|\
         formatting issues|potentially fixable|fixable with|autocorrectable|auto-correctable|\
         files were modified by this hook|fix whitespace formatting|imports and exports are not sorted",
    ),
    (
        Cause::Code,
        "error[e|error ts|error cs|undefined: |cannot find symbol|unresolved reference|\
         declared and not used|imported and not used|syntaxerror|typeerror|referenceerror|\
         nameerror|attributeerror|indentationerror|valueerror|assertionerror|assertion failed|\
         assertion `|panicked at|panic: |--- fail|(fail)|[build failed]|tests failed|test failed|\
         could not compile|compilation failed|compilation error|expect(received)|\
         segmentation fault|merge conflict|conflict (content)",
    ),
    (
        Cause::Transient,
        "timed out|timeout exceeded|deadline exceeded|etimedout|econnreset|connection reset|\
         rate limit|too many requests|try again|temporarily|temporary failure|http 50|\
         service unavailable|bad gateway|could not resolve host|network is unreachable|\
         error connecting to|in progress|failed to push some refs|(fetch first)|(non-fast-forward)|retrying|falling back|.lock': file exists",
    ),
    (
        Cause::Missing,
        "no such file|not found|does not exist|enoent|cannot find|can't open|cannot open|\
         cannot access|could not find|unknown revision|bad revision|bad object|did not match any|\
         not a directory|is a directory",
    ),
    (Cause::Other, "error|fatal|exception|failed|failure|denied|cannot|can't|unable to|invalid"),
];

/// Phrases by which a runner such as `make` reports that something failed, without saying why.
const RUNNER_SUMMARIES: &str = "exited with|exit status|exit code|task failed|command failed|make: ***|\
    make[*]: ***|elifecycle|a complete log of|for more information|run with *verbose|\
    build failure|build failed|failed with|traceback (most recent|re-run with|rerun with|\
    0 failed|0 errors|no errors|errors: 0|failures: 0";

/// Prefixes of progress, warning and help lines. These are never the error, whatever they contain.
const INFO_PREFIXES: &str = "-|backtrace omitted|checking |compiling |downloaded |downloading |help:|hint:|note:|npm warn|ok |\
    warn |warning|[warning]|(pass)|✓";

/// Phrases that show that a compiler, a runtime or a test is reporting a fault in the code.
const CODE_ERRORS: &str = "typeerror|error ts|error cs";

/// Phrases that point to the environment even when a compiler or a runtime prints them.
const ENVIRONMENT_ERRORS: &str = "no module named|cannot find module|cannot find package|\
    no required module provides|missing go.sum entry|cannot load such file|.h: no such file|\
    .h' file not found|build constraints exclude|requires go|eacces|eperm|\
    operation not permitted|read-only file system|no space left|option '--";

/// The phrase that a host prints when it kills a command for taking too long.
pub(super) const HANG: &str = "command timed out";

/// Finds the most specific error in `lines`, which must be in lower case. Returns its cause, the
/// index of its line and the phrase that matched.
pub(super) fn most_specific(lines: &[String]) -> Option<(Cause, usize, &'static str)> {
    let text = lines.join("\n");
    // The first line that sounds like a usage or setup error but is about the code.
    let mut code_error = None;
    for &(cause, phrases) in SYMPTOMS {
        if cause == Cause::Code && code_error.is_some() {
            return code_error;
        }
        // One pass over the whole text rules out nearly every phrase.
        let may_match = |phrase: &&str| phrase.split('*').all(|part| text.contains(part));
        let phrases: Vec<_> = phrases.split('|').filter(may_match).collect();
        for (number, line) in lines.iter().enumerate() {
            let Some(&phrase) = phrases.iter().find(|phrase| matches(line, phrase)) else {
                continue;
            };
            if is_informational(line) || cause >= Cause::Code && is_runner_summary(line) {
                continue;
            }
            if matches!(cause, Cause::Usage | Cause::Setup) && is_about_code(line) {
                code_error.get_or_insert((Cause::Code, number, phrase));
                continue;
            }
            return Some((cause, number, phrase));
        }
    }
    None
}

fn is_runner_summary(line: &str) -> bool {
    RUNNER_SUMMARIES.split('|').any(|phrase| matches(line, phrase))
}

fn is_informational(line: &str) -> bool {
    // Go's `--- FAIL` starts with a dash, as the options in a help text do.
    INFO_PREFIXES.split('|').any(|prefix| line.starts_with(prefix)) && !line.starts_with("--- ")
}

/// Whether `line` reports a fault in the code, whichever phrases it contains. For example, "too
/// many arguments" after `a.c:10:3:` is not about the command line.
fn is_about_code(line: &str) -> bool {
    let has = |phrases: &str| phrases.split('|').any(|phrase| line.contains(phrase));
    let is_position = |word: &str| {
        let parts: Vec<_> = word.split(':').collect();
        matches!(parts[..], [.., file, row, column, ""]
            if file.contains('.') && row.parse::<u32>().is_ok() && column.parse::<u32>().is_ok())
    };
    let is_external = has(ENVIRONMENT_ERRORS) && !line.contains("module '.");
    let is_code_error = has(CODE_ERRORS) || line.split(' ').take(2).any(is_position);
    line.contains("assertionerror") || is_code_error && !is_external
}

/// Whether `line` contains the parts of `phrase` between its `*` wildcards, in order.
fn matches(line: &str, phrase: &str) -> bool {
    let mut rest = line;
    for part in phrase.split('*') {
        let Some(at) = rest.find(part) else { return false };
        rest = &rest[at + part.len()..];
    }
    true
}
