//! Splitting a line of PowerShell into words and the signs between them.

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token {
    Word(Word),
    /// The `&` or the `.` that runs the next word.
    Call,
    /// The `=` after the first word of a statement.
    Assign,
    /// Sends output to the file in the next word.
    Redirect,
    /// Whatever ends a command: a line break, a `;`, a pipe or a bracket.
    End,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Word {
    /// The word without its quotes, and with slashes for backslashes.
    pub(super) text: String,
    /// The quote that it starts with.
    quote: Option<char>,
}

impl Word {
    pub(super) fn bare(text: &str) -> Self {
        Self { text: text.to_owned(), quote: None }
    }

    /// Whether it is a string, a variable or a number, and so not the name of a command.
    pub(super) fn is_value(&self) -> bool {
        self.quote.is_some() || self.text.starts_with('$') || self.text.parse::<i64>().is_ok()
    }

    /// The name of the parameter that it is, without its dash, and the value after its colon.
    pub(super) fn as_parameter(&self) -> Option<(&str, Option<&str>)> {
        let name = self.text.strip_prefix('-').filter(|_| self.quote.is_none())?;
        Some(name.split_once(':').map_or((name, None), |(name, value)| (name, Some(value))))
    }

    /// The word in quotes, in which a POSIX shell expands its variables and nothing else.
    pub(super) fn for_posix(&self) -> String {
        let escaped = self.text.replace('"', "\\\"").replace('`', "\\`");
        let mut parts = escaped.split('$');
        let start = parts.next().unwrap_or_default();
        let mut word = match start.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("$HOME{rest}"),
            _ => start.to_owned(),
        };
        for part in parts {
            let part = without_env(part).unwrap_or(part);
            let is_variable = self.quote != Some('\'') && part.starts_with(char::is_alphabetic);
            word.push_str(if is_variable { "$" } else { "\\$" });
            word.extend(part.strip_prefix("USERPROFILE").map_or([part, ""], |rest| ["HOME", rest]));
        }
        format!("\"{word}\"")
    }
}

/// What follows the `env:` that `name` starts with.
pub(super) fn without_env(name: &str) -> Option<&str> {
    let (scope, rest) = name.split_once(':')?;
    scope.eq_ignore_ascii_case("env").then_some(rest)
}

pub(super) fn tokens(line: &str) -> Vec<Token> {
    let line = line.replace("\r\n", "\n");
    let mut lexer = Lexer { rest: &line, tokens: Vec::new() };
    while let Some(next) = lexer.rest.chars().next() {
        lexer.step(next);
    }
    lexer.tokens
}

struct Lexer<'a> {
    rest: &'a str,
    tokens: Vec<Token>,
}

impl<'a> Lexer<'a> {
    /// Reads the token, the space or the comment that starts with `next`.
    fn step(&mut self, next: char) {
        let is_at_start = matches!(self.tokens[..], [] | [.., Token::End | Token::Assign]);
        let is_after_first_word =
            matches!(self.tokens[..], [Token::Word(_)] | [.., Token::End, Token::Word(_)]);
        if self.eat(&["<#"]) {
            self.through("#>");
        } else if next == '#' {
            self.through("\n");
            self.tokens.push(Token::End);
        } else if self.eat(&["`\n", "2>&1", "*>&1"]) {
            // These neither end a command nor write a file.
        } else if self.eat(&["2>", "*>", "1>", ">"]) {
            self.eat(&[">"]);
            self.tokens.push(Token::Redirect);
        } else if is_at_start && self.eat(&["&", ". "]) {
            self.tokens.push(Token::Call);
        } else if is_after_first_word && self.eat(&["+=", "="]) {
            self.tokens.push(Token::Assign);
        } else if self.eat(&["&&"]) {
            self.tokens.push(Token::End);
        } else if ends_command(next) || next.is_whitespace() {
            self.rest = &self.rest[next.len_utf8()..];
            self.tokens.extend(ends_command(next).then_some(Token::End));
        } else {
            let word = self.here_string().unwrap_or_else(|| self.word(is_at_start && next == '$'));
            self.tokens.push(Token::Word(Word { text: word.text.replace('\\', "/"), ..word }));
        }
    }

    fn here_string(&mut self) -> Option<Word> {
        let (quote, close) = if self.eat(&["@'"]) {
            ('\'', "\n'@")
        } else {
            self.eat(&["@\""]).then_some(('"', "\n\"@"))?
        };
        Some(Word { text: self.through(close).trim_start().to_owned(), quote: Some(quote) })
    }

    /// Reads a word. One that `may_be_assigned` also ends at an `=`.
    fn word(&mut self, may_be_assigned: bool) -> Word {
        let is_quote = |character: &char| matches!(character, '\'' | '"');
        let mut word =
            Word { text: String::new(), quote: self.rest.chars().next().filter(is_quote) };
        let mut open = None;
        let mut characters = self.rest.chars();
        while let Some(character) = characters.next() {
            let is_boundary = character.is_whitespace()
                || ends_command(character)
                || may_be_assigned && character == '=';
            match (open, character) {
                (None, _) if is_boundary => break,
                (None, '`') if characters.as_str().starts_with('\n') => break,
                (None | Some('"'), '`') => word.text.extend(characters.next()),
                (None, _) if is_quote(&character) => open = Some(character),
                // A doubled quote stands for itself.
                (Some(quote), _)
                    if character == quote && characters.as_str().starts_with(quote) =>
                {
                    word.text.extend(characters.next());
                }
                (Some(quote), _) if character == quote => open = None,
                _ => word.text.push(character),
            }
            self.rest = characters.as_str();
        }
        word
    }

    /// Passes the first of `texts` that comes next, and returns whether there was one.
    fn eat(&mut self, texts: &[&str]) -> bool {
        let rest = texts.iter().find_map(|text| self.rest.strip_prefix(text));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Passes the next `end`, or all that is left, and returns what came before it.
    fn through(&mut self, end: &str) -> &'a str {
        let (before, after) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = after;
        before
    }
}

fn ends_command(character: char) -> bool {
    "\n;|&(){}".contains(character)
}
