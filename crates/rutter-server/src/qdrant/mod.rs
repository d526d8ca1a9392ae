//! Qdrant as the daemon's store.

mod collections;
mod point;
mod scoring;
mod search;

use std::time::Duration;

use qdrant_client::QdrantError;
use qdrant_client::qdrant::{
    Condition, CountPointsBuilder, DeletePointsBuilder, Filter, GetPointsBuilder, OrderByBuilder,
    PointsIdsList, PointsOperationResponse, Range, RetrievedPoint, ScrollPointsBuilder, UpdateMode,
    UpdateStatus, UpsertPointsBuilder, WriteOrdering, WriteOrderingType,
};
use rutter_core::recall::Hit;
use rutter_core::redact::Redactor;
use rutter_core::{Content, Memory, MemoryId, Record, settings};
use rutter_engine::Error;
use tonic::Status;

use self::point::{POSITION, Point, SHORT_ID, VERSION};
use crate::backend::{Backend, Criteria, Page};
use crate::workspaces::{Workspaces, status};

const TIMEOUT: Duration = Duration::from_secs(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// How many write ids a point keeps. If this many updates land between a writer's update and its
/// read back, the writer takes its own update for a conflict.
const MAX_WRITE_IDS: usize = 64;

/// Sends every write to a shard through its leader. Otherwise two replicas could each accept a
/// different update of the same version.
const ORDERED: WriteOrdering = WriteOrdering { r#type: WriteOrderingType::Strong as i32 };

pub(crate) struct Qdrant {
    client: qdrant_client::Qdrant,
    workspaces: Workspaces,
}

impl Qdrant {
    pub(crate) async fn open(
        url: &str,
        settings: &settings::Qdrant,
        workspaces: Workspaces,
    ) -> Result<Self, Status> {
        let config = qdrant_client::Qdrant::from_url(url).api_key(settings.api_key.clone());
        let client = config
            .timeout(TIMEOUT)
            .connect_timeout(CONNECT_TIMEOUT)
            .skip_compatibility_check()
            .build()
            .map_err(unavailable)?;
        collections::set_up(&client, settings).await.map_err(unavailable)?;
        Ok(Self { client, workspaces })
    }

    /// Finds the point of the memory `id`, and the collection that holds it.
    async fn locate(&self, id: &MemoryId) -> Result<(&'static str, Point), Status> {
        for collection in collections::ALL {
            let request = GetPointsBuilder::new(collection, vec![point::id(id)]).with_payload(true);
            let found = self.client.get_points(request).await.map_err(unavailable)?.result;
            if let Some(point) = found.first().and_then(|point| Point::from_payload(&point.payload))
            {
                return Ok((collection, point));
            }
        }
        Err(status(&Error::NotFound(id.to_string())))
    }

    /// Writes a new memory, or the next version of `old`. An update fails if another writer has
    /// changed the memory since `old` was read.
    async fn write(
        &self,
        old: Option<(&'static str, Point)>,
        content: Content,
    ) -> Result<Memory, Status> {
        let (old_collection, old_memory, mut write_ids) = match old {
            Some((collection, point)) => (Some(collection), Some(point.memory), point.write_ids),
            None => (None, None, Vec::new()),
        };
        let is_update = old_memory.is_some();
        let old_version = old_memory.as_ref().map_or(0, |memory| memory.version);
        let prepared = self.workspaces.run_as(content.origin, move |memories| {
            let record = memories.record_for(old_memory.as_ref(), content)?;
            let memory = Record::parse(record.as_str())
                .and_then(|record| Memory::from_daemon_record(record, old_version + 1))
                .expect("the record was just made from valid content");
            let embedding = scoring::embed(memories.workspace(), &memory.content.text());
            Ok((memory, record, embedding))
        });
        let (memory, record, embedding) = prepared.await?;

        let random = getrandom::u64().map_err(|error| status(&Error::Random(error)))?;
        let write_id = format!("{random:016x}");
        write_ids.insert(0, write_id.clone());
        write_ids.truncate(MAX_WRITE_IDS);
        let point = Point { memory, write_ids };

        let labels = crate::backend::Labels::of(&point.memory, self.workspaces.roster());
        let collection = old_collection.unwrap_or_else(|| collections::for_new_memory(&labels));
        let upsert =
            UpsertPointsBuilder::new(collection, vec![point.to_struct(labels, &record, embedding)])
                .wait(true)
                .ordering(ORDERED);
        // The client repeats a call when its connection breaks. In both modes the repeat does nothing.
        let upsert = if is_update {
            let is_unchanged = Condition::matches(VERSION, old_version.cast_signed());
            upsert.update_mode(UpdateMode::UpdateOnly).update_filter(Filter::must([is_unchanged]))
        } else {
            upsert.update_mode(UpdateMode::InsertOnly)
        };
        require_completed(self.client.upsert_points(upsert).await)?;
        if is_update {
            self.confirm_update(&point.memory.id, old_version, &write_id).await?;
        }
        Ok(point.memory)
    }

    /// Reads a point back to learn whether the update `write_id` was applied. Qdrant reports an
    /// upsert as completed even when its filter rejected it.
    async fn confirm_update(
        &self,
        id: &MemoryId,
        old_version: u64,
        write_id: &str,
    ) -> Result<(), Status> {
        let (_, current) = self.locate(id).await?;
        if current.memory.version == old_version {
            return Err(Status::unavailable("Qdrant does not show the write yet"));
        }
        if !current.write_ids.iter().any(|applied| applied == write_id) {
            return Err(status(&Error::Changed(current.memory.version)));
        }
        Ok(())
    }

    async fn count(&self, collection: &str, filter: Filter) -> Result<u64, Status> {
        let request = CountPointsBuilder::new(collection).filter(filter).exact(true);
        let response = self.client.count(request).await.map_err(unavailable)?;
        Ok(response.result.unwrap_or_default().count)
    }

    async fn scroll(&self, request: ScrollPointsBuilder) -> Result<Vec<RetrievedPoint>, Status> {
        Ok(self.client.scroll(request.with_payload(true)).await.map_err(unavailable)?.result)
    }
}

#[tonic::async_trait]
impl Backend for Qdrant {
    async fn list(
        &self,
        criteria: &Criteria,
        after: Option<u64>,
        limit: usize,
    ) -> Result<Page, Status> {
        let filter = point::filter(criteria);
        // An ordered scroll cannot take an offset, so a range on the position skips the earlier pages.
        let mut page_filter = filter.clone();
        if let Some(after) = after {
            let later = Range { gt: Some(after as f64), ..Range::default() };
            page_filter.must.push(Condition::range(POSITION, later));
        }
        let mut page = Page::default();
        for collection in collections::ALL {
            page.total += self.count(collection, filter.clone()).await?;
            let request = ScrollPointsBuilder::new(collection)
                .filter(page_filter.clone())
                .order_by(OrderByBuilder::new(POSITION))
                .limit(limit.try_into().unwrap_or(u32::MAX));
            for RetrievedPoint { payload, .. } in self.scroll(request).await? {
                let Some(position) = point::unsigned(&payload, POSITION) else { continue };
                let message = Point::from_payload(&payload).map(|point| (&point.memory).into());
                page.memories.push((position, message));
            }
        }
        page.memories.sort_by_key(|(position, _)| *position);
        page.memories.truncate(limit);
        Ok(page)
    }

    async fn get(&self, prefix: &str) -> Result<Memory, Status> {
        let mut found = Vec::new();
        for collection in collections::ALL {
            let filter = Filter::must([point::one_of(SHORT_ID, [&prefix[..MemoryId::SHORT_LEN]])]);
            let points = self.scroll(ScrollPointsBuilder::new(collection).filter(filter)).await?;
            let memories =
                points.iter().filter_map(|point| Some(Point::from_payload(&point.payload)?.memory));
            found.extend(memories.filter(|memory| memory.id.as_str().starts_with(prefix)));
        }
        let prefix = prefix.to_owned();
        let candidates = found.iter().map(|memory| memory.id.to_string()).collect();
        match found.len() {
            0 => Err(status(&Error::NotFound(prefix))),
            1 => Ok(found.remove(0)),
            _ => Err(status(&Error::Ambiguous { prefix, candidates })),
        }
    }

    async fn create(&self, content: Content) -> Result<Memory, Status> {
        self.write(None, content).await
    }

    async fn update(&self, old: Memory, content: Content) -> Result<Memory, Status> {
        let (collection, current) = self.locate(&old.id).await?;
        if current.memory.version != old.version {
            return Err(status(&Error::Changed(current.memory.version)));
        }
        self.write(Some((collection, current)), content).await
    }

    async fn delete(&self, memory: Memory) -> Result<(), Status> {
        let (collection, _) = self.locate(&memory.id).await?;
        let delete = DeletePointsBuilder::new(collection)
            .points(PointsIdsList { ids: vec![point::id(&memory.id)] });
        require_completed(self.client.delete_points(delete.wait(true).ordering(ORDERED)).await)
    }

    async fn search(
        &self,
        query: String,
        criteria: Criteria,
        limit: usize,
    ) -> Result<Vec<Hit>, Status> {
        self.hybrid_search(query, &criteria, limit).await
    }

    async fn check(&self) -> Result<(), Status> {
        let exists =
            self.client.collection_exists(collections::ALL[0]).await.map_err(unavailable)?;
        exists.then_some(()).ok_or_else(|| Status::unavailable("Qdrant has lost the collection"))
    }
}

fn require_completed(outcome: Result<PointsOperationResponse, QdrantError>) -> Result<(), Status> {
    match outcome.map_err(unavailable)?.result.unwrap_or_default().status() {
        UpdateStatus::Completed => Ok(()),
        other => Err(Status::unavailable(format!(
            "Qdrant did not complete the write: {}",
            other.as_str_name()
        ))),
    }
}

/// Reports any error from Qdrant as `UNAVAILABLE`. The caller's request was already validated, so it
/// is not at fault, even if Qdrant says that an argument is invalid.
#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn unavailable(error: QdrantError) -> Status {
    let problem = match &error {
        QdrantError::ResponseError { status } => status.message().to_owned(),
        other => other.to_string(),
    };
    Status::unavailable(format!("Qdrant: {}", Redactor::default().text(&problem)))
}
