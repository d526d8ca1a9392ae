//! Hybrid search. Qdrant's fusion picks the candidates, and the engine gives them absolute scores.

use qdrant_client::qdrant::vector_output::Vector as Output;
use qdrant_client::qdrant::{
    Fusion, PrefetchQueryBuilder, Query, QueryPointsBuilder, ScoredPoint, VectorInput,
};
use rutter_core::recall::vector::Vector;
use rutter_core::recall::{Cue, Hit, terms};
use rutter_engine::Found;
use tonic::Status;

use super::point::{self, DENSE, MODEL, Point, SPARSE};
use super::{Qdrant, collections, unavailable};
use crate::backend::Criteria;

/// The least number of candidates that words, and meaning, each put forward.
const POOL: usize = 30;

impl Qdrant {
    pub(super) async fn best(
        &self,
        query: String,
        criteria: &Criteria,
        limit: usize,
    ) -> Result<Vec<Hit>, Status> {
        let text = Cue::question(&query).text;
        let words = point::sparse(&terms::of(&text), false);
        let meaning = self.engines.run(move |engine| Ok(engine.embed(&text))).await?;
        let mut pools = Vec::new();
        for collection in collections::ALL.into_iter().filter(|_| !words.is_empty()) {
            pools.push(
                self.candidates(
                    collection,
                    &words,
                    meaning.as_ref(),
                    criteria,
                    limit.max(POOL) as u64,
                )
                .await?,
            );
        }
        // Each collection has an IDF of its own, so only finished scores compare.
        let judged = self.engines.run(move |engine| {
            Ok(pools
                .into_iter()
                .flat_map(|found| engine.judge(&query, found, limit).hits)
                .collect::<Vec<_>>())
        });
        let mut hits = judged.await?;
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
        Ok(hits)
    }

    async fn candidates(
        &self,
        collection: &str,
        words: &[(u32, f32)],
        meaning: Option<&(Vector, String)>,
        criteria: &Criteria,
        pool: u64,
    ) -> Result<Vec<Found>, Status> {
        let (filter, words) =
            (point::filter(criteria), Query::new_nearest(VectorInput::from(words)));
        let by_words = QueryPointsBuilder::new(collection)
            .query(words.clone())
            .using(SPARSE)
            .filter(filter.clone())
            .limit(pool);
        let mut fused = QueryPointsBuilder::new(collection)
            .add_prefetch(
                PrefetchQueryBuilder::default()
                    .query(words)
                    .using(SPARSE)
                    .filter(filter.clone())
                    .limit(pool),
            )
            .query(Fusion::Rrf)
            .limit(2 * pool)
            .with_payload(true)
            .with_vectors(true);
        if let Some((vector, tag)) = meaning {
            let mut filter = filter;
            filter.must.push(point::one_of(MODEL, [tag.as_str()]));
            let by_meaning =
                PrefetchQueryBuilder::default().query(Query::new_nearest(point::dense(vector)));
            fused = fused.add_prefetch(by_meaning.using(DENSE).filter(filter).limit(pool));
        }
        let (by_words, fused) = (self.query(by_words).await?, self.query(fused).await?);
        let found = |point: ScoredPoint| {
            Some(Found {
                bm25: by_words
                    .iter()
                    .find(|other| other.id == point.id)
                    .map_or(0.0, |other| other.score),
                meaning: meaning.and_then(|meaning| cosine(&point, meaning)).unwrap_or_default(),
                memory: Point::read(&point.payload)?.memory,
            })
        };
        Ok(fused.into_iter().filter_map(found).collect())
    }

    async fn query(&self, query: QueryPointsBuilder) -> Result<Vec<ScoredPoint>, Status> {
        Ok(Box::pin(self.client.query(query)).await.map_err(unavailable)?.result)
    }
}

fn cosine(point: &ScoredPoint, (asked, tag): &(Vector, String)) -> Option<f32> {
    point.payload.get(MODEL)?.as_str().filter(|model| *model == tag)?;
    let Output::Dense(own) = point.vectors.as_ref()?.get_vector_by_name(DENSE)? else {
        return None;
    };
    Vector::quantised(&own.data)?.0.cosine(&Vector::quantised(&point::dense(asked))?.0)
}
