//! The `user` store as the daemon's store.

use std::sync::Arc;

use rutter_core::recall::Hit;
use rutter_core::{Content, Memory, Origin};
use rutter_engine::{Error, Filter, IndexCheck, Memories, Tips, Workspace};
use rutter_rpc::v1::MemoryRule;
use tokio::sync::Mutex;
use tonic::Status;

use crate::backend::{ANY, Backend, Criteria, Labels, Page};
use crate::workspaces::Workspaces;

pub(crate) struct Embedded {
    workspaces: Workspaces,
    /// Lists are answered from this. Commands also write to the store, so each list first checks that
    /// the snapshot is current.
    snapshot: Mutex<Arc<Snapshot>>,
}

/// Every memory that the store had at these tips, in order of position.
#[derive(Default)]
struct Snapshot {
    tips: Tips,
    memories: Vec<(Labels, MemoryRule)>,
}

impl Embedded {
    pub(crate) async fn open(workspaces: Workspaces) -> Result<Self, Status> {
        let embedded = Self { workspaces, snapshot: Mutex::default() };
        embedded.current().await?;
        Ok(embedded)
    }

    async fn current(&self) -> Result<Arc<Snapshot>, Status> {
        let mut snapshot = self.snapshot.lock().await;
        let tips = self.workspaces.tips()?;
        if snapshot.tips != tips {
            // Drop the old snapshot first, so that two are never held at once.
            *snapshot = Arc::default();
            let mut memories = self.workspaces.run(read_all).await?;
            memories.sort_by_key(|(labels, _)| labels.position);
            *snapshot = Arc::new(Snapshot { tips, memories });
        }
        Ok(Arc::clone(&snapshot))
    }
}

/// Every memory as a message. Each is converted as it is read, so that only the messages are held.
fn read_all(workspace: &Workspace) -> Result<Vec<(Labels, MemoryRule)>, Error> {
    let roster = workspace.settings().roster();
    workspace.read(IndexCheck::Quick, |index| {
        let convert = |memory: Memory| (Labels::of(&memory, roster), MemoryRule::from(&memory));
        index.memories().map(|memory| Ok(convert(memory?))).collect()
    })
}

#[tonic::async_trait]
impl Backend for Embedded {
    async fn list(
        &self,
        criteria: &Criteria,
        after: Option<u64>,
        limit: usize,
    ) -> Result<Page, Status> {
        let snapshot = self.current().await?;
        let mut page = Page::default();
        let now = self.workspaces.now();
        let is_wanted = |labels: &Labels| {
            criteria.admits(labels)
                && (criteria.all || labels.until.is_none_or(|until| now <= until))
        };
        for (labels, memory) in snapshot.memories.iter().filter(|(labels, _)| is_wanted(labels)) {
            page.total += 1;
            if Some(labels.position) > after && page.memories.len() < limit {
                page.memories.push((labels.position, Some(memory.clone())));
            }
        }
        Ok(page)
    }

    async fn get(&self, prefix: &str) -> Result<Memory, Status> {
        let prefix = prefix.to_owned();
        self.workspaces.run_as(Origin::Agent, move |memories| memories.get(&prefix)).await
    }

    async fn create(&self, content: Content) -> Result<Memory, Status> {
        let caller = content.origin;
        self.workspaces.run_as(caller, |memories| memories.create_once(content)).await
    }

    async fn update(&self, old: Memory, content: Content) -> Result<Memory, Status> {
        let caller = content.origin;
        self.workspaces.run_as(caller, move |memories| memories.replace(&old, content)).await
    }

    async fn delete(&self, memory: Memory) -> Result<(), Status> {
        // The request names no origin. A client checks for a person before it deletes a rule.
        let forget = move |memories: &Memories<'_>| memories.forget(memory.id.as_str()).map(drop);
        self.workspaces.run_as(Origin::Person, forget).await
    }

    async fn search(
        &self,
        query: String,
        criteria: Criteria,
        limit: usize,
    ) -> Result<Vec<Hit>, Status> {
        let project_id = Some(criteria.project_id.unwrap_or_else(|| ANY.to_owned()));
        let filter = Filter { kinds: criteria.kinds, project_id, ..Filter::default() };
        let search = move |memories: &Memories<'_>| memories.search(&query, &filter, limit);
        Ok(self.workspaces.run_as(Origin::Agent, search).await?.hits)
    }

    async fn check(&self) -> Result<(), Status> {
        let tips = self.workspaces.tips()?;
        if self.snapshot.try_lock().is_ok_and(|snapshot| snapshot.tips == tips) {
            return Ok(());
        }
        // The next list will need the index. Reading all of it is left to that list.
        self.workspaces.run(|workspace| workspace.read(IndexCheck::Quick, |_| Ok(()))).await
    }
}
