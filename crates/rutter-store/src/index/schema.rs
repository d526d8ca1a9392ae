//! What the index holds for each memory.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rutter_core::anchor::{Anchor, AnchorChange, AnchorChanges};
use rutter_core::recall::vector::{SIGN_WORDS, Vector};
use rutter_core::recall::{Key, Metadata, terms};
use rutter_core::{Content, History, Memory, MemoryId, Review, State, Store, rules};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{TantivyDocument, Term};

use super::listing;
use super::metadata::{UNTIMED_BITS, pack};
use crate::model::Model;
use crate::progress::Progress;
use crate::project::Project;
use crate::source::Source;

/// Increase this whenever a memory would be indexed differently, so that older indexes are rebuilt.
pub(super) const VERSION: u32 = 13;

/// Strings that are looked up whole: the history's key, ids, anchors and exact cues.
pub(super) const KEY: Field = Field::from_field_id(0);
/// The terms of the text, already analysed.
pub(super) const TEXT: Field = Field::from_field_id(1);
/// [`Metadata`], packed. Only an active memory has it.
const METADATA: Field = Field::from_field_id(2);
pub(super) const METADATA_NAME: &str = "facts";
/// The [`Vector`] of the text.
const VECTOR: Field = Field::from_field_id(3);
/// The [`AnchorChanges`] of its anchors, as JSON.
const ANCHOR_CHANGES: Field = Field::from_field_id(4);
/// The first of the fields for the vector's sign bits. Every document has them, so that a scan can
/// read them as dense columns.
const FIRST_SIGNS: u32 = 5;
pub(super) const SIGN_NAMES: [&str; SIGN_WORDS] =
    ["signs0", "signs1", "signs2", "signs3", "signs4", "signs5"];
/// The first of the [columns](listing::columns) by which lists are filtered and ordered. A forgotten
/// memory has none.
const FIRST_LISTING: u32 = 11;
pub(super) const LISTING_NAMES: [&str; 3] = ["listed_facts", "listed_time", "listed_id"];
/// The first of the fields for records, of which there is one for each [`Source`].
const FIRST_RECORDS: u32 = 14;

pub(super) const ID_PREFIX: &str = "i";
pub(super) const ANCHOR_PREFIX: &str = "a";
/// The key of a rule without anchors is this prefix and its rank, so the keys sort as the rules do.
pub(super) const RULE_PREFIX: &str = "r";
/// The key of an active memory is this prefix, its metadata without the time, and its age.
pub(super) const AGE_PREFIX: &str = "n";
/// The key of every rule that binds and has a guard.
pub(super) const GUARDED: &str = "g";
/// The key of every history with a proposal.
pub(super) const PROPOSED: &str = "w";
/// The key of every memory with an edit that lost to a concurrent one.
pub(super) const IN_CONFLICT: &str = "x";
/// The key of every active memory that is the user's own words.
pub(super) const USERS_WORDS: &str = "q";
/// The key of an active memory with an end is this prefix and that time, so the keys sort by it.
pub(super) const UNTIL_PREFIX: &str = "u";

/// What documents are built from, besides records.
pub(crate) struct DocumentInputs<'a> {
    pub(crate) project: &'a Project,
    /// Set when the project's id has decided whether a memory is indexed.
    pub(crate) depends_on_project_id: Cell<bool>,
    pub(crate) model: Option<&'a Model>,
    pub(crate) anchor_changes: BTreeMap<Anchor, AnchorChange>,
    pub(crate) progress: &'a Progress,
    /// The time at which the new index is read. No document depends on it.
    pub(crate) now: Timestamp,
}

/// The field that holds the records from `source`, as they are in git.
fn records_field(source: Source) -> Field {
    Field::from_field_id(FIRST_RECORDS + source as u32)
}

