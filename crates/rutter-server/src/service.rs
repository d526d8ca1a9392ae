//! The calls of `rutter.v1.Memory`: what each accepts, and how a store's answer is paged.

use std::sync::Arc;

use prost::Message;
use rutter_core::{Category, Content, Kind, Memory, MemoryId, Roster, rules};
use rutter_engine::Error;
use rutter_rpc::v1::{self, MemoryRule, memory_server};
use rutter_rpc::{MAX_MESSAGE_BYTES, Malformed, decode_enum};
use tonic::{Request, Response, Status};

use crate::backend::{Backend, Criteria};
use crate::workspaces::status;

const MAX_PAGE: usize = 1000;
const DEFAULT_HITS: usize = 10;
const MAX_HITS: usize = 100;
const MAX_SCOPES: usize = 256;

type Reply<T> = Result<Response<T>, Status>;

pub(crate) struct Service {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) roster: Roster,
}

#[tonic::async_trait]
impl memory_server::Memory for Service {
    async fn get_memory_rules(
        &self,
        request: Request<v1::GetMemoryRulesRequest>,
    ) -> Reply<v1::MemoryRulesResponse> {
        let v1::GetMemoryRulesRequest { scope, project_id, category, page_size, page_token } =
            request.into_inner();
        if scope.len() > MAX_SCOPES {
            return Err(Status::invalid_argument(format!(
                "`scope` has more than {MAX_SCOPES} items"
            )));
        }
        let criteria = Criteria {
            project_id,
            kinds: vec![Kind::Rule],
            category: decode_enum("category", category.unwrap_or_default(), Category::ALL)?,
            scopes: scope.iter().map(|scope| rules::scope_key(scope.trim(), self.roster)).collect(),
            all: false,
        };
        let v1::ListMemoriesResponse { memories, total_count, next_page_token } =
            self.page(&criteria, page_size, &page_token).await?;
        Ok(v1::MemoryRulesResponse { rules: memories, total_count, next_page_token }.into())
    }

    async fn list_memories(
        &self,
        request: Request<v1::ListMemoriesRequest>,
    ) -> Reply<v1::ListMemoriesResponse> {
        let v1::ListMemoriesRequest { project_id, kinds, all, page_size, page_token } =
            request.into_inner();
        let criteria = Criteria { all, ..criteria(project_id, &kinds)? };
        Ok(self.page(&criteria, page_size, &page_token).await?.into())
    }

    async fn get_memory(&self, request: Request<v1::GetMemoryRequest>) -> Reply<MemoryRule> {
        Ok(MemoryRule::from(&self.find(&request.get_ref().id).await?).into())
    }

    async fn create_memory(&self, request: Request<v1::CreateMemoryRequest>) -> Reply<MemoryRule> {
        let message = request.into_inner().memory.ok_or(Malformed::Missing("memory"))?;
        if message.state() == v1::MemoryState::Pending {
            return Err(Status::invalid_argument(
                "`state` cannot be set to pending; give the `origin` instead",
            ));
        }
        let content = message.into_content(Content::default())?;
        Ok(MemoryRule::from(&self.backend.create(content).await?).into())
    }

    async fn update_memory(&self, request: Request<v1::UpdateMemoryRequest>) -> Reply<MemoryRule> {
        let message = request.into_inner().memory.ok_or(Malformed::Missing("memory"))?;
        if message.version == 0 {
            return Err(Malformed::Missing("version").into());
        }
        let old = self.find(&message.id).await?;
        if old.version != message.version {
            return Err(status(&Error::Changed(old.version)));
        }
        // The caller cannot see the guard, and so must not accept it or change where it holds.
        if old.content.guard.is_some() {
            return Err(Status::permission_denied(
                "the rule has a guard, so it can be changed only with `rutter` on the daemon's machine",
            ));
        }
        let content = message.into_content(old.content.clone())?;
        Ok(MemoryRule::from(&self.backend.update(old, content).await?).into())
    }

