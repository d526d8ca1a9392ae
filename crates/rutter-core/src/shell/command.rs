//! One simple command, with its wrappers and variables separated from the program.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use super::Word;
use super::programs::{self, Role};
use crate::pack::Effect;
use crate::path_text;
use crate::text::{file_name, listed};

/// A program with its arguments, and the circumstances in which it runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// The variables set for it, as `NAME=value`.
    pub variables: Vec<String>,
    /// The words before the program, such as `timeout 60` or `uv run`.
    pub wrapper: Vec<Word>,
    /// The program and its arguments. It is never empty.
    words: Vec<Word>,
    /// The folder that an earlier `cd` in the line put it in.
    pub dir: Option<String>,
    /// The machine that `ssh` runs it on.
    pub remote: Option<String>,
    /// The whole pipeline that it is part of, as it was written, with its redirections.
    pub statement: String,
    /// Whether it reads the output of the command before it.
    pub is_filter: bool,
    pub(super) role: Role,
}

impl Command {
    pub(super) fn new(mut variables: Vec<String>, mut words: Vec<Word>) -> Option<Self> {
        let mut wrapper = Vec::new();
        while let Some(length) = programs::wrapper_length(&words) {
            for word in words.drain(..length) {
                if programs::is_assignment(&word.text) {
                    variables.push(word.written);
                } else if word.text != "env" {
                    wrapper.push(word);
                }
            }
        }
        let named = words.first().is_some_and(|program| !program.text.is_empty());
        named.then_some(Self {
            variables,
            wrapper,
            words,
            dir: None,
            remote: None,
            statement: String::new(),
            is_filter: false,
            role: Role::Work,
        })
    }

