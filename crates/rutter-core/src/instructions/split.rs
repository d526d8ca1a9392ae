//! Splitting Markdown into instructions, each of which can be understood by itself.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::Wording;
use crate::Content;
use crate::text::{self, listed};

/// A longer paragraph gives only its first sentence to the title.
const MAX_TITLE_BYTES: usize = 300;

/// A longer paragraph keeps the list that it introduces, instead of being the context of each item.
const MAX_INTRODUCTION_BYTES: usize = 100;

/// A shorter heading is only the name of a section.
const MIN_HEADING_WORDS: usize = 3;

/// A longer context is no use as a tag.
const MAX_TAG_BYTES: usize = 200;

/// A heading of only these words says nothing about the instructions below it.
const GENERIC_WORDS: &str = "agent agents ai and assistant claude code codex context cursor for gemini \
    general guide guidelines important index instructions local md memory notes project repository rules";

/// Under a heading with one of these words, an instruction may mean the opposite of what it says.
const NEGATIONS: &str =
    "anti avoid bad banned don dont donts forbidden never no not prohibited wrong";

/// The lines that enclose what Rutter itself writes into a rules file.
const OWN_BLOCK_BEGIN: &str = "<!-- rutter:begin";
const OWN_BLOCK_END: &str = "<!-- rutter:end";

/// A paragraph or an item of a list, with all that belongs to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Instruction {
    /// The headings above it and the line that introduces its list, the outermost first.
    pub context: Vec<String>,
    /// Its first paragraph, on one line.
    pub lead: String,
    /// The Markdown that follows: the items below it, its steps, code and tables.
    pub details: String,
}

impl Instruction {
    /// Its lead and its details.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.lead, self.details)
    }

    /// Whether its context may reverse it, as the heading "Never" does.
    pub fn is_negated(&self) -> bool {
        self.context.iter().any(|context| negates(context))
    }

    /// The instruction as a memory. Its context opens the title, which is the last part of a rule to
    /// be shortened. The context is a tag too, so that it can be told from the instruction's own words.
    pub fn content(&self) -> Content {
        let first_sentence = text::sentences(&self.lead).next().unwrap_or_default();
        let is_long = self.lead.len() > MAX_TITLE_BYTES;
        let (title, rest) =
            self.lead.split_at(if is_long { first_sentence.len() } else { self.lead.len() });
        let body = [rest.trim(), &self.details].join("\n\n").trim_matches('\n').to_owned();
        let context = self.context.join(": ");
        if context.is_empty() {
            return Content { title: title.to_owned(), body, ..Content::default() };
        }
        let title = format!("{context}: {title}");
        let tags = Vec::from_iter((context.len() <= MAX_TAG_BYTES).then_some(context));
        Content { title, body, tags, ..Content::default() }
    }
}

