//! Hybrid search. Qdrant's fusion picks the candidates, and the engine gives them absolute scores.

use qdrant_client::qdrant::vector_output::Vector as Output;
use qdrant_client::qdrant::{
    Fusion, PrefetchQueryBuilder, Query, QueryPointsBuilder, ScoredPoint, VectorInput,
};
use rutter_core::recall::vector::Vector;
use rutter_core::recall::{Cue, Hit, terms};
use tonic::Status;

use super::Qdrant;
use super::collections::Collection;
use super::point::{self, DENSE, Embedding, MODEL, Point, SPARSE};
use super::scoring::{self, Match};
use crate::backend::{Criteria, Labels};

/// The minimum number of candidates to fetch from the keyword search, and from the vector search.
const MIN_CANDIDATES: usize = 30;

impl Qdrant {
    pub(super) async fn hybrid_search(
        &self,
        query: String,
        criteria: &Criteria,
        limit: usize,
    ) -> Result<Vec<Hit>, Status> {
        let text = Cue::question(&query).text;
        let keywords = point::term_counts(&terms::of(&text));
        if keywords.is_empty() {
            return Ok(Vec::new());
        }
        let embedding =
            self.workspaces.run(move |workspace| Ok(scoring::embed(workspace, &text))).await?;
        let pool_size = limit.max(MIN_CANDIDATES);
        let mut pools = Vec::new();
        for collection in self.collections().await? {
            let search = collection.candidates(&keywords, embedding.as_ref(), criteria, pool_size);
            let mut pool = Box::pin(search).await?;
            if collection.replicas > 1 && !pool.is_empty() {
                pool = self.up_to_date(&collection, &pool, criteria).await?;
            }
            pools.push(pool);
        }
        // Each collection has its own IDF, so raw BM25 scores cannot be compared between them.
        // Score each pool separately, and merge by the final scores.
        let scored = self.workspaces.run(move |workspace| {
            let hits =
                pools.into_iter().flat_map(|pool| scoring::rank(workspace, &query, pool, limit));
            Ok(hits.collect::<Vec<_>>())
        });
        let mut hits = scored.await?;
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
        Ok(hits)
    }

    /// Reads the memories of `pool` again, because a replica that lags may have found them.
    async fn up_to_date(
        &self,
        collection: &Collection,
        pool: &[Match],
        criteria: &Criteria,
    ) -> Result<Vec<Match>, Status> {
        let ids = pool.iter().map(|found| point::id(&found.memory.id)).collect();
        let points = collection.get(ids).await?;
        let refresh = |Point { memory, .. }| {
            let found = pool.iter().find(|found| found.memory.id == memory.id)?;
            let is_admitted = criteria.admits(&Labels::of(&memory, self.workspaces.roster()));
            is_admitted.then_some(Match { memory, bm25: found.bm25, meaning: found.meaning })
        };
        Ok(points.into_iter().filter_map(refresh).collect())
    }
}

impl Collection {
    /// The best matches, each with its BM25 score and its cosine similarity.
    async fn candidates(
        &self,
        keywords: &[(u32, f32)],
        embedding: Option<&Embedding>,
        criteria: &Criteria,
        pool_size: usize,
    ) -> Result<Vec<Match>, Status> {
        let fused_size = u64::from(self.limit(2 * pool_size));
        let pool_size = u64::from(self.limit(pool_size));
        let filter = point::filter(criteria);
        let keywords = Query::new_nearest(VectorInput::from(keywords));
        // A fused query returns only fused scores, so a second query fetches the BM25 scores.
        let keyword_query = QueryPointsBuilder::new(self.name)
            .query(keywords.clone())
            .using(SPARSE)
            .filter(filter.clone())
            .limit(pool_size);
        let keyword_prefetch = PrefetchQueryBuilder::default()
            .query(keywords)
            .using(SPARSE)
            .filter(filter.clone())
            .limit(pool_size);
        let mut fused_query = QueryPointsBuilder::new(self.name)
            .add_prefetch(keyword_prefetch)
            .query(Fusion::Rrf)
            .limit(fused_size)
            .with_payload(true)
            .with_vectors(true);
        if let Some((vector, model)) = embedding {
            let mut same_model = filter;
            same_model.must.push(point::one_of(MODEL, [model.as_str()]));
            let vector_prefetch = PrefetchQueryBuilder::default()
                .query(Query::new_nearest(point::dense(vector)))
                .using(DENSE)
                .filter(same_model)
                .limit(pool_size);
            fused_query = fused_query.add_prefetch(vector_prefetch);
        }
        let keyword_matches = self.query(keyword_query).await?;
        let fused_matches = self.query(fused_query).await?;
        let candidate = |point: ScoredPoint| {
            let keyword_match = keyword_matches.iter().find(|other| other.id == point.id);
            let similarity = embedding.and_then(|embedding| cosine(&point, embedding));
            Some(Match {
                bm25: keyword_match.map_or(0.0, |found| found.score),
                meaning: similarity.unwrap_or_default(),
                memory: Point::from_payload(&point.payload)?.memory,
            })
        };
        Ok(fused_matches.into_iter().filter_map(candidate).collect())
    }
}

/// The cosine similarity of a point to the query, or `None` if another model embedded the point.
fn cosine(point: &ScoredPoint, (query, model): &Embedding) -> Option<f32> {
    if point.payload.get(MODEL)?.as_str()? != model {
        return None;
    }
    let Output::Dense(stored) = point.vectors.as_ref()?.get_vector_by_name(DENSE)? else {
        return None;
    };
    let (stored, _) = Vector::quantised(&stored.data)?;
    let (query, _) = Vector::quantised(&point::dense(query))?;
    stored.cosine(&query)
}
