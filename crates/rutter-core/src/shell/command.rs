//! One simple command, with its wrappers and variables separated from the program.

use std::fmt;

use super::Word;
use super::programs::{self, Role};
use crate::text::file_name;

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
    /// Whether it reads the output of the command before it.
    pub is_filter: bool,
    /// Whether its output is redirected into a file that is not temporary.
    pub writes_file: bool,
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
            is_filter: false,
            writes_file: false,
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

    /// The words that say which job the program is asked for: `pr`, `view` in `gh pr view 7`.
    pub(crate) fn verbs(&self) -> Vec<&str> {
        let name = self.name();
        let mut operands = programs::operands(name, self.arguments());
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
        let name = self.name();
        let has = |flags: &[&str]| {
            self.arguments().iter().any(|word| flags.iter().any(|flag| word.text.starts_with(flag)))
        };
        let is_viewer = programs::is_viewer(name);
        match name {
            "sed" | "perl" if has(&["-i", "-pi", "-0pi", "--in-place"]) => Role::Edit,
            "patch" | "apply_patch" => Role::Edit,
            "git" if matches!(self.verbs().first(), Some(&("apply" | "stash"))) => Role::Edit,
            "find" if has(&["-delete"]) => Role::Work,
            _ if is_viewer && self.writes_file && !self.is_filter => Role::Edit,
            _ if is_viewer || has(&["--help", "--version"]) => Role::Inspect,
            "git"
                if self.verbs() == ["config"]
                    && (has(&["--get", "--list"]) || self.ends_with_config_key()) =>
            {
                Role::Inspect
            }
            "git" if self.verbs().first().is_some_and(|verb| programs::is_git_viewer(verb)) => {
                Role::Inspect
            }
            _ => Role::Work,
        }
    }

    /// Whether the last argument is a key such as `user.name`, so that `git config` only reads it.
    fn ends_with_config_key(&self) -> bool {
        self.arguments()
            .last()
            .is_some_and(|key| key.text.contains('.') && !key.text.contains(['@', '/']))
    }

    /// Whether it only asks a tool or a service about something, as `gh pr view` does.
    pub(crate) fn is_query(&self) -> bool {
        self.role() == Role::Inspect
            || self.verbs().last().is_some_and(|verb| programs::is_question(verb))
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

    /// The text that `bash -c` and its like are given to run.
    pub(super) fn inline_script(&self) -> Option<&str> {
        let [flag, script, ..] = self.arguments() else { return None };
        let is_inline = matches!(flag.text.as_str(), "-c" | "-lc" | "-ec");
        (is_inline && programs::is_shell(self.name())).then_some(&script.text)
    }

    /// Records that `outer`, a `bash -c`, runs this command.
    pub(super) fn nest_in(&mut self, outer: &Self) {
        let variables = outer.variables.iter().filter(|v| !self.variables.contains(v));
        self.variables = variables.chain(&self.variables).cloned().collect();
        self.wrapper.splice(..0, outer.wrapper.iter().chain(&outer.words[..2]).cloned());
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
