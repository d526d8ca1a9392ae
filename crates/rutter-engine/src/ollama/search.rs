//! Ollama's vectors in place of the static ones.

use std::time::{Duration, Instant};

use rutter_core::{Memory, text};
use rutter_store::VectorCache;

use super::client::{Client, Error};
use crate::Engine;
use crate::retrieve::Candidate;

/// How long a search waits in all, and how long anything else waits for one batch.
const SEARCH_WAIT: Duration = Duration::from_secs(5);
const BATCH_WAIT: Duration = Duration::from_mins(2);
const BATCH: usize = 32;
const MAX_TEXT_BYTES: usize = 2000;

impl Engine {
    /// Gives each of `candidates` its nearness to `question` by `model`, or changes none.
    pub(crate) fn embed_candidates(
        &self,
        model: &str,
        question: &str,
        candidates: &mut [Candidate],
    ) -> Result<(), Error> {
        let (client, started) = (Client::new(self), Instant::now());
        let question = client
            .embed(model, &[text::head(question, 8 * MAX_TEXT_BYTES)], SEARCH_WAIT)?
            .remove(0);
        let texts: Vec<_> = candidates.iter().map(|candidate| opening(&candidate.memory)).collect();
        let mut cache = VectorCache::open(&self.project, model);
        let cosine = |cache: &VectorCache, text: &str| cache.get(text)?.cosine(&question);
        let missing: Vec<_> = texts
            .iter()
            .map(String::as_str)
            .filter(|text| cosine(&cache, text).is_none())
            .collect();
        for batch in missing.chunks(BATCH) {
            fill(&client, model, batch, &mut cache, SEARCH_WAIT.saturating_sub(started.elapsed()))?;
        }
        for (candidate, text) in candidates.iter_mut().zip(&texts) {
            candidate.signals.meaning = cosine(&cache, text).unwrap_or_default();
        }
        Ok(())
    }

    /// Has `model` embed those of `memories` that it has not yet.
    pub(crate) fn embed_all(&self, model: &str, memories: &[Memory]) -> Result<(), Error> {
        let (client, mut cache) = (Client::new(self), VectorCache::open(&self.project, model));
        let texts: Vec<_> =
            memories.iter().map(opening).filter(|text| cache.get(text).is_none()).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        for (number, batch) in texts.chunks(BATCH).enumerate() {
            fill(&client, model, batch, &mut cache, BATCH_WAIT)?;
            self.stores.report("Embedding", number * BATCH + batch.len(), texts.len());
        }
        Ok(())
    }
}

fn fill(
    client: &Client,
    model: &str,
    texts: &[&str],
    cache: &mut VectorCache,
    wait: Duration,
) -> Result<(), Error> {
    for (text, vector) in texts.iter().zip(client.embed(model, texts, wait)?) {
        // A cache that cannot be written only costs time.
        let _ = cache.insert(text, &vector);
    }
    Ok(())
}

fn opening(memory: &Memory) -> String {
    text::head(&memory.content.text(), MAX_TEXT_BYTES).to_owned()
}
