//! The two collections that hold memories: creating them, and checking the ones that exist.

use std::sync::Arc;

use qdrant_client::Qdrant;
use qdrant_client::qdrant::vectors_config::Config;
use qdrant_client::qdrant::{
    CollectionInfo, CollectionParams, CreateCollectionBuilder, CreateFieldIndexCollectionBuilder,
    Datatype, Distance, FieldType, Modifier, PayloadSchemaType, ShardingMethod,
    SparseVectorParamsBuilder, SparseVectorsConfigBuilder, VectorParamsBuilder,
    VectorsConfigBuilder,
};
use rutter_core::{Category, settings};
use tonic::{Code, Status};

use super::connection::{failure, has_code};
use super::point::{DENSE, DIMENSIONS, INDEXED, SPARSE};
use crate::backend::Labels;

pub(super) const MEMORY: &str = "_memory";
pub(super) const AGENT_MEMORY: &str = "_agent_memory";

/// Chooses the collection for a new memory. An edit never moves a memory, because Qdrant cannot
/// write to two collections atomically.
pub(super) fn for_new_memory(Labels { category, scopes, .. }: &Labels) -> &'static str {
    let names_an_agent =
        scopes.iter().any(|scope| scope.starts_with("host:") || scope.starts_with("agent:"));
    if names_an_agent || *category == Some(Category::Agent) { AGENT_MEMORY } else { MEMORY }
}

/// A collection that was found fit for memories, with the settings that reads must follow.
#[derive(Clone)]
pub(super) struct Collection {
    pub(super) client: Arc<Qdrant>,
    pub(super) name: &'static str,
    pub(super) replicas: u32,
    /// The most points that strict mode lets one request ask for.
    pub(super) max_limit: u32,
    pub(super) allows_exact_count: bool,
    /// Whether it was missing until now.
    pub(super) is_new: bool,
}

impl Collection {
    /// Checks the collection `name`, and creates it or its payload indexes if they are missing.
    pub(super) async fn prepare(
        client: &Arc<Qdrant>,
        name: &'static str,
        settings: &settings::Qdrant,
    ) -> Result<Self, Status> {
        let found = describe(client, name).await?;
        let is_new = found.is_none();
        let info = match found {
            Some(info) => info,
            None => create(client, name, settings).await?,
        };
        let config = info.config.clone().unwrap_or_default();
        let params = config.params.unwrap_or_default();
        if let Some(problem) = shape_problem(&params).or_else(|| index_problem(&info)) {
            return Err(Status::failed_precondition(format!(
                "Qdrant's collection `{name}` {problem}"
            )));
        }
        for (field, field_type) in INDEXED {
            if !info.payload_schema.contains_key(field) {
                let request = CreateFieldIndexCollectionBuilder::new(name, field, field_type);
                let created = Box::pin(client.create_field_index(request.wait(true))).await;
                let what = format!("the index on `{field}` in `{name}`");
                created.map_err(|error| not_created(&what, &failure(error)))?;
            }
        }
        let strict = config.strict_mode_config.filter(|strict| strict.enabled == Some(true));
        let strict = strict.unwrap_or_default();
        Ok(Self {
            client: Arc::clone(client),
            name,
            replicas: params.replication_factor.unwrap_or(1).max(1),
            max_limit: strict.max_query_limit.unwrap_or(u32::MAX),
            allows_exact_count: strict.search_allow_exact != Some(false),
            is_new,
        })
    }
}

/// How many of `replicas` must have a write before it is acknowledged.
pub(super) fn majority(replicas: u32) -> u32 {
    replicas / 2 + 1
}

async fn describe(client: &Qdrant, name: &str) -> Result<Option<CollectionInfo>, Status> {
    match Box::pin(client.collection_info(name)).await {
        Ok(response) => Ok(response.result),
        Err(error) if has_code(&error, Code::NotFound) => Ok(None),
        Err(error) => Err(failure(error)),
    }
}

async fn create(
    client: &Qdrant,
    name: &str,
    settings: &settings::Qdrant,
) -> Result<CollectionInfo, Status> {
    let created = Box::pin(client.create_collection(definition(name, settings))).await;
    // Another daemon may create the collection at the same time, so a failure only counts if the
    // collection is still missing afterwards.
    describe(client, name).await?.ok_or_else(|| {
        let cause = created.map_or_else(failure, |_| Status::unavailable("it is not there yet"));
        not_created(&format!("the collection `{name}`"), &cause)
    })
}

fn not_created(what: &str, cause: &Status) -> Status {
    Status::new(cause.code(), format!("could not create {what}: {}", cause.message()))
}

fn definition(name: &str, settings: &settings::Qdrant) -> CreateCollectionBuilder {
    let mut dense = VectorsConfigBuilder::default();
    dense.add_named_vector_params(
        DENSE,
        VectorParamsBuilder::new(DIMENSIONS as u64, Distance::Cosine),
    );
    let mut sparse = SparseVectorsConfigBuilder::default();
    sparse.add_named_vector_params(
        SPARSE,
        SparseVectorParamsBuilder::default().modifier(Modifier::Idf),
    );
    CreateCollectionBuilder::new(name)
        .vectors_config(dense)
        .sparse_vectors_config(sparse)
        .shard_number(settings.shards)
        .replication_factor(settings.replicas)
        .write_consistency_factor(majority(settings.replicas))
}

/// Why a collection with `params` cannot hold memories, and the cure.
fn shape_problem(params: &CollectionParams) -> Option<String> {
    const REPLACE: &str = "move its points elsewhere and delete it, and the daemon creates its own";
    let dense = match params.vectors_config.as_ref().and_then(|vectors| vectors.config.as_ref()) {
        Some(Config::ParamsMap(named)) => named.map.get(DENSE),
        _ => None,
    };
    let has_dense = dense.is_some_and(|dense| {
        dense.size == DIMENSIONS as u64
            && dense.distance() == Distance::Cosine
            && dense.datatype() != Datatype::Uint8
            && dense.multivector_config.is_none()
    });
    let sparse = params.sparse_vectors_config.as_ref().and_then(|named| named.map.get(SPARSE));
    let has_sparse = sparse.is_some_and(|sparse| sparse.modifier() == Modifier::Idf);
    let needed = majority(params.replication_factor.unwrap_or(1));
    if !has_dense {
        Some(format!(
            "has no vector `{DENSE}` of {DIMENSIONS} floats with the cosine distance; {REPLACE}"
        ))
    } else if !has_sparse {
        Some(format!("has no sparse vector `{SPARSE}` with the IDF modifier; {REPLACE}"))
    } else if params.sharding_method() == ShardingMethod::Custom {
        Some(format!("has custom sharding; {REPLACE}"))
    } else if params.write_consistency_factor.unwrap_or(1) < needed {
        Some(format!(
            "acknowledges writes that most of its replicas lack; set its `write_consistency_factor` to {needed}"
        ))
    } else {
        None
    }
}

fn index_problem(info: &CollectionInfo) -> Option<String> {
    INDEXED.into_iter().find_map(|(field, field_type)| {
        let is_right = matches!(
            (field_type, info.payload_schema.get(field)?.data_type()),
            (FieldType::Keyword, PayloadSchemaType::Keyword)
                | (FieldType::Integer, PayloadSchemaType::Integer)
        );
        (!is_right).then(|| {
            format!(
                "has an index of another type on `{field}`; delete that index, and the daemon creates its own"
            )
        })
    })
}
