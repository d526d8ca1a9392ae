//! The document of a turn: its terms and labels, and where its text is. The text is not stored.

use rutter_core::conversation::Turn;
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{IndexBuilder, IndexSettings, TantivyDocument};

pub(super) const TEXT: Field = Field::from_field_id(0);
pub(super) const LABELS: Field = Field::from_field_id(1);
pub(super) const CONVERSATION: Field = Field::from_field_id(2);

/// The names of the columns, in the order of their fields, which start with [`CONVERSATION`].
pub(super) const COLUMNS: [&str; 4] = ["conversation", "offset", "second", "length"];

/// An index of another version is made anew. Change this with the schema, or with how terms are made.
pub(super) const VERSION: &str = "1";

/// Something that turns can be filtered by.
#[derive(Debug, Clone, Copy)]
pub enum Label {
    /// The name of the host.
    Host,
    /// The branch.
    Branch,
    /// A file that was read or changed.
    File,
}

impl Label {
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Host => "h",
            Self::Branch => "b",
            Self::File => "f",
        }
    }
}

pub(super) fn builder() -> IndexBuilder {
    let indexed = |tokenizer, option| {
        let indexing = TextFieldIndexing::default().set_tokenizer(tokenizer);
        TextOptions::default()
            .set_indexing_options(indexing.set_index_option(option).set_fieldnorms(false))
    };
    let mut schema = Schema::builder();
    schema.add_text_field("text", indexed("whitespace", IndexRecordOption::WithFreqs));
    schema.add_text_field("labels", indexed("raw", IndexRecordOption::Basic));
    schema.add_u64_field(COLUMNS[0], FAST | INDEXED);
    for name in &COLUMNS[1..] {
        schema.add_u64_field(name, FAST);
    }
    let settings =
        IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
    IndexBuilder::new().schema(schema.build()).settings(settings)
}

pub(super) fn document(conversation: u64, offset: u64, turn: &Turn) -> TantivyDocument {
    let mut document = TantivyDocument::new();
    let terms = turn.terms();
    document.add_text(TEXT, terms.join(" "));

    let branch = turn.branch.iter().map(|branch| (Label::Branch, branch.as_str()));
    let files = turn.files.iter().map(|file| (Label::File, file.as_str()));
    for (label, value) in [(Label::Host, turn.host.as_str())].into_iter().chain(branch).chain(files)
    {
        document.add_text(LABELS, [label.prefix(), value].concat());
    }

    let second = turn.at.as_second().try_into().unwrap_or_default();
    let values = [conversation, offset, second, terms.len() as u64];
    for (field, value) in (CONVERSATION.field_id()..).zip(values) {
        document.add_u64(Field::from_field_id(field), value);
    }
    document
}
