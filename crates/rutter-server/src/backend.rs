//! What the service asks of a store.

use jiff::Timestamp;
use rutter_core::recall::Hit;
use rutter_core::{Category, Content, Kind, Memory, Roster, State, rules};
use rutter_rpc::v1::MemoryRule;
use tonic::Status;

/// Stands for every project, and for every scope.
pub(crate) const ANY: &str = "*";

/// A store of memories. A write that returns `Ok` has been made durable.
#[tonic::async_trait]
pub(crate) trait Backend: Send + Sync {
    /// The first `limit` memories that `criteria` admit and whose position is greater than `after`.
    async fn list(
        &self,
        criteria: &Criteria,
        after: Option<u64>,
        limit: usize,
    ) -> Result<Page, Status>;

    /// The memory whose id starts with `prefix`, which has at least the length of a short id.
    async fn get(&self, prefix: &str) -> Result<Memory, Status>;

    /// Stores a new memory, unless one was created with the same content and has not changed since.
    /// Either way that memory is returned, so a call can be tried again.
    async fn create(&self, content: Content) -> Result<Memory, Status>;

    /// Puts `content` in place of `old`. Of all updates of one version, at most one succeeds.
    async fn update(&self, old: Memory, content: Content) -> Result<Memory, Status>;

    async fn delete(&self, memory: Memory) -> Result<(), Status>;

    /// The best `limit` answers to `query`, by the project and the kinds of `criteria`.
    async fn search(
        &self,
        query: String,
        criteria: Criteria,
        limit: usize,
    ) -> Result<Vec<Hit>, Status>;

    /// Whether a read would succeed. It first mends what it can.
    async fn check(&self) -> Result<(), Status>;
}

/// Which memories a call is about. An empty list narrows nothing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Criteria {
    /// The memories for every project are always included.
    pub(crate) project_id: Option<String>,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) category: Option<Category>,
    /// As [`rules::scope_key`] spells them.
    pub(crate) scopes: Vec<String>,
    /// Whether memories that are not in use count.
    pub(crate) all: bool,
}

impl Criteria {
    pub(crate) fn admits(&self, labels: &Labels) -> bool {
        let holds = |scope: &String| scope == ANY || self.scopes.contains(scope);
        (self.all || labels.state == State::Active)
            && (labels.project_id == ANY || self.project_id.as_ref() == Some(&labels.project_id))
            && (self.kinds.is_empty() || self.kinds.contains(&labels.kind))
            && (self.category.is_none() || self.category == labels.category)
            && (self.scopes.is_empty() || labels.scopes.iter().any(holds))
    }
}

/// What a memory is selected and ordered by.
#[derive(Debug)]
pub(crate) struct Labels {
    /// Rules come by rank, and then the others by id. It stays under 2^53, because Qdrant compares
    /// ranges as floats.
    pub(crate) position: u64,
    pub(crate) project_id: String,
    pub(crate) kind: Kind,
    pub(crate) state: State,
    /// Only a command can give a memory an end, so only the `user` store has such memories.
    pub(crate) until: Option<Timestamp>,
    pub(crate) category: Option<Category>,
    pub(crate) scopes: Vec<String>,
}

impl Labels {
    pub(crate) fn of(memory: &Memory, roster: Roster) -> Self {
        let content = &memory.content;
        let rule = content.rule.as_ref();
        let scopes: Vec<_> = rule
            .iter()
            .flat_map(|rule| &rule.scopes)
            .map(|scope| rules::scope_key(scope, roster))
            .collect();
        Self {
            position: rules::rank(memory).unwrap_or_else(|| 1 << 50 | memory.id.short_number()),
            project_id: content.project_id.as_deref().unwrap_or(ANY).to_owned(),
            kind: content.kind,
            state: content.state,
            until: content.until,
            category: rule.map(|rule| rule.category),
            scopes: if scopes.is_empty() { vec![ANY.to_owned()] } else { scopes },
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Page {
    /// Each memory with its position, in that order. One that a newer daemon wrote, and that this
    /// one cannot read, is `None`.
    pub(crate) memories: Vec<(u64, Option<MemoryRule>)>,
    /// How many the criteria admit on all pages.
    pub(crate) total: u64,
}
