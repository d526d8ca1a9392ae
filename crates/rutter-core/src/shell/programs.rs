//! How common programs are called: which wrap another, and which words are subcommands.

use super::Word;
use crate::pack::Effect;
use crate::text::{file_name, listed};

/// What a command does to the project.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It only shows something: `cat`, `rg`, `git log`.
    Inspect,
    /// It changes source text, as the edit tool would: `sed -i`, `cat > file`.
    Edit,
    /// Anything else: it builds, tests, installs or calls a service.
    Work,
}

/// Programs whose first operand is not a subcommand, besides those that only look.
const WITHOUT_VERBS: &str = ". chmod chown cmake cp ctest curl kill ln mkdir mv mypy mysql pkill psql pytest rm rmdir \
    rsync scp source ssh tar touch tsc unset unzip wget";

/// Programs whose subcommands come in pairs, as in `gh pr view`.
const TWO_VERBS: &str = "aws az gcloud gh glab";

/// Subcommands that name another, as in `npm run lint`.
const GROUP_VERBS: &str = "compose mod pip run run-script stash submodule task tasks tool worktree";

const SHELLS: &str = "bash dash sh zsh";
const INTERPRETERS: &str = "java node perl php pwsh py python ruby Rscript ts-node tsx";

/// Tools so well known that an unknown program with one as its first argument is a wrapper.
const TOOLS: &str = "bun cargo cat deno docker dotnet find gh git go gradle grep kubectl ls make \
    mvn node npm npx pip pnpm pytest python python3 tsc yarn";

/// A program that runs the command after it: its words, its flags that take a value, and the number
/// of its own operands.
pub(super) type Wrapper = (&'static str, &'static str, usize);

const WRAPPERS: &[Wrapper] = &[
    ("bun x", "", 0),
    ("bundle exec", "", 0),
    ("bunx", "", 0),
    ("conda run", "-n --name -p --prefix", 0),
    ("corepack", "", 0),
    ("direnv exec", "", 1),
    ("doas", "-u", 0),
    ("env", "-u -C", 0),
    ("exec", "", 0),
    ("gtimeout", "-k -s", 1),
    ("hatch run", "", 0),
    ("nice", "-n", 0),
    ("nohup", "", 0),
    ("npm exec", "", 0),
    ("npx", "-p --package", 0),
    ("pdm run", "", 0),
    ("pipenv run", "", 0),
    ("pipx run", "--spec", 0),
    ("pnpm dlx", "", 0),
    ("pnpm exec", "", 0),
    ("poetry run", "", 0),
    ("py -m", "", 0),
    ("python -m", "", 0),
    ("python3 -m", "", 0),
    ("rustup run", "", 1),
    ("stdbuf", "", 0),
    ("sudo", "-u -g", 0),
    ("time", "", 0),
    ("timeout", "-k -s", 1),
    ("uv run", "-p --python --with --extra --group --project --directory --package", 0),
    ("uvx", "--from --with -p --python", 0),
    ("xargs", "-I -n -P -L -d", 0),
    ("xvfb-run", "-s", 0),
    ("yarn dlx", "", 0),
    ("yarn exec", "", 0),
];

/// Flags that take a value and may stand before a subcommand, as in `git -C dir status`.
const GLOBAL_FLAGS: &str = "-C -c -f -n -p -pl -R -w --context --cwd --dir --directory --file \
    --filter --git-dir --manifest-path --namespace --prefix --profile --project --repo --workspace";

pub(super) fn is_shell(name: &str) -> bool {
    listed(SHELLS, name)
}

pub(super) fn is_interpreter(name: &str) -> bool {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_shell(name) || listed(INTERPRETERS, unversioned)
}

pub(crate) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// How many of `words` are a wrapper, if they start with one and a command follows it.
pub(super) fn wrapper_length(words: &[Word]) -> Option<usize> {
    let [first, second, ..] = words else { return None };
    let name = file_name(&first.text);
    let verb = second.text.as_str();
    // Corepack has commands of its own, besides running package managers.
    if name == "corepack" && listed("disable enable install prepare use", verb) {
        return None;
    }
    let known = length_of_known(WRAPPERS, words);
    // `mise exec node@20 -- node` and `op run -- make` are wrappers, but `npm run test -- x` only
    // passes arguments on.
    let delimited = || {
        let dashes = words.iter().position(|word| word.text == "--")?;
        (matches!(verb, "exec" | "x") || verb == "run" && dashes == 2 && !listed(TOOLS, name))
            .then_some(dashes + 1)
    };
    let unknown = || {
        let is_known = !takes_verbs(name) || listed(TOOLS, name);
        let is_bare = name == first.text && !is_known && !is_interpreter(name) && name != "cd";
        (is_bare && words.len() > 2 && verb != "pip" && listed(TOOLS, verb)).then_some(1)
    };
    known.or_else(delimited).or_else(unknown).filter(|&length| length < words.len())
}

/// How many words the one of `wrappers` that starts `words` takes for itself. That can be more than
/// there are.
pub(super) fn length_of_known(wrappers: &[Wrapper], words: &[Word]) -> Option<usize> {
    let [first, second, ..] = words else { return None };
    let name = file_name(&first.text);
    wrappers.iter().find_map(|&(wrapper, valued_flags, operands)| {
        let mut length = match wrapper.split_once(' ') {
            Some(pair) if pair == (name, &second.text) => 2,
            None if wrapper == name => 1,
            _ => return None,
        };
        while let Some(word) = words.get(length).filter(|w| w.is_flag() || is_assignment(&w.text)) {
            length += 1 + usize::from(listed(valued_flags, &word.text));
        }
        Some(length + operands)
    })
}

/// The arguments from the first that is not a global flag, up to the next flag.
pub(super) fn operands<'a>(name: &str, arguments: &'a [Word]) -> impl Iterator<Item = &'a Word> {
    let is_global = |word: &&Word| word.is_flag() || word.text.starts_with('+');
    let mut first = 0;
    while let Some(flag) = arguments.get(first).filter(is_global) {
        let is_code = is_interpreter(name) && matches!(flag.text.as_str(), "-c" | "-e");
        first += 1 + usize::from(is_code || listed(GLOBAL_FLAGS, &flag.text));
    }
    arguments.iter().skip(first).take_while(|word| !word.is_flag())
}

fn takes_verbs(name: &str) -> bool {
    !listed(WITHOUT_VERBS, name) && !Effect::Looks.is_of_program(name)
}

pub(super) fn takes_another_verb(name: &str, verbs: &[&str]) -> bool {
    match verbs {
        [] => takes_verbs(name),
        [verb] => listed(GROUP_VERBS, verb) || listed(TWO_VERBS, name) && *verb != "api",
        _ => false,
    }
}