    async fn delete_memory(
        &self,
        request: Request<v1::DeleteMemoryRequest>,
    ) -> Reply<v1::DeleteMemoryResponse> {
        self.backend.delete(self.find(&request.get_ref().id).await?).await?;
        Ok(v1::DeleteMemoryResponse {}.into())
    }

    async fn search_memories(
        &self,
        request: Request<v1::SearchMemoriesRequest>,
    ) -> Reply<v1::SearchMemoriesResponse> {
        let v1::SearchMemoriesRequest { query, project_id, kinds, limit } = request.into_inner();
        if query.trim().is_empty() {
            return Err(Malformed::Missing("query").into());
        }
        let limit = count("limit", limit, DEFAULT_HITS, MAX_HITS)?;
        let hits = self.backend.search(query, criteria(project_id, &kinds)?, limit).await?;
        let mut hits: Vec<_> = hits
            .iter()
            .map(|hit| v1::SearchHit { memory: Some((&hit.memory).into()), score: hit.score })
            .collect();
        hits.truncate(fitting(hits.iter().map(Some)));
        Ok(v1::SearchMemoriesResponse { hits }.into())
    }
}

impl Service {
    async fn find(&self, id: &str) -> Result<Memory, Status> {
        let prefix = id.to_ascii_lowercase();
        if !MemoryId::is_long_enough_prefix(&prefix) {
            return Err(Status::invalid_argument(
                "`id` must be a memory's id, or at least its first 8 characters",
            ));
        }
        self.backend.get(&prefix).await
    }

    /// A page token is the position of the last memory that was sent, so any daemon can go on from it.
    async fn page(
        &self,
        criteria: &Criteria,
        size: i32,
        token: &str,
    ) -> Result<v1::ListMemoriesResponse, Status> {
        let size = count("page_size", size, MAX_PAGE, MAX_PAGE)?;
        let after = (!token.is_empty()).then(|| token.parse()).transpose();
        let after = after
            .map_err(|_| Status::invalid_argument("`page_token` is not one that was given"))?;
        let mut page = self.backend.list(criteria, after, size + 1).await?;
        let given = fitting(page.memories.iter().map(|(_, memory)| memory.as_ref())).min(size);
        let has_more = page.memories.len() > given;
        page.memories.truncate(given);
        let last = page.memories.last().filter(|_| has_more);
        Ok(v1::ListMemoriesResponse {
            next_page_token: last.map(|(position, _)| position.to_string()).unwrap_or_default(),
            total_count: page.total.try_into().unwrap_or(i32::MAX),
            memories: page.memories.into_iter().filter_map(|(_, memory)| memory).collect(),
        })
    }
}

fn criteria(project_id: Option<String>, kinds: &[i32]) -> Result<Criteria, Malformed> {
    let mut kinds: Vec<_> = kinds
        .iter()
        .filter_map(|&kind| decode_enum("kinds", kind, Kind::ALL).transpose())
        .collect::<Result<_, _>>()?;
    kinds.sort();
    kinds.dedup();
    Ok(Criteria { project_id, kinds, ..Criteria::default() })
}

/// The size that a request asks for in `field`, where 0 means `default`.
fn count(field: &'static str, given: i32, default: usize, max: usize) -> Result<usize, Malformed> {
    match usize::try_from(given) {
        Ok(0) => Ok(default),
        Ok(count) => Ok(count.min(max)),
        Err(_) => Err(Malformed::Number(field, given)),
    }
}

/// How many of `items` fit into one message. The first always does, given the limits on a memory.
fn fitting<'a, M: Message + 'a>(items: impl Iterator<Item = Option<&'a M>>) -> usize {
    const FRAMING: usize = 64;
    let totals = items.scan(FRAMING, |bytes, item| {
        *bytes += item.map_or(0, M::encoded_len) + FRAMING;
        Some(*bytes)
    });
    totals.take_while(|&bytes| bytes <= MAX_MESSAGE_BYTES).count()
}