pub(super) fn negates(text: &str) -> bool {
    let text = text.to_lowercase();
    text.contains('❌') || words(&text).any(|word| listed(NEGATIONS, word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The instructions of `markdown`, whose lines end in newlines. Comments are left out, and so is
/// the block that Rutter writes into a rules file.
pub fn split(markdown: &str) -> Vec<Instruction> {
    let blocks = blocks(markdown);
    let levels = blocks.iter().filter_map(|block| match block {
        Block::Heading(level, _) => Some(*level),
        _ => None,
    });
    // The only top heading of a document with sections is its title, and not a subject.
    let (top, lower): (Vec<_>, Vec<_>) = levels.partition(|level| *level == HeadingLevel::H1);
    let mut splitter =
        Splitter { has_title: top.len() == 1 && !lower.is_empty(), ..Splitter::default() };
    for block in blocks {
        splitter.take(block);
    }
    splitter.end_section();
    splitter.instructions.retain(|instruction| !Wording::of(&instruction.lead).is_empty());
    splitter.instructions
}

/// A block at the top level of a document. The text is as it was written.
enum Block {
    Heading(HeadingLevel, String),
    Paragraph(String),
    /// A list, with the lead and the details of each item.
    List {
        is_ordered: bool,
        text: String,
        items: Vec<(String, String)>,
    },
    /// Code or a table, which needs the text before it.
    Example(String),
}

#[derive(Default)]
struct Splitter {
    has_title: bool,
    headings: Vec<(HeadingLevel, String)>,
    /// Whether the last instruction is under the current heading, and so can take more details.
    is_open: bool,
    /// Whether the last block was a paragraph that ends in a colon, or is only a label in bold.
    is_introduced: bool,
    instructions: Vec<Instruction>,
}

impl Splitter {
    fn take(&mut self, block: Block) {
        let is_introduced = std::mem::take(&mut self.is_introduced);
        let last_lead = self.instructions.last().map_or("", |last| &last.lead);
        let follows_colon = is_introduced && ends_in_colon(last_lead);
        match block {
            Block::Heading(level, text) => {
                if self.headings.last().is_some_and(|(last, _)| *last >= level) {
                    self.end_section();
                }
                self.headings.retain(|(above, _)| *above < level);
                self.headings.push((level, text));
                self.is_open = false;
            }
            Block::Paragraph(text) if follows_colon => self.attach(&text),
            Block::Paragraph(text) => {
                self.is_introduced = introduces(&text);
                self.add(self.context(), &text, String::new());
            }
            // Steps make sense only together, and a long introduction is too much to repeat.
            Block::List { is_ordered, text, .. }
                if is_introduced && (is_ordered || last_lead.len() > MAX_INTRODUCTION_BYTES) =>
            {
                self.attach(&text);
            }
            Block::List { items, .. } => {
                let mut context = self.context();
                let introduction = self.instructions.pop_if(|_| is_introduced);
                context.extend(introduction.map(|introduction| label(&introduction.lead)));
                for (lead, details) in items {
                    self.add(context.clone(), &lead, details);
                }
            }
            Block::Example(text) => self.attach(&text),
        }
    }

    /// Takes a heading that has nothing below it for an instruction, if it is more than a name.
    fn end_section(&mut self) {
        let Some((_, heading)) = self.headings.last().filter(|_| !self.is_open) else { return };
        let mut context = self.context();
        if words(heading).count() >= MIN_HEADING_WORDS
            && let Some(lead) = context.pop_if(|last| last == heading)
        {
            self.add(context, &lead, String::new());
        }
    }

    fn add(&mut self, context: Vec<String>, lead: &str, details: String) {
        let lead = text::one_line(lead);
        self.instructions.push(Instruction { context, lead, details });
        self.is_open = true;
    }

    /// Adds `text` to what introduces it: the last instruction, or else the heading.
    fn attach(&mut self, text: &str) {
        if let Some(last) = self.instructions.last_mut().filter(|_| self.is_open) {
            let gap = if last.details.is_empty() { "" } else { "\n\n" };
            last.details.extend([gap, text]);
            return;
        }
        let mut context = self.context();
        let heading = context.pop().or_else(|| Some(self.headings.last()?.1.clone()));
        self.add(context, heading.as_deref().unwrap_or("Example"), text.to_owned());
    }

    fn context(&self) -> Vec<String> {
        let is_needless = |(level, text): &&(HeadingLevel, String)| {
            let is_title = self.has_title && *level == HeadingLevel::H1;
            is_title && !negates(text)
                || words(&text.to_lowercase()).all(|word| listed(GENERIC_WORDS, word))
        };
        let needed = self.headings.iter().filter(|heading| !is_needless(heading));
        needed.map(|(_, text)| text.clone()).collect()
    }
}

fn introduces(paragraph: &str) -> bool {
    let in_bold = paragraph.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    let is_label = in_bold.is_some_and(|label| !label.contains(['*', '.', '!']));
    is_label || ends_in_colon(paragraph)
}

fn ends_in_colon(paragraph: &str) -> bool {
    paragraph.trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// A heading or an introduction without its marks.
fn label(text: &str) -> String {
    text::one_line(text.replace("**", "").trim_end().trim_end_matches([':', '：']))
}

/// An element that the parser found, with the range of its source.
type Element<'a> = (Event<'a>, Range<usize>);

fn blocks(markdown: &str) -> Vec<Block> {
    let events: Vec<_> =
        Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter().collect();
    let mut blocks = Vec::new();
    let mut is_own = false;
    for ((event, range), inner) in children(&events) {
        let text = markdown[range.clone()].trim_end();
        let Event::Start(tag) = event else { continue };
        match tag {
            Tag::HtmlBlock if text.starts_with(OWN_BLOCK_BEGIN) => is_own = true,
            Tag::HtmlBlock if text.starts_with(OWN_BLOCK_END) => is_own = false,
            _ if is_own => {}
            Tag::Heading { level, .. } => {
                blocks.push(Block::Heading(*level, label(&markdown[span(inner)])));
            }
            Tag::Paragraph => blocks.push(Block::Paragraph(text.to_owned())),
            Tag::BlockQuote(_) => {
                let lines = text.lines().map(|line| line.trim_start_matches(['>', ' ']));
                blocks.push(Block::Paragraph(lines.collect::<Vec<_>>().join("\n")));
            }
            Tag::List(first_number) => blocks.push(Block::List {
                is_ordered: first_number.is_some(),
                text: text.to_owned(),
                items: children(inner).map(|(_, parts)| item(markdown, parts)).collect(),
            }),
            Tag::HtmlBlock => blocks.extend(text_in_html(text).map(Block::Paragraph)),
            _ => blocks.push(Block::Example(whole_lines(markdown, range.clone()).to_owned())),
        }
    }
    blocks
}

/// Each of `events` that is not inside another, with the events that are inside it.
fn children<'e, 'a>(
    mut events: &'e [Element<'a>],
) -> impl Iterator<Item = (&'e Element<'a>, &'e [Element<'a>])> {
    std::iter::from_fn(move || {
        let mut depth = 0_usize;
        let end = events.iter().position(|(event, _)| {
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            depth == 0
        })?;
        let child = (&events[0], events.get(1..end).unwrap_or_default());
        events = &events[end + 1..];
        Some(child)
    })
}

/// The range of the source that `events` come from.
fn span(events: &[Element<'_>]) -> Range<usize> {
    let start = events.iter().map(|(_, range)| range.start).min().unwrap_or_default();
    start..events.iter().map(|(_, range)| range.end).max().unwrap_or_default()
}

/// The lead and the details of the list item that holds `parts`.
fn item(markdown: &str, parts: &[Element<'_>]) -> (String, String) {
    let starts_block = |(event, _): &Element<'_>| {
        matches!(
            event,
            Event::Start(
                Tag::Paragraph
                    | Tag::List(_)
                    | Tag::CodeBlock(_)
                    | Tag::BlockQuote(_)
                    | Tag::Table(_)
                    | Tag::Heading { .. }
                    | Tag::HtmlBlock
            )
        )
    };
    let second_block = parts.iter().skip(1).position(starts_block).map(|position| position + 1);
    let lead = span(&parts[..second_block.unwrap_or(parts.len())]);
    let lead_end = second_block.map_or(lead.end, |at| lead.end.min(parts[at].1.start));
    let details = second_block.map(|at| whole_lines(markdown, span(&parts[at..])));
    (markdown[lead.start..lead_end].to_owned(), unindented(details.unwrap_or_default()))
}

/// The text of `range`, with the indentation before it.
fn whole_lines(markdown: &str, range: Range<usize>) -> &str {
    let start = markdown[..range.start].trim_end_matches([' ', '\t']).len();
    markdown[start..range.end].trim_start_matches('\n').trim_end()
}

/// `text` with each line moved left by the indentation of the first.
fn unindented(text: &str) -> String {
    let indentation = &text[..text.len() - text.trim_start().len()];
    let lines = text.lines().map(|line| line.strip_prefix(indentation).unwrap_or(line));
    lines.collect::<Vec<_>>().join("\n")
}

/// What a block of HTML says outside its comments. People put instructions between tags such as
/// `<important>`, and a line that is only a tag says nothing.
fn text_in_html(html: &str) -> Option<String> {
    let mut parts = html.split("<!--");
    let before = parts.next();
    let after_comments = parts.filter_map(|part| Some(part.split_once("-->")?.1));
    let visible: String = before.into_iter().chain(after_comments).collect();
    let is_tag = |line: &str| line.starts_with('<') && line.find('>') == Some(line.len() - 1);
    let lines = visible.lines().map(str::trim).filter(|line| !line.is_empty() && !is_tag(line));
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}
