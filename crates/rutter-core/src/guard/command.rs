//! A forbidden command, and the runs of a program that it covers.

use crate::pack::wildcard;
use crate::path_text;
use crate::shell::{Arguments, Flag, Invocation, Operand, is_assignment};
use crate::text::program_name;

/// A program with the variables, subcommands, flags and operands that a run of it must have.
#[derive(Debug)]
pub(super) struct CommandPattern {
    variables: Vec<String>,
    program: String,
    arguments: Arguments,
}

impl CommandPattern {
    /// Reads a pattern, or says what is wrong with it.
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let with_slashes = |word: &str| path_text::from_windows_word(word).unwrap_or(word.into());
        let plain = text.split(' ').map(with_slashes).collect::<Vec<_>>().join(" ");
        let mut words = shlex::split(&plain).ok_or("a quote is not closed")?;
        if has_operator(text) {
            return Err(
                "give one program with its arguments, without a pipe, a chain, a redirection or a substitution",
            );
        }
        let assignments = words.iter().take_while(|word| is_assignment(word)).count();
        let variables: Vec<_> = words.drain(..assignments).collect();
        let [program, rest @ ..] = words.as_slice() else { return Err("it names no program") };
        if program.contains(char::is_whitespace) {
            return Err("the quotes make all of it the name of one program");
        }
        let has_class =
            text.split(r"\s").skip(1).any(|rest| !rest.starts_with(char::is_alphabetic));
        if program.starts_with('^') || program.contains(".*") || has_class {
            return Err("it is not read as a regular expression, and only `*` is a wildcard");
        }
        let program = program_name(program).to_owned();
        if program.is_empty() || program.starts_with('-') {
            return Err("it must start with a program");
        }
        if program == "*" && rest.is_empty() && variables.is_empty() {
            return Err("that is every command");
        }
        let arguments = Arguments::parse(&program, rest.iter().map(String::as_str));
        Ok(Self { variables, program, arguments })
    }

    /// Whether the pattern in `text` could be about `program`. This spares most from being parsed.
    pub(super) fn may_concern(text: &str, program: &str) -> bool {
        text.contains(without_version(program)) || text.contains(['*', '"', '\'', '\\'])
    }

    /// Whether `invocation` has all that the pattern has. `home` is what `~` stands for.
    pub(super) fn matches(&self, invocation: &Invocation, home: &str) -> bool {
        let names = [invocation.name(), without_version(invocation.name())];
        if !names.iter().any(|name| wildcard::matches(&self.program, name)) {
            return false;
        }
        let given = invocation.arguments();
        let is_set = |wanted: &String| {
            invocation.variables.iter().any(|variable| wildcard::matches(wanted, variable))
        };
        (self.arguments.is_rehearsal() || !given.is_rehearsal())
            && self.variables.iter().all(is_set)
            && self.arguments.flags.iter().all(|wanted| has_flag(&given, wanted))
            && self.has_operands(&given, home)
    }

    /// Subcommands must stand in their places. Other operands only have to come in the same order.
    fn has_operands(&self, given: &Arguments, home: &str) -> bool {
        let (subcommands, others) = self.arguments.operands.split_at(self.arguments.subcommands);
        let is_push =
            self.program == "git" && subcommands.first().is_some_and(|it| it.text == "push");
        let mut operands = given.operands.iter();
        let has_subcommands = subcommands.iter().all(|wanted| {
            // A word that may be a flag's value does not take a subcommand's place.
            let next = operands.find(|it| it.text == wanted.text || it.follows.is_none());
            next.is_some_and(|next| next.text == wanted.text)
        });
        let is_joined_value = |Operand { text, follows }: &Operand| {
            let mut values = follows.iter().flat_map(|flag| given.values(flag));
            values.any(|value| wildcard::matches(text, value))
        };
        has_subcommands
            && others.iter().all(|wanted| {
                let pattern = plain_path(&wanted.text, home);
                let is_wanted = |word: &str| wildcard::matches(&pattern, &plain_path(word, home));
                is_joined_value(wanted)
                    || operands.any(|it| {
                        is_wanted(&it.text) || is_push && is_wanted(pushed_branch(&it.text))
                    })
            })
    }

    /// What else it covers, to follow the pattern in a sentence.
    pub(super) fn details(&self) -> String {
        let mut details = vec![", with any further arguments".to_owned()];
        for flag in self.arguments.flags.iter().filter(|flag| !flag.synonyms.is_empty()) {
            details.push(format!("{} is also {}", flag.name, flag.synonyms.join(" or ")));
        }
        details.join("; ")
    }
}

fn has_flag(given: &Arguments, wanted: &Flag) -> bool {
    let is_named = |name: &str| wildcard::matches(&wanted.name, name);
    let is_wanted = |value: Option<&str>| match &wanted.value {
        Some(pattern) => value.is_some_and(|value| wildcard::matches(pattern, value)),
        None => true,
    };
    let is_same = |flag: &Flag| match (wanted.owner, flag.owner) {
        // After an unknown flag's value, the subcommand that lists a flag is not recognised.
        (Some(_), None) => flag.name == wanted.name || wanted.synonyms.contains(&&*flag.name),
        (Some(_), Some(_)) => flag.owner == wanted.owner && flag.name == wanted.name,
        // A flag that no pack lists for the pattern's command may be listed for a subcommand of it.
        (None, _) => is_named(&flag.name) || flag.synonyms.iter().copied().any(is_named),
    };
    given.flags.iter().any(|flag| is_same(flag) && is_wanted(flag.value.as_deref()))
        || (given.operands.iter())
            .any(|it| it.follows.as_deref().is_some_and(is_named) && is_wanted(Some(&it.text)))
}

/// `pip` for `pip3`, and `python` for `python3.12`.
fn without_version(program: &str) -> &str {
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if name.is_empty() { program } else { name }
}

/// The branch that a refspec such as `+HEAD:refs/heads/main` writes to.
fn pushed_branch(refspec: &str) -> &str {
    let destination = refspec.rsplit(':').next().unwrap_or(refspec).trim_start_matches('+');
    destination.strip_prefix("refs/heads/").unwrap_or(destination)
}

/// One spelling for `dist`, `./dist` and `dist/`, and one for `~/a` and the path that it stands for.
fn plain_path(word: &str, home: &str) -> String {
    let word = word.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(word);
    let word = word.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(word);
    match word.strip_prefix('~').or_else(|| word.strip_prefix("$HOME")) {
        Some(rest) => format!("{home}{rest}"),
        None => word.to_owned(),
    }
}

/// Whether `text` has a character outside quotes that would make a shell do more than run one program.
fn has_operator(text: &str) -> bool {
    let mut quote = None;
    text.chars().any(|character| {
        match quote {
            Some(open) if open == character => quote = None,
            None if matches!(character, '"' | '\'') => quote = Some(character),
            _ => {}
        }
        quote.is_none() && "|&;<>()`\n".contains(character)
    })
}
