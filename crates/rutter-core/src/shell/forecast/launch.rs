//! The programs that start other programs.

use super::Invocation;
use crate::shell::programs::{self, Wrapper};
use crate::shell::{Word, powershell};
use crate::text::listed;

/// Wrappers that capture has no use for, or of whose flags it knows too few.
const WRAPPERS: &[Wrapper] = &[
    ("builtin", "", 0),
    ("busybox", "", 0),
    ("caffeinate", "-t -w", 0),
    ("command", "", 0),
    ("docker exec", "-e -u -w --env --env-file --user --workdir", 1),
    ("env", "-u -C --chdir --unset", 0),
    ("flock", "-E -w --timeout", 1),
    ("ionice", "-c -n", 0),
    ("podman exec", "-e -u -w --env --env-file --user --workdir", 1),
    ("setsid", "", 0),
    ("stdbuf", "-e -i -o", 0),
    ("sudo", "-C -D -g -h -p -u --chdir --group --user", 0),
    ("time", "-f -o --format --output", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("wsl", "-d -u --cd --distribution --user", 0),
    ("xargs", "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs", 0),
];

/// Programs that join their operands into one line for a shell.
const JOINERS: &[Wrapper] = &[
    ("eval", "", 0),
    ("ssh", "-b -c -D -F -i -J -L -l -o -p -R -S", 1),
    ("watch", "-n --interval", 0),
];

/// What a program starts.
pub(super) enum Launch {
    /// A program with its arguments.
    Command(Vec<Word>),
    /// Text for a shell.
    Script(String),
}

/// What `invocation` starts, if it is given `input`.
pub(super) fn launches(invocation: &Invocation, input: Option<&str>) -> Vec<Launch> {
    let words = invocation.words.as_slice();
    let script = |text: &str| Launch::Script(text.to_owned());
    match invocation.name() {
        "command" if invocation.texts().next().is_some_and(|flag| listed("-v -V", flag)) => {
            Vec::new()
        }
        "find" => found_commands(invocation),
        "git" => git_scripts(invocation),
        "powershell" | "pwsh" => powershell_launch(invocation).into_iter().collect(),
        "trap" => invocation.texts().take(1).map(script).collect(),
        name if programs::is_shell(name) => shell_launch(invocation, input).into_iter().collect(),
        _ => {
            if let Some(length) = programs::length_of_known(JOINERS, words) {
                return match words.get(length..).unwrap_or_default() {
                    [] => input.map(script).into_iter().collect(),
                    operands => vec![joined(operands)],
                };
            }
            let length = programs::length_of_known(WRAPPERS, words)
                .or_else(|| programs::wrapper_length(words));
            let wrapped = length.and_then(|length| words.get(length..));
            wrapped.map(|words| Launch::Command(words.to_vec())).into_iter().collect()
        }
    }
}

/// Whether a `cd` in what the program starts moves the shell that runs the program.
pub(super) fn shares_shell(name: &str) -> bool {
    listed("builtin command eval time", name)
}

/// Whether the paths of what the program starts are not this machine's.
pub(super) fn runs_elsewhere(name: &str) -> bool {
    listed("docker kubectl podman ssh wsl", name)
}

fn joined(words: &[Word]) -> Launch {
    Launch::Script(words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "))
}

/// What a shell runs: the text after its `-c`, or a file, or else its `input`.
fn shell_launch(shell: &Invocation, input: Option<&str>) -> Option<Launch> {
    let mut letters = String::new();
    let mut words = shell.texts();
    let operand = loop {
        match words.next() {
            Some(flag) if flag.starts_with("--") => {}
            Some(flag) if flag.starts_with(['-', '+']) => {
                letters.push_str(flag);
                // `-o pipefail` names an option.
                if flag.ends_with(['o', 'O']) {
                    words.next();
                }
            }
            operand => break operand,
        }
    };
    if letters.contains('n') {
        // With `-n`, a shell only checks the syntax.
        None
    } else if letters.contains('c') {
        operand.map(|text| Launch::Script(text.to_owned()))
    } else if operand.is_none() || letters.contains('s') {
        input.map(|text| Launch::Script(text.to_owned()))
    } else {
        let file = shell.words.len() - words.count() - 1;
        Some(Launch::Command(shell.words[file..].to_vec()))
    }
}

/// What PowerShell runs: all the words after its `-Command`.
fn powershell_launch(shell: &Invocation) -> Option<Launch> {
    let mut words = shell.texts();
    words.find(|word| ["-c", "-Command"].iter().any(|flag| flag.eq_ignore_ascii_case(word)))?;
    Some(Launch::Script(powershell::as_posix(&words.collect::<Vec<_>>().join(" "))))
}

/// The commands of `find -exec`. In them, `{}` becomes a path below the folder that is searched.
fn found_commands(find: &Invocation) -> Vec<Launch> {
    let start = searched_folders(find).next().unwrap_or(".");
    let with_path = |word: &Word| match word.text.as_str() {
        "{}" => Word { text: format!("{start}/{{}}"), ..word.clone() },
        _ => word.clone(),
    };
    let actions = find.words.split(|word| listed("-exec -execdir -ok -okdir", &word.text)).skip(1);
    let command = |action: &[Word]| {
        let words = action.iter().take_while(|word| !listed("; +", &word.text));
        Launch::Command(words.map(with_path).collect())
    };
    actions.map(command).collect()
}

pub(super) fn searched_folders(find: &Invocation) -> impl Iterator<Item = &str> {
    find.texts().take_while(|word| !word.starts_with(['-', '(', '!']))
}

fn git_scripts(git: &Invocation) -> Vec<Launch> {
    let arguments = git.arguments();
    match arguments.operand_texts().as_slice() {
        ["rebase", ..] => {
            arguments.values("--exec").map(|text| Launch::Script(text.to_owned())).collect()
        }
        ["submodule", verb @ "foreach", ..] | ["bisect", verb @ "run", ..] => {
            let after = git.words.iter().skip_while(|word| word.text != *verb).skip(1);
            vec![joined(&after.skip_while(|word| word.is_flag()).cloned().collect::<Vec<_>>())]
        }
        _ => Vec::new(),
    }
}
