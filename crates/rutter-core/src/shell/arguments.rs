//! A program's arguments as flags and operands, in one spelling.

use super::programs;
use crate::pack::{Syntax, Takes};

/// In a program that no pack describes, a longer word such as `-race` is taken for one flag.
const MAX_UNKNOWN_GROUP: usize = 3;

/// The arguments of one run of a program.
#[derive(Debug, Default)]
pub(crate) struct Arguments {
    pub(crate) flags: Vec<Flag>,
    /// The words that are neither flags nor their values. Subcommands are among them.
    pub(crate) operands: Vec<Operand>,
    /// How many of the first operands are subcommands.
    pub(crate) subcommands: usize,
}

/// One option. `-rf` is two of them.
#[derive(Debug)]
pub(crate) struct Flag {
    /// Its first spelling in a pack, or else the one that was written.
    pub(crate) name: String,
    /// Its other spellings.
    pub(crate) synonyms: Vec<&'static str>,
    /// The command that a pack lists it under. The `-C` of `git` is not that of `git switch`.
    pub(crate) owner: Option<&'static str>,
    pub(crate) value: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Operand {
    pub(crate) text: String,
    /// The flag just before it, if nothing says whether this word is that flag's value.
    pub(crate) follows: Option<String>,
}

impl Arguments {
    /// Reads the `words` that follow `program`.
    pub(crate) fn parse<'a>(program: &str, words: impl IntoIterator<Item = &'a str>) -> Self {
        let syntax = Syntax::of(program);
        let mut reader = Reader {
            program,
            command: program.to_owned(),
            described: Vec::from_iter(syntax),
            is_described: syntax.is_some(),
            open_flag: None,
            arguments: Self::default(),
        };
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let name = word.split('=').next().unwrap_or(word);
            if word == "--" {
                reader.open_flag = None;
                words.by_ref().for_each(|word| reader.operand(word));
            } else if reader.is_flag(name) {
                reader.flags(word, &mut words);
            } else {
                reader.operand(word);
            }
        }
        reader.arguments
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    /// The values that the flag `name` was given.
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.flags.iter().filter(move |flag| flag.name == name);
        named.filter_map(|flag| flag.value.as_deref())
    }

    pub(crate) fn operand_texts(&self) -> Vec<&str> {
        self.operands.iter().map(|operand| operand.text.as_str()).collect()
    }

    /// Whether the program is only asked for help, or for what it would do.
    pub(crate) fn is_rehearsal(&self) -> bool {
        let is_on = |flag: &Flag| !matches!(flag.value.as_deref(), Some("false" | "none"));
        self.has("--help") || self.flags.iter().any(|flag| flag.name == "--dry-run" && is_on(flag))
    }
}

struct Reader<'a> {
    program: &'a str,
    /// The program and the subcommands so far.
    command: String,
    /// What the packs say of the program, and then of its subcommands.
    described: Vec<&'static Syntax>,
    /// Whether they describe `command` itself, and so list each of its flags that takes a value.
    is_described: bool,
    /// The last word, if it is a flag that may take a value.
    open_flag: Option<String>,
    arguments: Arguments,
}

impl Reader<'_> {
    fn is_flag(&self, name: &str) -> bool {
        // Only a value that is joined to its flag, as in `-m"a b"`, can have a space.
        name.len() > 1
            && name.starts_with('-')
            && (self.is_described || !name.contains(char::is_whitespace))
    }

    fn flags<'w>(&mut self, word: &str, rest: &mut impl Iterator<Item = &'w str>) {
        let (name, value) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        };
        if !self.is_group(name) {
            let takes_value = self.add_flag(name) == Takes::Value;
            return self.set_value(value.or_else(|| takes_value.then(|| rest.next()).flatten()));
        }
        for (at, letter) in word.char_indices().skip(1) {
            let after = &word[at + letter.len_utf8()..];
            let joined = Some(after.trim_start_matches('=')).filter(|_| !after.is_empty());
            let ends_group = after.starts_with(|next: char| !next.is_ascii_alphanumeric());
            match self.add_flag(&format!("-{letter}")) {
                Takes::Value => return self.set_value(joined.or_else(|| rest.next())),
                Takes::Nothing if !ends_group => {}
                Takes::Nothing | Takes::JoinedValue => return self.set_value(joined),
            }
        }
    }

    /// Whether `name` is one or more flags of one letter each.
    fn is_group(&self, name: &str) -> bool {
        match self.described.first() {
            _ if name.starts_with("--") => false,
            Some(syntax) => !syntax.has_word_flags,
            None => name[1..].len() <= MAX_UNKNOWN_GROUP,
        }
    }

    /// Adds the flag that is spelled `written`, and returns what it takes.
    fn add_flag(&mut self, written: &str) -> Takes {
        let mut nearest_first = self.described.iter().rev();
        let known = nearest_first.find_map(|syntax| Some((syntax.command, syntax.flag(written)?)));
        let Some((owner, known)) = known else {
            let name = written.to_owned();
            self.open_flag = (!self.is_described).then(|| name.clone());
            let flag = Flag { name, synonyms: Vec::new(), owner: None, value: None };
            self.arguments.flags.push(flag);
            return Takes::Nothing;
        };
        let mut spellings = known.spellings();
        let name = spellings.next().unwrap_or_default().to_owned();
        let flag = Flag { name, synonyms: spellings.collect(), owner: Some(owner), value: None };
        self.arguments.flags.push(flag);
        self.open_flag = None;
        known.takes()
    }

    fn set_value(&mut self, value: Option<&str>) {
        if let (Some(value), Some(flag)) = (value, self.arguments.flags.last_mut()) {
            flag.value = Some(value.to_owned());
            self.open_flag = None;
        }
    }

    fn operand(&mut self, mut word: &str) {
        let syntax = self.described.last().copied().filter(|_| self.is_described);
        if let Some(rest) = word.strip_prefix('+') {
            if syntax.is_some_and(|syntax| syntax.flag(Syntax::PLUS).is_some()) {
                self.add_flag(Syntax::PLUS);
                word = rest;
            } else if self.arguments.operands.is_empty() {
                // This chooses a toolchain, as in `cargo +nightly test`.
                self.add_flag(word);
                self.open_flag = None;
                return;
            }
        }
        let follows = self.open_flag.take();
        if follows.is_none() && self.expects_subcommand() && super::Word::new(word).is_verb() {
            word = syntax.and_then(|syntax| syntax.subcommand(word)).unwrap_or(word);
            self.command = format!("{} {word}", self.command);
            let syntax = Syntax::of(&self.command);
            self.described.extend(syntax);
            self.is_described = syntax.is_some();
            self.arguments.subcommands += 1;
        }
        self.arguments.operands.push(Operand { text: word.to_owned(), follows });
    }

    fn expects_subcommand(&self) -> bool {
        let Arguments { operands, subcommands, .. } = &self.arguments;
        operands.len() == *subcommands
            && !self.described.first().is_some_and(|syntax| syntax.has_no_subcommands)
            && programs::takes_another_verb(self.program, &self.arguments.operand_texts())
    }
}
