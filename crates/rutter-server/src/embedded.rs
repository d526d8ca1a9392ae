//! The `user` store as the daemon's store.

use std::sync::Arc;

use rutter_core::recall::Hit;
use rutter_core::{Content, Memory, Store};
use rutter_engine::{Filter, Tips};
use rutter_rpc::v1::MemoryRule;
use tokio::sync::Mutex;
use tonic::Status;

use crate::backend::{ANY, Backend, Criteria, Labels, Page};
use crate::engines::Engines;

pub(crate) struct Embedded {
    engines: Engines,
    /// Lists come from memory. Commands write to the store too, so each list checks that it is current.
    snapshot: Mutex<Arc<Snapshot>>,
}

/// Every memory at some tips, by position.
#[derive(Default)]
struct Snapshot {
    tips: Tips,
    memories: Vec<(Labels, MemoryRule)>,
}

impl Embedded {
    pub(crate) async fn open(engines: Engines) -> Result<Self, Status> {
        let embedded = Self { engines, snapshot: Mutex::default() };
        embedded.current().await?;
        Ok(embedded)
    }

    async fn current(&self) -> Result<Arc<Snapshot>, Status> {
        let mut snapshot = self.snapshot.lock().await;
        let tips = self.engines.tips()?;
        if snapshot.tips != tips {
            // Two need not be held at once.
            *snapshot = Arc::default();
            let mut memories = self
                .engines
                .run(|engine| engine.map_all(|memory| (Labels::of(memory), memory.into())))
                .await?;
            memories.sort_by_key(|(labels, _)| labels.position);
            *snapshot = Arc::new(Snapshot { tips, memories });
        }
        Ok(Arc::clone(&snapshot))
    }
}

#[tonic::async_trait]
impl Backend for Embedded {
    async fn list(
        &self,
        criteria: &Criteria,
        after: Option<u64>,
        limit: usize,
    ) -> Result<Page, Status> {
        let (snapshot, mut page) = (self.current().await?, Page::default());
        for (labels, memory) in
            snapshot.memories.iter().filter(|(labels, _)| criteria.admits(labels))
        {
            page.total += 1;
            if Some(labels.position) > after && page.memories.len() < limit {
                page.memories.push((labels.position, Some(memory.clone())));
            }
        }
        Ok(page)
    }

    async fn get(&self, prefix: &str) -> Result<Memory, Status> {
        let prefix = prefix.to_owned();
        self.engines.run(move |engine| engine.show(&prefix)).await
    }

    async fn create(&self, content: Content) -> Result<Memory, Status> {
        self.engines.run(|engine| engine.remember(content, Store::User)).await
    }

    async fn update(&self, old: Memory, content: Content) -> Result<Memory, Status> {
        self.engines.run(move |engine| engine.replace(&old, content)).await
    }

    async fn delete(&self, memory: Memory) -> Result<(), Status> {
        self.engines.run(move |engine| engine.forget(memory.id.as_str()).map(drop)).await
    }

    async fn search(
        &self,
        query: String,
        criteria: Criteria,
        limit: usize,
    ) -> Result<Vec<Hit>, Status> {
        let project_id = Some(criteria.project_id.unwrap_or_else(|| ANY.to_owned()));
        let filter = Filter { kinds: criteria.kinds, project_id, ..Filter::default() };
        self.engines.run(move |engine| Ok(engine.recall(&query, &filter, limit)?.hits)).await
    }

    async fn check(&self) -> Result<(), Status> {
        self.engines.tips().map(drop)
    }
}
