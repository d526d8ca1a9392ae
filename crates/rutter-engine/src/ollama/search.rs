//! Judging meaning with Ollama's vectors instead of the static ones.

use std::time::{Duration, Instant};

use rutter_core::{Memory, text};
use rutter_store::{Lock, VectorCache};

use super::client::{Client, Error};
use crate::search::Candidate;
use crate::{Filter, Memories, StoreError, Workspace};

/// How long one search waits for Ollama in all.
const SEARCH_WAIT: Duration = Duration::from_secs(5);

/// How long `reindex` waits for one batch.
const BATCH_WAIT: Duration = Duration::from_mins(2);

const BATCH_SIZE: usize = 32;
const MAX_MEMORY_BYTES: usize = 2000;
const MAX_QUESTION_BYTES: usize = 16_000;

/// If an embedding model is configured, sets how close each candidate's meaning is to `question`.
/// On an error no candidate is changed, so their scores stay comparable.
pub(crate) fn score_meaning(
    workspace: &Workspace,
    question: &str,
    candidates: &mut [Candidate],
) -> Result<(), Error> {
    let model = workspace.settings().embedding_model.as_deref();
    let Some(model) = model.filter(|_| !candidates.is_empty()) else { return Ok(()) };
    let deadline = Instant::now() + SEARCH_WAIT;
    let client = Client::new(workspace);
    let question = text::head(question, MAX_QUESTION_BYTES);
    let question = client.embed(model, &[question], SEARCH_WAIT)?.remove(0);

    let mut cache = VectorCache::open(workspace.project(), model);
    let cosine = |cache: &VectorCache, text: &str| cache.get(text)?.cosine(&question);
    let texts: Vec<_> = candidates.iter().map(|candidate| text_of(&candidate.memory)).collect();
    let missing: Vec<_> =
        texts.iter().map(String::as_str).filter(|text| cosine(&cache, text).is_none()).collect();
    // A batch that runs out of time is lost whole, so the first ones are small.
    let mut rest = &missing[..];
    let mut size = 1;
    while !rest.is_empty() {
        let batch;
        (batch, rest) = rest.split_at(size.min(rest.len()));
        let wait = deadline.saturating_duration_since(Instant::now());
        match embed_into(&mut cache, &client, model, batch, wait) {
            Err(Error::Slow(_)) => return Err(Error::Behind),
            embedded => embedded?,
        }
        size = BATCH_SIZE.min(size * 2);
    }
    for (candidate, text) in candidates.iter_mut().zip(&texts) {
        candidate.signals.meaning = cosine(&cache, text).unwrap_or_default();
    }
    Ok(())
}

/// If an embedding model is configured, has it embed every memory that is not in the cache yet,
/// unless another process is doing so.
pub fn embed_all(memories: &Memories<'_>) -> crate::Result<()> {
    let workspace = memories.workspace();
    let Some(model) = &workspace.settings().embedding_model else { return Ok(()) };
    let _lock = match Lock::Embedding.take(workspace.project(), Duration::ZERO) {
        Err(StoreError::Busy(_)) => return Ok(()),
        lock => lock?,
    };
    let client = Client::new(workspace);
    let mut cache = VectorCache::open(workspace.project(), model);
    let texts: Vec<_> = memories.list(&Filter::default())?.iter().map(text_of).collect();
    let missing: Vec<_> =
        texts.iter().map(String::as_str).filter(|text| cache.get(text).is_none()).collect();
    for (number, batch) in missing.chunks(BATCH_SIZE).enumerate() {
        embed_into(&mut cache, &client, model, batch, BATCH_WAIT)?;
        workspace.stores().report("Embedding", number * BATCH_SIZE + batch.len(), missing.len());
    }
    Ok(())
}

fn embed_into(
    cache: &mut VectorCache,
    client: &Client,
    model: &str,
    texts: &[&str],
    wait: Duration,
) -> Result<(), Error> {
    for (text, vector) in texts.iter().zip(client.embed(model, texts, wait)?) {
        // If the cache cannot be written, the next search only takes longer.
        let _ = cache.insert(text, &vector);
    }
    Ok(())
}

/// The part of a memory that is embedded.
fn text_of(memory: &Memory) -> String {
    text::head(&memory.content.text(), MAX_MEMORY_BYTES).to_owned()
}
