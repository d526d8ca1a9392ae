//! Translating a line of PowerShell into a POSIX one that runs and writes the same things.
//!
//! Guards read only POSIX. Read as that, a here-string or a backtick in PowerShell would pass for a
//! command, and a backslash in a path would vanish.

mod cmdlets;
mod lexer;

use itertools::Itertools;

use self::lexer::{Token, Word};

/// A script with one line for each command in `line`, as if every branch and block were run.
pub fn as_posix(line: &str) -> String {
    let tokens = lexer::tokens(line);
    tokens.split(|token| *token == Token::End).flat_map(statement).join("\n")
}

fn statement(tokens: &[Token]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut words = Vec::new();
    let mut is_called = false;
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match token {
            Token::Word(word) => words.push(word.clone()),
            Token::Call => is_called = true,
            Token::Redirect => {
                if let Some(Token::Word(file)) = tokens.next() {
                    lines.push(format!(": > {}", file.for_posix()));
                }
            }
            Token::Assign => {
                if let ([name], [Token::Word(value)]) = (&words[..], tokens.as_slice())
                    && value.is_value()
                {
                    lines.extend(assignment(&name.text, value));
                }
                words.clear();
            }
            Token::End => {}
        }
    }
    // Without `&`, a string or a variable at the start is only a value.
    if words.first().is_some_and(|first| is_called || !first.is_value()) {
        let commands = cmdlets::equivalents(words);
        lines.extend(commands.iter().map(|words| words.iter().map(Word::for_posix).join(" ")));
    }
    lines
}

fn assignment(target: &str, value: &Word) -> Option<String> {
    let name = target.strip_prefix('$')?;
    let (keyword, name) = lexer::without_env(name).map_or(("", name), |name| ("export ", name));
    let is_plain = super::is_assignment(&format!("{name}="));
    is_plain.then(|| format!("{keyword}{name}={}", value.for_posix()))
}
