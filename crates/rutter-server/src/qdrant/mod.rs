//! Qdrant as the daemon's store.

mod collections;
mod connection;
mod point;
mod read;
mod scoring;
mod search;

use std::sync::Arc;

use qdrant_client::QdrantError;
use qdrant_client::qdrant::{
    Condition, DeletePointsBuilder, Filter, PointStruct, PointsIdsList, PointsOperationResponse,
    UpdateMode, UpdateStatus, UpsertPointsBuilder, WriteOrdering, WriteOrderingType,
};
use rutter_core::recall::Hit;
use rutter_core::{Content, Kind, Memory, MemoryId, Record, settings};
use rutter_engine::{Error, Target};
use tokio::sync::Mutex;
use tonic::{Code, Status};

use self::collections::{AGENT_MEMORY, Collection, MEMORY};
use self::connection::failure;
use self::point::{Point, SHORT_ID, VERSION};
use crate::backend::{Backend, Criteria, Labels, Page};
use crate::workspaces::{Workspaces, status};

/// How many write ids a point keeps. If this many updates land between a writer's update and its
/// read back, the writer takes its own update for a conflict.
const MAX_WRITE_IDS: usize = 64;

/// How many memories with one short id are looked at.
const MAX_NAMESAKES: usize = 10;

/// Sends every write to a shard through its leader. Otherwise two replicas could each accept a
/// different update of the same version.
const ORDERED: WriteOrdering = WriteOrdering { r#type: WriteOrderingType::Strong as i32 };

pub(crate) struct Qdrant {
    client: Arc<qdrant_client::Qdrant>,
    settings: settings::Qdrant,
    workspaces: Workspaces,
    warn: fn(&str),
    /// What the last check found. While that is a fault for an operator to mend, calls are refused.
    collections: Mutex<Result<[Collection; 2], Status>>,
}

impl Qdrant {
    pub(crate) async fn open(
        url: &str,
        settings: &settings::Qdrant,
        workspaces: Workspaces,
        warn: fn(&str),
    ) -> Result<Self, Status> {
        let client = Arc::new(connection::open(url, settings.api_key.as_deref()).await?);
        let collections = prepare(&client, settings).await?;
        if is_read_only(&client).await {
            warn("`qdrant.api_key` can only read, so the daemon will refuse every write");
        }
        let collections = Mutex::new(Ok(collections));
        Ok(Self { client, settings: settings.clone(), workspaces, warn, collections })
    }

    async fn collections(&self) -> Result<[Collection; 2], Status> {
        self.collections.lock().await.clone()
    }

    /// Finds the point of the memory `id`, and the collection that holds it.
    async fn locate(&self, id: &MemoryId) -> Result<(&'static str, Point), Status> {
        for collection in self.collections().await? {
            if let Some(point) = collection.get(vec![point::id(id)]).await?.pop() {
                return Ok((collection.name, point));
            }
        }
        Err(status(&Error::NotFound(id.to_string())))
    }

    async fn was_deleted(&self, id: &MemoryId) -> Result<bool, Status> {
        for collection in self.collections().await? {
            if collection.is_deleted(point::id(id)).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes the point that holds `content` as `target`, and its form for Qdrant. A new write id
    /// goes in front of `write_ids`.
    async fn draft(
        &self,
        target: Target,
        content: Content,
        mut write_ids: Vec<String>,
    ) -> Result<(Point, PointStruct), Status> {
        let version = match &target {
            Target::New { .. } => 1,
            Target::After(old) => old.version + 1,
        };
        let prepared = self.workspaces.run_as(content.origin, move |memories| {
            let record = memories.record_for(&target, content)?;
            let memory = Record::parse(record.as_str())
                .and_then(|record| Memory::from_daemon_record(record, version))
                .expect("the record was just made from valid content");
            let embedding = scoring::embed(memories.workspace(), &memory.content.text());
            Ok((memory, record, embedding))
        });
        let (memory, record, embedding) = prepared.await?;

        let random = getrandom::u64().map_err(|error| status(&Error::Random(error)))?;
        write_ids.insert(0, format!("{random:016x}"));
        write_ids.truncate(MAX_WRITE_IDS);
        let labels = Labels::of(&memory, self.workspaces.roster());
        let point = Point { memory, write_ids };
        let to_send = point.to_struct(labels, &record, embedding);
        Ok((point, to_send))
    }

    /// Qdrant reports an upsert as completed even when its mode or filter rejected it, so the caller
    /// has to read the point back. That rejection also makes it safe for the client to repeat the
    /// call when its connection breaks.
    async fn upsert(&self, request: UpsertPointsBuilder) -> Result<(), Status> {
        let request = request.wait(true).ordering(ORDERED);
        require_completed(Box::pin(self.client.upsert_points(request)).await)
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
        let mut page = Page::default();
        for collection in self.collections().await? {
            let found = collection.in_order(&filter, after, limit).await?;
            let is_all = after.is_none() && found.len() < limit;
            page.total +=
                if is_all { found.len() as u64 } else { collection.count(&filter).await? };
            for (position, point) in found {
                page.memories.push((position, point.map(|point| (&point.memory).into())));
            }
        }
        page.memories.sort_by_key(|(position, _)| *position);
        page.memories.truncate(limit);
        Ok(page)
    }

    async fn get(&self, prefix: &str) -> Result<Memory, Status> {
        let mut found = Vec::new();
        for collection in self.collections().await? {
            let filter = Filter::must([point::one_of(SHORT_ID, [&prefix[..MemoryId::SHORT_LEN]])]);
            let points = collection.matching(filter, MAX_NAMESAKES).await?;
            let memories = points.into_iter().map(|point| point.memory);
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
        // A server that the last check refused may ignore the mode, and overwrite an edit.
        self.collections().await?;
        let mut copy = 0;
        loop {
            let (new, to_send) =
                self.draft(Target::New { copy }, content.clone(), Vec::new()).await?;
            let labels = Labels::of(&new.memory, self.workspaces.roster());
            let request =
                UpsertPointsBuilder::new(collections::for_new_memory(&labels), vec![to_send]);
            // This is sent even if an earlier try shows, which may have reached too few replicas.
            self.upsert(request.update_mode(UpdateMode::InsertOnly)).await?;
            match self.locate(&new.memory.id).await {
                Ok((_, stored)) if stored.memory.version == 1 => return Ok(stored.memory),
                Err(status) if status.code() != Code::NotFound => return Err(status),
                Err(_) if !self.was_deleted(&new.memory.id).await? => return Err(not_shown()),
                _ => copy += 1,
            }
        }
    }

    async fn update(&self, old: Memory, content: Content) -> Result<Memory, Status> {
        let (collection, current) = self.locate(&old.id).await?;
        if current.memory.version != old.version {
            return Err(status(&Error::Changed(current.memory.version)));
        }
        let target = Target::After(Box::new(current.memory));
        let (new, to_send) = self.draft(target, content, current.write_ids).await?;
        let is_unchanged = Condition::matches(VERSION, old.version.cast_signed());
        let request = UpsertPointsBuilder::new(collection, vec![to_send])
            .update_mode(UpdateMode::UpdateOnly)
            .update_filter(Filter::must([is_unchanged]));
        self.upsert(request).await?;

        let (_, stored) = self.locate(&old.id).await?;
        if stored.write_ids.contains(&new.write_ids[0]) {
            Ok(new.memory)
        } else if stored.memory.version == old.version {
            Err(not_shown())
        } else {
            Err(status(&Error::Changed(stored.memory.version)))
        }
    }

    async fn delete(&self, memory: Memory) -> Result<(), Status> {
        let (collection, _) = self.locate(&memory.id).await?;
        self.upsert(UpsertPointsBuilder::new(collection, vec![point::tombstone(&memory.id)])).await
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
        let found = match connection::check_version(&self.client).await {
            Ok(()) => prepare(&self.client, &self.settings).await,
            Err(status) => Err(status),
        };
        match &found {
            // A call may get through where this check did not.
            Err(status) if status.code() == Code::Unavailable => {}
            _ => self.collections.lock().await.clone_from(&found),
        }
        for Collection { name, .. } in found?.into_iter().filter(|collection| collection.is_new) {
            (self.warn)(&format!("Qdrant had lost the collection `{name}`, which is now empty"));
        }
        Ok(())
    }
}

/// Makes both collections ready, and tries on each the read that a session's start needs.
async fn prepare(
    client: &Arc<qdrant_client::Qdrant>,
    settings: &settings::Qdrant,
) -> Result<[Collection; 2], Status> {
    let collections = [
        Collection::prepare(client, MEMORY, settings).await?,
        Collection::prepare(client, AGENT_MEMORY, settings).await?,
    ];
    let rules = point::filter(&Criteria { kinds: vec![Kind::Rule], ..Criteria::default() });
    for collection in &collections {
        collection.in_order(&rules, Some(0), 1).await?;
    }
    Ok(collections)
}

/// Qdrant does not tell what a key allows, so this deletes a point that no memory has.
async fn is_read_only(client: &qdrant_client::Qdrant) -> bool {
    let request =
        DeletePointsBuilder::new(MEMORY).points(PointsIdsList { ids: vec![0_u64.into()] });
    let outcome = client.delete_points(request).await;
    outcome.is_err_and(|error| connection::has_code(&error, Code::PermissionDenied))
}

fn require_completed(outcome: Result<PointsOperationResponse, QdrantError>) -> Result<(), Status> {
    match outcome.map_err(failure)?.result.unwrap_or_default().status() {
        UpdateStatus::Completed => Ok(()),
        other => Err(Status::unavailable(format!(
            "Qdrant did not complete the write: {}",
            other.as_str_name()
        ))),
    }
}

fn not_shown() -> Status {
    Status::unavailable("Qdrant does not show the write yet")
}