    /// The program and its arguments.
    pub(crate) fn words(&self) -> &[Word] {
        &self.words
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[Word] {
        &self.words[1..]
    }

    /// The program without its folder.
    pub fn name(&self) -> &str {
        file_name(&self.words[0].text)
    }

    /// The arguments from the first that is not a global flag, up to the next flag.
    pub(crate) fn leading_operands(&self) -> impl Iterator<Item = &Word> {
        programs::operands(self.name(), self.arguments())
    }

    /// The words that say which job the program is asked for: `pr`, `view` in `gh pr view 7`.
    pub(crate) fn verbs(&self) -> Vec<&str> {
        let name = self.name();
        let mut operands = self.leading_operands();
        // R's tasks are functions, as in `Rscript -e 'devtools::test()'`.
        if name == "Rscript"
            && let Some(code) = self.inline_code()
        {
            return code
                .text
                .split('(')
                .next()
                .filter(|it| it.contains("::"))
                .into_iter()
                .collect();
        }
        if programs::is_interpreter(name) {
            let script = operands.next().filter(|word| !word.text.contains(char::is_whitespace));
            let task = script.and(operands.next()).filter(|word| word.is_verb());
            return script.into_iter().chain(task).map(|w| file_name(&w.text)).collect();
        }
        let mut verbs = Vec::new();
        for word in operands.take_while(|word| word.is_verb()) {
            if !programs::takes_another_verb(name, &verbs) {
                break;
            }
            verbs.push(word.text.as_str());
        }
        verbs
    }

    /// The job is the program and its verbs, which stay the same when an agent retries a command.
    pub(crate) fn job(&self) -> String {
        [self.name()].into_iter().chain(self.verbs()).collect::<Vec<_>>().join(" ")
    }

    /// The words up to and including the program.
    pub(crate) fn launch(&self) -> String {
        let words = self.wrapper.iter().chain(&self.words[..1]);
        words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// What it does to the project.
    pub(crate) fn role(&self) -> Role {
        self.role
    }

    /// `writes_file` says whether its output is redirected into a file that is not temporary.
    pub(super) fn work_out_role(&self, writes_file: bool) -> Role {
        let asks_for_help =
            self.arguments().last().is_some_and(|word| listed("--help --version", &word.text));
        if Effect::Edits.is_of(self) {
            Role::Edit
        } else if !asks_for_help && !Effect::Looks.is_of(self) {
            Role::Work
        } else if writes_file && !self.is_filter && Effect::Looks.is_of_program(self.name()) {
            Role::Edit
        } else {
            Role::Inspect
        }
    }

    /// Whether it only asks a tool or a service about something, as `gh pr view` does.
    pub(crate) fn is_query(&self) -> bool {
        self.role() == Role::Inspect || Effect::Queries.is_of(self)
    }

    /// Whether what it prints is about its own work, as opposed to a file, a log or a page.
    pub(crate) fn reports_own_work(&self) -> bool {
        self.role() == Role::Work && !Effect::Queries.is_of(self) && !Effect::Downloads.is_of(self)
    }

    /// The folder that it runs in, if its line starts in `start`. That is `.` for the project's
    /// `root`, and relative to the root below it.
    pub(crate) fn folder(&self, start: &str, root: &str) -> String {
        let target = self.dir.as_deref().unwrap_or_default();
        // Only the shell knows what these expand to.
        if target.starts_with(['~', '$']) {
            return target.to_owned();
        }
        let mut folder = PathBuf::new();
        for part in Path::new(root).join(start).join(target).components() {
            if part == Component::ParentDir {
                folder.pop();
            } else {
                folder.push(part);
            }
        }
        match path_text::with_slashes(folder.strip_prefix(root).unwrap_or(&folder)) {
            inside if inside.is_empty() => ".".to_owned(),
            folder => folder,
        }
    }

    /// Whether it works on another machine or in a container, so that its errors are not this one's.
    pub(crate) fn runs_elsewhere(&self) -> bool {
        self.remote.is_some() || Effect::RunsElsewhere.is_of(self)
    }

    /// Whether the program runs a script of some language.
    pub(crate) fn is_interpreter(&self) -> bool {
        programs::is_interpreter(self.name())
    }

    /// The code that an interpreter is given on its command line, as in `python -c CODE`.
    pub(crate) fn inline_code(&self) -> Option<&Word> {
        let is_code = |flag: &Word| matches!(flag.text.as_str(), "-c" | "-e" | "--eval");
        let mut from_flag = self.arguments().iter().skip_while(|w| w.is_flag() && !is_code(w));
        from_flag.next().filter(|flag| is_code(flag) && self.is_interpreter())?;
        from_flag.next()
    }

    /// The index among its words of the text that `bash -c`, `ssh` and their like are given to run.
    pub(super) fn inline_script(&self) -> Option<usize> {
        match self.words.as_slice() {
            [_, flag, _, ..] if programs::is_shell(self.name()) => {
                listed("-c -ec -lc", &flag.text).then_some(2)
            }
            [_, .., host, script] if self.name() == "ssh" && !host.is_flag() => {
                script.text.contains(' ').then(|| self.words.len() - 1)
            }
            _ => None,
        }
    }

    /// Records that this command is in the word of `outer` at the index `script`.
    pub(super) fn nest_in(&mut self, outer: &Self, script: usize) {
        let variables = outer.variables.iter().filter(|v| !self.variables.contains(v));
        self.variables = variables.chain(&self.variables).cloned().collect();
        self.wrapper.splice(..0, outer.wrapper.iter().chain(&outer.words[..script]).cloned());
        self.statement.clone_from(&outer.statement);
        if outer.name() == "ssh" {
            self.remote = outer.words[script - 1].text.rsplit('@').next().map(str::to_owned);
            self.dir = None;
        }
    }
}

/// The command as it was written, with its variables and wrapper, and without redirections.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.wrapper.iter().chain(&self.words).map(|word| word.written.as_str());
        let all: Vec<_> = self.variables.iter().map(String::as_str).chain(words).collect();
        f.write_str(&all.join(" "))
    }
}
