//! What the index holds for each memory.

use std::collections::BTreeSet;

use rutter_core::anchor::{Anchor, AnchorChanges};
use rutter_core::recall::vector::{SIGN_WORDS, Vector};
use rutter_core::recall::{Key, Metadata, terms};
use rutter_core::{History, Kind, Memory, Origin, State, Store, rules};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{TantivyDocument, Term};

use super::Derivation;
use crate::shelf::Shelf;

/// Changes whenever a memory would be indexed differently, which makes older indexes rebuild.
pub(super) const VERSION: u32 = 5;

/// Strings that are looked up whole: the history's key, ids, anchors and exact cues.
pub(super) const KEY: Field = Field::from_field_id(0);
/// The terms of the text, already analysed.
pub(super) const TEXT: Field = Field::from_field_id(1);
/// [`Metadata`], packed. Only a memory in use has them.
const FACTS: Field = Field::from_field_id(2);
pub(super) const FACTS_NAME: &str = "facts";
/// The [`Vector`] of the text.
const VECTOR: Field = Field::from_field_id(3);
/// The [`AnchorChanges`] of its anchors, as JSON.
const FATES: Field = Field::from_field_id(4);
/// The vector's signs, which every document has so that a scan can read them in a row.
const FIRST_SIGNS: u32 = 5;
pub(super) const SIGN_NAMES: [&str; SIGN_WORDS] =
    ["signs0", "signs1", "signs2", "signs3", "signs4", "signs5"];
const FIRST_RECORDS: u32 = 11;

pub(super) const ID_PREFIX: &str = "i";
pub(super) const ANCHOR_PREFIX: &str = "a";
/// Before the rank of a rule that waits for no path, so that the keys sort as the rules do.
pub(super) const RULE_PREFIX: &str = "r";
/// The key of every history with a proposal.
pub(super) const PROPOSED: &str = "w";

/// The field that holds the records from `shelf`, as they are in git.
fn records_field(shelf: Shelf) -> Field {
    Field::from_field_id(FIRST_RECORDS + shelf as u32)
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
    builder.add_u64_field(FACTS_NAME, FAST);
    builder.add_bytes_field("vector", STORED);
    builder.add_text_field("fates", STORED);
    for name in SIGN_NAMES {
        builder.add_u64_field(name, FAST);
    }
    for shelf in Shelf::ALL {
        builder.add_text_field(&format!("{shelf:?}"), STORED);
    }
    builder.build()
}

/// The records of one memory, each with its shelf.
pub(super) type Records = BTreeSet<(Shelf, String)>;

pub(super) fn records(document: &TantivyDocument) -> Records {
    let of_shelf = |shelf| {
        let texts = document.get_all(records_field(shelf)).filter_map(|value| value.as_str());
        texts.map(move |text| (shelf, text.to_owned()))
    };
    Shelf::ALL.into_iter().flat_map(of_shelf).collect()
}

pub(super) fn history(document: &TantivyDocument) -> History {
    let fates =
        document.get_first(FATES).and_then(|json| serde_json::from_str(json.as_str()?).ok());
    fold(&records(document)).with_anchor_changes(fates.unwrap_or_default())
}

pub(super) fn vector(document: &TantivyDocument) -> Option<Vector> {
    document.get_first(VECTOR)?.as_bytes().map(Vector::from_bytes)
}

fn fold(records: &Records) -> History {
    let mut history = History::default();
    for (shelf, text) in records {
        shelf.add_to(&mut history, text);
    }
    history
}

/// The document of a history, unless its memory is another project's.
pub(super) fn document(
    key: &str,
    records: &Records,
    derivation: &Derivation<'_>,
) -> Option<TantivyDocument> {
    let (mut document, history) = (TantivyDocument::new(), fold(records));
    let memory = history.memory();
    if let Some(Memory { store: Store::User, content, .. }) = &memory
        && let Some(id) = &content.project_id
    {
        derivation.needs_id.set(true);
        derivation.project.sees(id).then_some(())?;
    }
    for (shelf, text) in records {
        document.add_text(records_field(*shelf), text);
    }
    document.add_text(KEY, history_key(key));
    for id in history.ids() {
        document.add_text(KEY, format!("{ID_PREFIX}{id}"));
    }
    // A lesson that was retired or forgotten must be recognised when it is learned again.
    for signature in history.signatures() {
        document.add_text(KEY, cue_key(&Key::Error(signature.to_owned())));
    }
    if history.proposal().is_some() {
        document.add_text(KEY, PROPOSED);
    }
    let mut signs = [0; SIGN_WORDS];
    if let Some(mut memory) = memory.filter(|memory| memory.content.state == State::Active) {
        let mut fates = AnchorChanges::new();
        for anchor in Anchor::all_of(&memory.content) {
            document.add_text(KEY, anchor_key(&anchor));
            fates.extend(derivation.watch.fate(&anchor).map(|fate| (anchor.path, fate.clone())));
        }
        if !fates.is_empty() {
            document.add_text(FATES, serde_json::to_string(&fates).expect("fates are plain data"));
            memory.apply_anchor_changes(&fates);
        }
        for key in Key::all_of(&memory.content) {
            document.add_text(KEY, cue_key(&key));
        }
        if let Some(rank) = rules::rank(&memory).filter(|_| memory.content.anchors().count() == 0) {
            document.add_text(KEY, format!("{RULE_PREFIX}{rank:016x}"));
        }
        if let Some(id) = &memory.content.project_id {
            document.add_text(KEY, project_key(id));
        }
        document.add_text(TEXT, terms::of_content(&memory.content).join(" "));
        document.add_u64(FACTS, pack(Metadata::of(&memory)));
        if let Some(vector) =
            derivation.model.and_then(|model| model.embed(&memory.content.text(), |_| 1.0))
        {
            document.add_bytes(VECTOR, &vector.to_bytes());
            signs = vector.signs();
        }
    }
    for (field, word) in (FIRST_SIGNS..).zip(signs) {
        document.add_u64(Field::from_field_id(field), word);
    }
    Some(document)
}

pub(super) fn project_key(id: &str) -> String {
    format!("j{id}")
}

pub(super) fn history_key(key: &str) -> String {
    format!("h{key}")
}

/// These sort as anchors do.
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
    }
}

pub(super) fn key_term(key: &str) -> Term {
    Term::from_field_text(KEY, key)
}

/// The time takes the high bits, so that packed facts sort by it.
fn pack(facts: Metadata) -> u64 {
    let labels = [
        u8::from(facts.is_background) << 7 | facts.kind as u8,
        (facts.store as u8) << 4 | facts.origin as u8,
        facts.sessions,
    ];
    let updated = facts.updated.max(0).unsigned_abs();
    labels.into_iter().fold(updated, |packed, byte| packed << 8 | u64::from(byte))
}

pub(super) fn unpack(packed: u64) -> Option<Metadata> {
    let [.., kind, place, sessions] = packed.to_be_bytes();
    Some(Metadata {
        kind: *Kind::ALL.get(usize::from(kind & 0xf))?,
        store: *Store::ALL.get(usize::from(place >> 4))?,
        origin: *Origin::ALL.get(usize::from(place & 0xf))?,
        sessions,
        is_background: kind >> 7 == 1,
        updated: (packed >> 24).cast_signed(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_survive_packing() {
        let (kind, store, origin) = (Kind::Blocker, Store::User, Origin::Sync);
        let facts = Metadata {
            kind,
            store,
            origin,
            sessions: 255,
            is_background: true,
            updated: 253_402_207_200,
        };
        assert_eq!(unpack(pack(facts)), Some(facts));
    }
}
