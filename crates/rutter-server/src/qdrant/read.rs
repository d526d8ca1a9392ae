//! Reading a collection so that every acknowledged write shows, within the limits of strict mode.

use qdrant_client::qdrant::read_consistency::Value as Consistency;
use qdrant_client::qdrant::{
    Condition, CountPointsBuilder, Filter, GetPointsBuilder, OrderByBuilder, PointId,
    QueryPointsBuilder, Range, ReadConsistencyType, RetrievedPoint, ScoredPoint,
    ScrollPointsBuilder,
};
use tonic::{Code, Status};

use super::collections::{Collection, majority};
use super::connection::failure;
use super::point::{self, DELETED, POSITION, Point};

/// Asks every replica, and gives each point on which most of them agree. It fails if one is down.
const MAJORITY: Consistency = Consistency::Type(ReadConsistencyType::Majority as i32);

const ONE_REPLICA: Consistency = Consistency::Factor(1);

/// How many ids to fetch at a time in order to count them.
const COUNT_BATCH: usize = 10_000;

impl Collection {
    /// The points with these ids, without those that this version of Rutter cannot read.
    pub(super) async fn get(&self, ids: Vec<PointId>) -> Result<Vec<Point>, Status> {
        Ok(readable(&self.retrieve(ids).await?))
    }

    /// Whether the point with this id is a [tombstone](point::tombstone).
    pub(super) async fn is_deleted(&self, id: PointId) -> Result<bool, Status> {
        Ok(self.retrieve(vec![id]).await?.iter().any(|point| point.payload.contains_key(DELETED)))
    }

    /// Up to `limit` of the points that `filter` admits.
    pub(super) async fn matching(
        &self,
        filter: Filter,
        limit: usize,
    ) -> Result<Vec<Point>, Status> {
        let request = ScrollPointsBuilder::new(self.name).filter(filter).limit(self.limit(limit));
        Ok(readable(&self.scroll(request).await?))
    }

    /// The points that `filter` admits past the position `after`, in order and each with its
    /// position. There are fewer than `limit` only if there are no more.
    pub(super) async fn in_order(
        &self,
        filter: &Filter,
        mut after: Option<u64>,
        limit: usize,
    ) -> Result<Vec<(u64, Option<Point>)>, Status> {
        let mut found = Vec::new();
        while found.len() < limit {
            // An ordered scroll cannot take an offset, so a range skips the earlier points.
            let mut rest = filter.clone();
            if let Some(after) = after {
                let later = Range { gt: Some(after as f64), ..Range::default() };
                rest.must.push(Condition::range(POSITION, later));
            }
            let wanted = self.limit(limit - found.len());
            let request = ScrollPointsBuilder::new(self.name)
                .filter(rest)
                .order_by(OrderByBuilder::new(POSITION))
                .limit(wanted);
            let points = self.scroll(request).await?;
            let mut batch: Vec<_> = points.iter().filter_map(with_position).collect();
            batch.sort_by_key(|(position, _)| *position);
            // Replicas that differ cut their answers at different points, so on a cluster a short
            // batch need not be the last.
            let is_last =
                batch.is_empty() || (self.replicas == 1 && points.len() < wanted as usize);
            after = batch.last().map(|(position, _)| *position);
            found.append(&mut batch);
            if is_last {
                break;
            }
        }
        Ok(found)
    }

    /// How many points `filter` admits.
    pub(super) async fn count(&self, filter: &Filter) -> Result<u64, Status> {
        if self.allows_exact_count {
            let request = CountPointsBuilder::new(self.name)
                .filter(filter.clone())
                .exact(true)
                .read_consistency(self.quorum());
            let response = Box::pin(self.client.count(request)).await.map_err(failure)?;
            return Ok(response.result.unwrap_or_default().count);
        }
        // Qdrant's other count is only an estimate, so the ids are counted here.
        let mut request = ScrollPointsBuilder::new(self.name)
            .filter(filter.clone())
            .with_payload(false)
            .limit(self.limit(COUNT_BATCH))
            .read_consistency(self.quorum());
        let mut count = 0;
        loop {
            let response = Box::pin(self.client.scroll(request.clone())).await.map_err(failure)?;
            count += response.result.len() as u64;
            let Some(next) = response.next_page_offset else { return Ok(count) };
            request = request.offset(next);
        }
    }

