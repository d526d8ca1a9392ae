//! One instruction file: where it applies, and which files it imports.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{Instruction, split};
use crate::front_matter::FrontMatter;
use crate::text;

/// The globs that match every file.
const EVERYTHING: [&str; 3] = ["*", "**", "**/*"];

/// The text of an instruction file, apart from its front matter.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InstructionFile {
    /// The files that it is for, from the folder that it applies in. With none, it is for all.
    pub globs: Vec<String>,
    /// When it applies, if it is a rule of Cursor's that only its description brings in.
    condition: Option<String>,
    markdown: String,
}

impl InstructionFile {
    /// Parses `text`. Any text is a valid file.
    pub fn parse(text: &str) -> Self {
        let text = text::with_newlines(text);
        let is_field = |line: &str| line.split_once(':').is_some_and(|(key, _)| is_key(key));
        // Without a field, the dashes are horizontal rules.
        let front_matter = FrontMatter::split(&text).filter(|it| it.yaml.lines().any(is_field));
        let Some(FrontMatter { yaml, body: Some(body), .. }) = front_matter else {
            return Self { markdown: text.into_owned(), ..Self::default() };
        };

        let always_applies = field(yaml, "alwaysApply").concat().eq_ignore_ascii_case("true");
        let values = [field(yaml, "paths"), field(yaml, "globs")].concat();
        let mut globs: Vec<_> = values.iter().flat_map(|value| globs_in(value)).collect();
        let description = field(yaml, "description").join(" ");
        let is_on_request =
            globs.is_empty() && !always_applies && !field(yaml, "alwaysApply").is_empty();
        if always_applies || globs.iter().any(|glob| EVERYTHING.contains(&glob.as_str())) {
            globs.clear();
        }
        let description = unquoted(description.trim_start_matches(['>', '|', '-']));
        let condition =
            if description.is_empty() { "Only when the user asks" } else { description };
        let condition = is_on_request.then(|| condition.to_owned());
        Self { globs, condition, markdown: body.to_owned() }
    }

    /// Its instructions, without the lines that only import another file.
    pub fn instructions(&self) -> Vec<Instruction> {
        let mut instructions = split(&self.markdown);
        instructions.retain(|instruction| {
            !instruction.text().split_whitespace().all(|word| word.starts_with('@'))
        });
        for instruction in &mut instructions {
            instruction.context.splice(..0, self.condition.clone());
        }
        instructions
    }

    /// The paths that it imports as `@path`, outside code and comments.
    pub fn imports(&self) -> Vec<&str> {
        if !self.markdown.contains('@') {
            return Vec::new();
        }
        let mut imports = Vec::new();
        let mut is_in_code = false;
        for (event, range) in Parser::new(&self.markdown).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
                Event::End(TagEnd::CodeBlock) => is_in_code = false,
                Event::Text(_) if !is_in_code => {
                    // The parser may end a text at an underscore, so a path is read from the source.
                    let signs = self.markdown[range.clone()].match_indices('@');
                    imports.extend(signs.filter_map(|(at, _)| self.import_at(range.start + at)));
                }
                _ => {}
            }
        }
        imports
    }

    fn import_at(&self, sign: usize) -> Option<&str> {
        let starts_word = self.markdown[..sign].chars().next_back().is_none_or(char::is_whitespace);
        let path = self.markdown[sign + 1..].split(char::is_whitespace).next()?;
        Some(path.trim_end_matches(['.', ',', ';', ':'])).filter(|it| starts_word && !it.is_empty())
    }
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

/// The lines of a field's value, without the dashes of a list. This is no job for a YAML parser:
/// Cursor writes `globs: *.ts,*.tsx`, which YAML rejects, and people copy that into other files.
fn field<'a>(front_matter: &'a str, name: &str) -> Vec<&'a str> {
    let mut lines = front_matter.lines();
    let first = lines.find_map(|line| {
        let (key, value) = line.split_once(':')?;
        key.trim().eq_ignore_ascii_case(name).then_some(value)
    });
    let is_next_field = |line: &str| line.split_once(':').is_some_and(|(key, _)| is_key(key));
    let value = |line: &'a str| {
        let line = line.split_once(" #").map_or(line, |(before, _)| before).trim();
        unquoted_if_single(line.strip_prefix("- ").unwrap_or(line).trim())
    };
    let lines = first.into_iter().chain(lines.take_while(|line| !is_next_field(line)));
    lines.map(value).filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
}

/// `text` without its quotes, unless it is a list of quoted values.
fn unquoted_if_single(text: &str) -> &str {
    Some(unquoted(text)).filter(|inner| !inner.contains(['"', '\''])).unwrap_or(text)
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// The globs in one line of a value, which commas separate unless they are in braces. A glob that
/// excludes files is dropped, since a scope cannot exclude.
fn globs_in(value: &str) -> Vec<String> {
    // The bracket of a list is not the one in `[id]/page.tsx` or `*.[ch]`.
    let is_class = value.split_once(']').is_some_and(|(_, rest)| rest.starts_with(['/', '*', '.']));
    let has_quotes = value.contains(['"', '\'']);
    let value = value.strip_prefix('[').filter(|_| has_quotes || !is_class).unwrap_or(value);
    let is_unbalanced = value.matches(']').count() > value.matches('[').count();
    let value = value.strip_suffix(']').filter(|_| is_unbalanced).unwrap_or(value);

    let mut depth = 0_usize;
    let globs = value.split(|character| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    });
    let globs = globs.map(|glob| unquoted(glob).trim_start_matches("./").trim_start_matches('/'));
    let globs = globs.filter(|glob| !matches!(*glob, "" | "null" | "~") && !glob.starts_with('!'));
    globs.map(str::to_owned).collect()
}