pub(super) fn schema() -> Schema {
    let indexed = |tokenizer, option: IndexRecordOption| {
        let indexing = TextFieldIndexing::default().set_tokenizer(tokenizer);
        let indexing = indexing.set_index_option(option).set_fieldnorms(option.has_freq());
        TextOptions::default().set_indexing_options(indexing)
    };
    let mut builder = Schema::builder();
    builder.add_text_field("key", indexed("raw", IndexRecordOption::Basic));
    builder.add_text_field("text", indexed("whitespace", IndexRecordOption::WithFreqs));
    builder.add_u64_field(METADATA_NAME, FAST);
    builder.add_bytes_field("vector", STORED);
    builder.add_text_field("fates", STORED);
    for name in SIGN_NAMES.iter().chain(&LISTING_NAMES) {
        builder.add_u64_field(name, FAST);
    }
    for source in Source::ALL {
        builder.add_text_field(&format!("{source:?}"), STORED);
    }
    builder.build()
}

/// The records of one memory, each with its source.
pub(super) type Records = BTreeSet<(Source, String)>;

pub(super) fn records(document: &TantivyDocument) -> Records {
    let of_source = |source| {
        let texts = document.get_all(records_field(source)).filter_map(|value| value.as_str());
        texts.map(move |text| (source, text.to_owned()))
    };
    Source::ALL.into_iter().flat_map(of_source).collect()
}

pub(super) fn history(document: &TantivyDocument) -> History {
    let json = document.get_first(ANCHOR_CHANGES).and_then(|value| value.as_str());
    let changes = json.and_then(|json| serde_json::from_str(json).ok());
    fold(&records(document)).with_anchor_changes(changes.unwrap_or_default())
}

pub(super) fn vector(document: &TantivyDocument) -> Option<Vector> {
    document.get_first(VECTOR)?.as_bytes().map(Vector::from_bytes)
}

fn fold(records: &Records) -> History {
    let mut history = History::default();
    for (source, text) in records {
        source.add_to(&mut history, text);
    }
    history
}

/// The document of a history, unless its memory is another project's.
pub(super) fn document(
    key: &str,
    records: &Records,
    inputs: &DocumentInputs<'_>,
) -> Option<TantivyDocument> {
    let history = fold(records);
    let memory = history.memory();
    if let Some(Memory { store: Store::User, content, .. }) = &memory
        && let Some(id) = &content.project_id
    {
        inputs.depends_on_project_id.set(true);
        if !inputs.project.sees(id) {
            return None;
        }
    }
    let mut document = TantivyDocument::new();
    for (source, text) in records {
        document.add_text(records_field(*source), text);
    }
    document.add_text(KEY, history_key(key));
    for id in history.ids() {
        document.add_text(KEY, format!("{ID_PREFIX}{id}"));
    }
    // A lesson that was retired or forgotten must be recognised when it is learned again.
    for signature in history.signatures() {
        document.add_text(KEY, cue_key(&Key::Error(signature)));
    }
    let forgotten = memory.is_none().then(|| history.before_forgetting()).flatten();
    for key in memory.iter().chain(&forgotten).flat_map(|it| Key::of_words(&it.content)) {
        document.add_text(KEY, cue_key(&key));
    }
    let has_proposal = history.proposal().is_some();
    if has_proposal {
        document.add_text(KEY, PROPOSED);
    }
    if memory.as_ref().is_some_and(|memory| !memory.conflicts.is_empty() && !memory.hidden) {
        document.add_text(KEY, IN_CONFLICT);
    }
    if let Some(memory) = &memory {
        document.add_text(KEY, wording_key(&memory.content));
        for id in memory.content.replaced() {
            document.add_text(KEY, successor_key(id));
        }
        for (field, value) in (FIRST_LISTING..).zip(listing::columns(memory)) {
            document.add_u64(Field::from_field_id(field), value);
        }
    }
    let active = memory.filter(|it| it.content.state == State::Active && !it.hidden);
    let vector = active.and_then(|memory| add_active(&mut document, memory, has_proposal, inputs));
    let signs = vector.map_or([0; SIGN_WORDS], |vector| vector.signs());
    for (field, word) in (FIRST_SIGNS..).zip(signs) {
        document.add_u64(Field::from_field_id(field), word);
    }
    Some(document)
}