    /// The answers to a search. On a cluster, some may be out of date.
    pub(super) async fn query(
        &self,
        request: QueryPointsBuilder,
    ) -> Result<Vec<ScoredPoint>, Status> {
        let ask = |consistency| self.query_once(request.clone().read_consistency(consistency));
        // Replicas agree on a point only if they give it the same score, which they often do not.
        self.vote(self.replicas > 1, ask).await
    }

    /// As much of `wanted` as one request may ask for.
    pub(super) fn limit(&self, wanted: usize) -> u32 {
        u32::try_from(wanted).unwrap_or(u32::MAX).min(self.max_limit)
    }

    async fn retrieve(&self, ids: Vec<PointId>) -> Result<Vec<RetrievedPoint>, Status> {
        let request = GetPointsBuilder::new(self.name, ids).with_payload(true);
        let ask = |consistency| self.get_once(request.clone().read_consistency(consistency));
        self.vote(self.can_tie(), ask).await
    }

    async fn scroll(&self, request: ScrollPointsBuilder) -> Result<Vec<RetrievedPoint>, Status> {
        let request = request.with_payload(true);
        let ask = |consistency| self.scroll_once(request.clone().read_consistency(consistency));
        self.vote(self.can_tie(), ask).await
    }

    /// Reads what most replicas hold, which includes every acknowledged write.
    ///
    /// Qdrant leaves out a point on which the vote is tied, as it is while a write is under way. A
    /// rule must not vanish while it is edited, so such a point is taken from one replica.
    async fn vote<T: Identified, F: Future<Output = Result<Vec<T>, Status>>>(
        &self,
        mut can_tie: bool,
        ask: impl Fn(Consistency) -> F,
    ) -> Result<Vec<T>, Status> {
        let mut points = match ask(MAJORITY).await {
            Err(status) if status.code() == Code::Unavailable && self.replicas > 1 => {
                can_tie = true;
                ask(self.quorum()).await?
            }
            answer => answer?,
        };
        if can_tie {
            let mut disputed = ask(ONE_REPLICA).await?;
            disputed.retain(|point| points.iter().all(|agreed| agreed.id() != point.id()));
            points.append(&mut disputed);
        }
        Ok(points)
    }

    fn can_tie(&self) -> bool {
        self.replicas.is_multiple_of(2)
    }

    /// The fewest replicas among which one must have each acknowledged write. They must all agree.
    fn quorum(&self) -> Consistency {
        Consistency::Factor((self.replicas - majority(self.replicas) + 1).into())
    }

    async fn get_once(&self, request: GetPointsBuilder) -> Result<Vec<RetrievedPoint>, Status> {
        Ok(Box::pin(self.client.get_points(request)).await.map_err(failure)?.result)
    }

    async fn scroll_once(
        &self,
        request: ScrollPointsBuilder,
    ) -> Result<Vec<RetrievedPoint>, Status> {
        Ok(Box::pin(self.client.scroll(request)).await.map_err(failure)?.result)
    }

    async fn query_once(&self, request: QueryPointsBuilder) -> Result<Vec<ScoredPoint>, Status> {
        Ok(Box::pin(self.client.query(request)).await.map_err(failure)?.result)
    }
}

/// A point in one of Qdrant's answers.
trait Identified {
    fn id(&self) -> Option<&PointId>;
}

impl Identified for RetrievedPoint {
    fn id(&self) -> Option<&PointId> {
        self.id.as_ref()
    }
}

impl Identified for ScoredPoint {
    fn id(&self) -> Option<&PointId> {
        self.id.as_ref()
    }
}

fn readable(points: &[RetrievedPoint]) -> Vec<Point> {
    points.iter().filter_map(|point| Point::from_payload(&point.payload)).collect()
}

fn with_position(RetrievedPoint { payload, .. }: &RetrievedPoint) -> Option<(u64, Option<Point>)> {
    Some((point::unsigned(payload, POSITION)?, Point::from_payload(payload)))
}
