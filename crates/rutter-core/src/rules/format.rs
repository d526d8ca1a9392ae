//! Rules as text.

use super::entry::{Entry, Form, rule};
use crate::{Format, Memory, text};

/// The first line of every page of rules.
pub const HEADING: &str = "Standing rules from your user, through Rutter. Follow them; absolute ones override all others.";

/// When pages are packed tightly, a rule is split only if this much of it fits on the current page.
const MIN_PART_BYTES: usize = 200;

/// Every page takes at least one character, so that packing ends even if a page has no room.
const MAX_CHAR_BYTES: usize = 4;

/// How one host wants its rules.
#[derive(Debug, Clone, Copy)]
pub struct Style<'a> {
    /// The built-in layout.
    pub format: Format,
    /// A template that replaces the built-in layout. It is the text of one rule, with fields in
    /// braces such as `{title}`.
    pub template: Option<&'a str>,
}

impl Style<'_> {
    /// All of `entries` as one text, which is empty for none.
    pub fn text(&self, entries: &[Entry]) -> String {
        self.pages(entries, usize::MAX, |_| usize::MAX).concat()
    }

    /// Splits `entries` into pages, where page `n` has at most `size(n)` bytes. A rule is split
    /// across pages only if no page could hold it, or if there would otherwise be more than
    /// `wanted` pages.
    pub fn pages(
        &self,
        entries: &[Entry],
        wanted: usize,
        size: impl Fn(usize) -> usize,
    ) -> Vec<String> {
        let loose = self.pack(entries, &size, usize::MAX);
        if loose.len() <= wanted { loose } else { self.pack(entries, &size, MIN_PART_BYTES) }
    }

    /// Fills pages in order. A rule that does not fit starts a new page, unless at least `min_part`
    /// bytes of it fit.
    fn pack(
        &self,
        entries: &[Entry],
        size: impl Fn(usize) -> usize,
        min_part: usize,
    ) -> Vec<String> {
        let heading = self.heading();
        let mut pages = Vec::<String>::new();
        for entry in entries {
            let block = self.block(&entry.memory, entry.form);
            let mut rest = block.as_str();
            while !rest.is_empty() {
                let room =
                    pages.last().map_or(0, |page| size(pages.len() - 1).saturating_sub(page.len()));
                if rest.len() < block.len() {
                    pages.push(format!("{heading}[{}] (continued)\n", entry.memory.id.short()));
                } else if rest.len() > room && room < min_part {
                    pages.push(heading.clone());
                }
                let number = pages.len() - 1;
                let page = &mut pages[number];
                let fitting =
                    text::head(rest, size(number).saturating_sub(page.len()).max(MAX_CHAR_BYTES));
                // Cut at a space if there is one in the second half.
                let cut = fitting
                    .rfind([' ', '\n'])
                    .filter(|&at| fitting.len() < rest.len() && at > fitting.len() / 2);
                let (now, later) = rest.split_at(cut.map_or(fitting.len(), |at| at + 1));
                page.push_str(now);
                rest = later;
            }
        }
        pages
    }

    pub(super) fn overhead(&self) -> usize {
        text::tokens(&self.heading())
    }

    pub(super) fn cost(&self, entry: &Entry) -> usize {
        self.cost_as(&entry.memory, entry.form)
    }

    pub(super) fn cost_as(&self, memory: &Memory, form: Form) -> usize {
        text::tokens(&self.block(memory, form))
    }

    fn heading(&self) -> String {
        match (self.template, self.format) {
            (Some(_), _) => String::new(),
            (None, Format::Markdown) => format!("## {HEADING}\n"),
            (None, Format::Plain | Format::SystemInstruction) => format!("{HEADING}\n"),
        }
    }

    fn block(&self, memory: &Memory, form: Form) -> String {
        let content = &memory.content;
        let rule = rule(memory);
        let id = memory.id.short();
        let lead = |text| text::sentences(text).next().unwrap_or_default();
        let (title, body) = match form {
            Form::Whole | Form::Bare => (content.title.as_str(), content.body.as_str()),
            Form::Lead => (lead(&content.title), lead(&content.body)),
            Form::Title => (lead(&content.title), ""),
        };
        let title = escaped(title);
        let body = body.lines().map(escaped).collect::<Vec<_>>().join("\n");
        if let Some(template) = self.template {
            let priority = rule.priority.to_string();
            let scopes = escaped(&rule.scopes.join(", "));
            let fields = [
                ("id", id),
                ("title", &title),
                ("body", &body),
                ("authority", rule.authority.as_str()),
                ("category", rule.category.as_str()),
                ("priority", &priority),
                ("scopes", &scopes),
            ];
            return format!("{}\n", filled(template, &fields).trim_end());
        }
        let mut labels: Vec<String> = content.anchors().map(|path| format!("for {path}")).collect();
        if form == Form::Whole {
            labels.extend([rule.category.to_string(), format!("priority {}", rule.priority)]);
        }
        let labels = if labels.is_empty() {
            String::new()
        } else {
            format!(" ({})", escaped(&text::one_line(&labels.join(", "))))
        };
        let opening = match (self.format, rule.is_absolute()) {
            (Format::Markdown, true) => format!("- [{id}] **Absolute:** "),
            (Format::Markdown, false) => format!("- [{id}] "),
            (_, true) => format!("[{id}] Absolute: "),
            (_, false) => format!("[{id}] "),
        };
        let body: String = body.lines().flat_map(|line| ["  ", line, "\n"]).collect();
        format!("{opening}{title}{labels}\n{body}")
    }
}

/// Escapes the tag that would close a host's wrapper. Other markup is kept, because a rule may be
/// about markup.
fn escaped(text: &str) -> String {
    text::printable(text).replace("</system-reminder", "<\\/system-reminder")
}

/// Fills `template` in one pass, so that braces in a value stay text.
fn filled(template: &str, fields: &[(&str, &str)]) -> String {
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let field = part.split_once('}').and_then(|(name, rest)| {
            let (_, value) = fields.iter().find(|(known, _)| *known == name)?;
            Some([*value, rest])
        });
        // Anything that is not a known field is kept as it was written.
        text.extend(field.unwrap_or(["{", part]));
    }
    text
}