/// Adds what an active memory is found by, and returns its vector if it has one.
fn add_active(
    document: &mut TantivyDocument,
    mut memory: Memory,
    has_proposal: bool,
    inputs: &DocumentInputs<'_>,
) -> Option<Vector> {
    let mut changes = AnchorChanges::new();
    for anchor in Anchor::all_of(&memory.content) {
        document.add_text(KEY, anchor_key(&anchor));
        if let Some(change) = inputs.anchor_changes.get(&anchor) {
            changes.insert(anchor.path, change.clone());
        }
    }
    if !changes.is_empty() {
        let json = serde_json::to_string(&changes).expect("anchor changes are plain data");
        document.add_text(ANCHOR_CHANGES, json);
        memory.apply_anchor_changes(&changes);
    }
    for key in Key::all_of(&memory.content) {
        document.add_text(KEY, cue_key(&key));
    }
    if let Some(rank) = rules::rank(&memory).filter(|_| memory.content.anchors().count() == 0) {
        document.add_text(KEY, format!("{RULE_PREFIX}{rank:016x}"));
    }
    if memory.content.guard.is_some() {
        document.add_text(KEY, GUARDED);
    }
    if let Some(id) = &memory.content.project_id {
        document.add_text(KEY, project_key(id));
    }
    if memory.is_users_words {
        document.add_text(KEY, USERS_WORDS);
    }
    // Keeping a memory would turn down what is proposed about it, so the proposal goes first.
    if let Some(review) = memory.review_due().filter(|_| !has_proposal) {
        document.add_text(KEY, review_key(review));
    }
    if let Some(until) = memory.content.until {
        document.add_text(KEY, until_key(until));
    }
    document.add_text(TEXT, terms::of_content(&memory.content).join(" "));
    let metadata = pack(Metadata::of(&memory));
    document.add_u64(METADATA, metadata);
    document.add_text(KEY, age_key(metadata));
    let vector = inputs.model?.embed(&memory.content.text(), |_| 1.0)?;
    document.add_bytes(VECTOR, &vector.to_bytes());
    Some(vector)
}

/// The key of the active memories that wait for this kind of review.
pub(super) fn review_key(review: Review) -> String {
    format!("v{review:?}")
}

pub(super) fn project_key(id: &str) -> String {
    format!("j{id}")
}

/// The key of a memory with this packed metadata. The keys of memories that differ only in their
/// time are the same up to the space, and sort with the newest first.
fn age_key(packed: u64) -> String {
    let time = packed >> UNTIMED_BITS;
    let rest = packed ^ (time << UNTIMED_BITS);
    format!("{AGE_PREFIX}{rest:x} {:016x}", u64::MAX - time)
}

pub(super) fn until_key(until: Timestamp) -> String {
    format!("{UNTIL_PREFIX}{:016x}", until.as_second().max(0))
}

/// The key of the memories with the words of `content`. A match is checked, so part of the digest
/// is enough, and keeps the index small.
pub(super) fn wording_key(content: &Content) -> String {
    format!("d{:.10}", content.wording_digest().as_str())
}

/// The key of the memories that replace the one with this id.
pub(super) fn successor_key(id: &MemoryId) -> String {
    format!("s{id}")
}

pub(super) fn history_key(key: &str) -> String {
    format!("h{key}")
}

/// The key of an anchor. These keys sort in the same order as the anchors.
pub(super) fn anchor_key(anchor: &Anchor) -> String {
    format!("{ANCHOR_PREFIX}{} {}", anchor.commit, anchor.path)
}

pub(super) fn anchor(key: &str) -> Option<Anchor> {
    let (commit, path) = key.strip_prefix(ANCHOR_PREFIX)?.split_once(' ')?;
    Some(Anchor { commit: commit.to_owned(), path: path.to_owned() })
}

pub(super) fn cue_key(key: &Key) -> String {
    match key {
        Key::Error(signature) => format!("e{signature}"),
        Key::Command(shape) => format!("c{shape}"),
        Key::Fix(mark) => format!("f{mark}"),
        Key::Path(path) => format!("p{path}"),
        Key::Titled(name) => format!("t{name}"),
        Key::Mentioned(name) => format!("m{name}"),
        Key::Tagged(term) => format!("l{term}"),
        Key::Worded(term) => format!("k{term}"),
        Key::Said(term) => format!("y{term}"),
    }
}

pub(super) fn key_term(key: &str) -> Term {
    Term::from_field_text(KEY, key)
}
