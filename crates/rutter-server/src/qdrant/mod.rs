//! Qdrant as the daemon's store.

mod collections;
mod point;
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
use crate::engines::{Engines, status};

const WAIT: Duration = Duration::from_secs(20);
const CONNECT_WAIT: Duration = Duration::from_secs(3);

/// How many later writes a point can take before a writer no longer finds its own mark.
const MARKS: usize = 64;

/// Every write to a shard goes through one leader, or two replicas could each accept a different one.
const ORDERED: WriteOrdering = WriteOrdering { r#type: WriteOrderingType::Strong as i32 };

pub(crate) struct Qdrant {
    client: qdrant_client::Qdrant,
    engines: Engines,
}

impl Qdrant {
    pub(crate) async fn open(
        url: &str,
        settings: &settings::Qdrant,
        engines: Engines,
    ) -> Result<Self, Status> {
        let config = qdrant_client::Qdrant::from_url(url).api_key(settings.api_key.clone());
        let client = config
            .timeout(WAIT)
            .connect_timeout(CONNECT_WAIT)
            .skip_compatibility_check()
            .build()
            .map_err(unavailable)?;
        collections::set_up(&client, settings).await.map_err(unavailable)?;
        Ok(Self { client, engines })
    }

    /// The point of the memory `id`, and its collection.
    async fn locate(&self, id: &MemoryId) -> Result<(&'static str, Point), Status> {
        for collection in collections::ALL {
            let request = GetPointsBuilder::new(collection, vec![point::id(id)]).with_payload(true);
            let found = self.client.get_points(request).await.map_err(unavailable)?.result;
            if let Some(point) = found.first().and_then(|point| Point::read(&point.payload)) {
                return Ok((collection, point));
            }
        }
        Err(status(&Error::NotFound(id.to_string())))
    }

    /// Writes a new memory, or a new version of `old` if that still stands.
    async fn write(
        &self,
        old: Option<(&'static str, Point)>,
        content: Content,
    ) -> Result<Memory, Status> {
        let (collection, old) = old.unzip();
        let (old, mut writes) =
            old.map_or((None, Vec::new()), |old| (Some(old.memory), old.writes));
        let version = old.as_ref().map_or(0, |old| old.version);
        let sealing = self.engines.run(move |engine| {
            let record = engine.seal(old.as_ref(), content)?;
            let memory = Record::parse(record.as_str())
                .and_then(|record| Memory::from_daemon_record(record, version + 1));
            let memory = memory.expect("a version was sealed");
            Ok((engine.embed(&memory.content.text()), memory, record))
        });
        let (meaning, memory, record) = sealing.await?;
        let mark =
            format!("{:016x}", getrandom::u64().map_err(|error| status(&Error::Random(error)))?);
        writes.insert(0, mark.clone());
        writes.truncate(MARKS);
        let point = Point { memory, writes };

        let name = collection.unwrap_or_else(|| collections::home_of(&point.memory));
        let upsert = UpsertPointsBuilder::new(name, vec![point.to_struct(&record, meaning)])
            .wait(true)
            .ordering(ORDERED);
        // The client sends a call again when its connection breaks, which neither mode minds.
        let upsert = match collection {
            None => upsert.update_mode(UpdateMode::InsertOnly),
            Some(_) => upsert
                .update_mode(UpdateMode::UpdateOnly)
                .update_filter(Filter::must([Condition::matches(VERSION, version.cast_signed())])),
        };
        completed(self.client.upsert_points(upsert).await)?;
        if collection.is_some() {
            // Qdrant also calls an upsert completed that its filter has turned down.
            let (_, present) = self.locate(&point.memory.id).await?;
            if present.memory.version == version {
                return Err(Status::unavailable("Qdrant does not show the write yet"));
            }
            if !present.writes.contains(&mark) {
                return Err(status(&Error::Changed(present.memory.version)));
            }
        }
        Ok(point.memory)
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
        let (filter, mut page) = (point::filter(criteria), Page::default());
        // An ordered scroll has no offset, so a range takes its place.
        let mut rest = filter.clone();
        rest.must.extend(after.map(|after| {
            Condition::range(POSITION, Range { gt: Some(after as f64), ..Range::default() })
        }));
        for collection in collections::ALL {
            let count = CountPointsBuilder::new(collection).filter(filter.clone()).exact(true);
            page.total += self
                .client
                .count(count)
                .await
                .map_err(unavailable)?
                .result
                .unwrap_or_default()
                .count;
            let scroll = ScrollPointsBuilder::new(collection)
                .filter(rest.clone())
                .order_by(OrderByBuilder::new(POSITION));
            for RetrievedPoint { payload, .. } in
                self.scroll(scroll.limit(limit.try_into().unwrap_or(u32::MAX))).await?
            {
                let position = payload
                    .get(POSITION)
                    .and_then(|position| position.as_integer()?.try_into().ok());
                page.memories.extend(position.map(|position| {
                    (position, Point::read(&payload).map(|point| (&point.memory).into()))
                }));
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
                points.iter().filter_map(|point| Some(Point::read(&point.payload)?.memory));
            found.extend(memories.filter(|memory| memory.id.as_str().starts_with(prefix)));
        }
        let (prefix, candidates) =
            (prefix.to_owned(), found.iter().map(|memory| memory.id.to_string()).collect());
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
        match self.locate(&old.id).await? {
            (_, present) if present.memory.version != old.version => {
                Err(status(&Error::Changed(present.memory.version)))
            }
            present => self.write(Some(present), content).await,
        }
    }

    async fn delete(&self, memory: Memory) -> Result<(), Status> {
        let (collection, _) = self.locate(&memory.id).await?;
        let delete = DeletePointsBuilder::new(collection)
            .points(PointsIdsList { ids: vec![point::id(&memory.id)] });
        completed(self.client.delete_points(delete.wait(true).ordering(ORDERED)).await)
    }

    async fn search(
        &self,
        query: String,
        criteria: Criteria,
        limit: usize,
    ) -> Result<Vec<Hit>, Status> {
        self.best(query, &criteria, limit).await
    }

    async fn check(&self) -> Result<(), Status> {
        let exists =
            self.client.collection_exists(collections::ALL[0]).await.map_err(unavailable)?;
        exists.then_some(()).ok_or_else(|| Status::unavailable("Qdrant has lost the collection"))
    }
}

fn completed(outcome: Result<PointsOperationResponse, QdrantError>) -> Result<(), Status> {
    match outcome.map_err(unavailable)?.result.unwrap_or_default().status() {
        UpdateStatus::Completed => Ok(()),
        other => Err(Status::unavailable(format!(
            "Qdrant did not complete the write: {}",
            other.as_str_name()
        ))),
    }
}

/// Whatever Qdrant objects to, it is not the caller's request, which has been checked.
#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn unavailable(error: QdrantError) -> Status {
    let problem = match &error {
        QdrantError::ResponseError { status } => status.message().to_owned(),
        other => other.to_string(),
    };
    Status::unavailable(format!("Qdrant: {}", Redactor::default().text(&problem)))
}
