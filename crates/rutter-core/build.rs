//! Compiles the packs and the languages into constant tables, so that a hook parses nothing at start-up.
//!
//! Lists become one string with a line for each item. An array of strings would cost every start
//! of the program a relocation for each.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use serde::de::DeserializeOwned;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Pack {
    error: Vec<ErrorRule>,
    line: Vec<LineRule>,
    command: Vec<CommandRule>,
    syntax: Vec<SyntaxRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ErrorRule {
    id: String,
    cause: String,
    patterns: Vec<String>,
    #[serde(default)]
    commands: Vec<String>,
    title: Option<String>,
    advice: Option<String>,
    #[serde(default)]
    machine: bool,
    #[serde(default)]
    once: bool,
    #[serde(default)]
    one_off: bool,
    samples: Vec<(String, String)>,
    counter_samples: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LineRule {
    id: String,
    role: String,
    patterns: Vec<String>,
    samples: Vec<String>,
    counter_samples: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandRule {
    id: String,
    effect: String,
    #[serde(default)]
    patterns: Vec<String>,
    #[serde(default)]
    task_words: Vec<String>,
    samples: Vec<String>,
    counter_samples: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SyntaxRule {
    id: String,
    commands: Vec<String>,
    flags: Vec<String>,
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(default)]
    word_flags: bool,
    #[serde(default)]
    no_subcommands: bool,
    samples: Vec<(String, String)>,
    counter_samples: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Language {
    requests: Vec<String>,
    preferences: Vec<String>,
    neither: Vec<String>,
    signs: BTreeMap<String, Vec<String>>,
}

fn main() -> Result {
    println!("cargo::rerun-if-changed=languages");
    println!("cargo::rerun-if-changed=packs");
    let all = read_packs()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let tables = [errors(&all)?, lines(&all), commands(&all), syntaxes(&all)?];
    fs::write(out.join("tables.rs"), tables.concat())?;
    fs::write(out.join("samples.rs"), samples(&all)?)?;
    let languages: Vec<Language> = read_folder("languages")?;
    fs::write(out.join("signs.rs"), signs(&languages))?;
    fs::write(out.join("language_samples.rs"), language_samples(&languages)?)?;
    Ok(())
}

/// Every TOML file in `folder`, in the order of their names.
fn read_folder<T: DeserializeOwned>(folder: &str) -> Result<Vec<T>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let read = |path: &Path| {
        let parsed = toml::from_str(&fs::read_to_string(path)?);
        Ok(parsed.unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    };
    paths.iter().map(|path| read(path)).collect()
}

/// The rules of every pack.
fn read_packs() -> Result<Pack> {
    let mut all = Pack::default();
    for pack in read_folder::<Pack>("packs")? {
        all.error.extend(pack.error);
        all.line.extend(pack.line);
        all.command.extend(pack.command);
        all.syntax.extend(pack.syntax);
    }
    Ok(all)
}

fn errors(all: &Pack) -> Result<String> {
    let mut code = String::from("static ERRORS: &[ErrorRule] = &[\n");
    for rule in &all.error {
        let ErrorRule { id, machine, once, one_off, .. } = rule;
        let cure = match (&rule.title, &rule.advice) {
            (Some(title), Some(advice)) => format!(
                "Some(Cure {{ title: {title:?}, advice: {advice:?}, is_machine: {machine}, is_once: {once} }})"
            ),
            (None, None) => "None".to_owned(),
            _ => return Err(format!("{id} needs both a title and an advice, or neither").into()),
        };
        writeln!(
            code,
            "ErrorRule {{ id: {id:?}, cause: Cause::{}, patterns: {:?}, commands: {:?}, cure: {cure}, is_one_off: {one_off} }},",
            variant(&rule.cause),
            rule.patterns.join("\n"),
            rule.commands.join("\n"),
        )?;
    }
    Ok(code + "];\n")
}

fn lines(all: &Pack) -> String {
    let patterns = all.line.iter().map(|rule| (&rule.role, rule.patterns.clone()));
    look_up("line_patterns", "LineRole", patterns, "\n")
}

/// Patterns that name their program are kept apart from the others, so that they can be searched
/// for by that name.
fn commands(all: &Pack) -> String {
    let names_program = |pattern: &String| {
        pattern.split(' ').next().is_some_and(|program| !program.contains(['*', '=']))
    };
    let patterns = |is_named: bool| {
        all.command.iter().map(move |rule| {
            let wanted = rule.patterns.iter().filter(|pattern| names_program(pattern) == is_named);
            (&rule.effect, wanted.cloned().collect())
        })
    };
    let words = all.command.iter().map(|rule| (&rule.effect, rule.task_words.clone()));
    look_up("patterns_by_program", "Effect", patterns(true), "\n")
        + &look_up("other_patterns", "Effect", patterns(false), "\n")
        + &look_up("task_words", "Effect", words, " ")
}

fn syntaxes(all: &Pack) -> Result<String> {
    let mut code = String::from("static SYNTAXES: &[Syntax] = &[\n");
    for SyntaxRule { commands, flags, aliases, word_flags, no_subcommands, .. } in &all.syntax {
        for command in commands {
            writeln!(
                code,
                "Syntax {{ command: {command:?}, flags: {:?}, aliases: {:?}, has_word_flags: {word_flags}, has_no_subcommands: {no_subcommands} }},",
                flags.join("\n"),
                aliases.join("\n"),
            )?;
        }
    }
    Ok(code + "];\n")
}

/// The phrases of all languages together, since people mix languages in one prompt.
fn signs(languages: &[Language]) -> String {
    let all = languages.iter().flat_map(|language| &language.signs);
    look_up("phrases", "Sign", all.map(|(sign, phrases)| (sign, phrases.clone())), "\n")
}

fn language_samples(languages: &[Language]) -> Result<String> {
    let mut code = String::from("static LANGUAGES: &[Samples] = &[\n");
    for Language { requests, preferences, neither, .. } in languages {
        writeln!(code, "(&{requests:?}, &{preferences:?}, &{neither:?}),")?;
    }
    Ok(code + "];\n")
}

/// A function from each variant of `enum_name` to its items, joined by `separator`.
fn look_up<'a>(
    name: &str,
    enum_name: &str,
    rules: impl Iterator<Item = (&'a String, Vec<String>)>,
    separator: &str,
) -> String {
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for (key, items) in rules {
        by_key.entry(variant(key)).or_default().extend(items);
    }
    let arms: Vec<_> = by_key
        .iter()
        .map(|(key, items)| format!("{enum_name}::{key} => {:?},", items.join(separator)))
        .collect();
    format!(
        "#[allow(clippy::match_same_arms, unreachable_patterns)]\nfn {name}(key: {enum_name}) -> &'static str {{ match key {{\n{}\n_ => \"\" }} }}\n",
        arms.join("\n")
    )
}

/// Each rule's samples, for the test that runs them.
fn samples(all: &Pack) -> Result<String> {
    let mut code = String::from("static ERROR_SAMPLES: &[PairSamples] = &[\n");
    for ErrorRule { id, samples, counter_samples, .. } in &all.error {
        writeln!(code, "({id:?}, &{samples:?}, &{counter_samples:?}),")?;
    }
    code += "];\nstatic SYNTAX_SAMPLES: &[PairSamples] = &[\n";
    for SyntaxRule { id, samples, counter_samples, .. } in &all.syntax {
        writeln!(code, "({id:?}, &{samples:?}, &{counter_samples:?}),")?;
    }
    code += "];\nstatic LINE_SAMPLES: &[Samples<LineRole>] = &[\n";
    for LineRule { id, role, patterns, samples, counter_samples } in &all.line {
        let role = variant(role);
        writeln!(
            code,
            "({id:?}, LineRole::{role}, &{patterns:?}, &{samples:?}, &{counter_samples:?}),"
        )?;
    }
    code += "];\nstatic COMMAND_SAMPLES: &[Samples<Effect>] = &[\n";
    for CommandRule { id, effect, patterns, samples, counter_samples, .. } in &all.command {
        let effect = variant(effect);
        writeln!(
            code,
            "({id:?}, Effect::{effect}, &{patterns:?}, &{samples:?}, &{counter_samples:?}),"
        )?;
    }
    Ok(code + "];\n")
}

/// The name of the variant for `word`: `NotInstalled` for `not_installed`. The compiler reports one
/// that does not exist.
fn variant(word: &str) -> String {
    let capitalised = |part: &str| {
        let mut letters = part.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    word.split('_').map(capitalised).collect()
}
