//! The two collections that hold memories, and their creation.

use qdrant_client::qdrant::{
    CreateCollectionBuilder, CreateFieldIndexCollectionBuilder, Distance, Modifier,
    SparseVectorParamsBuilder, SparseVectorsConfigBuilder, VectorParamsBuilder,
    VectorsConfigBuilder,
};
use qdrant_client::{Qdrant, QdrantError};
use rutter_core::{Category, settings};

use super::point::{DENSE, DIMENSIONS, INDEXED, SPARSE};
use crate::backend::Labels;

const MEMORY: &str = "_memory";
const AGENT_MEMORY: &str = "_agent_memory";
pub(super) const ALL: [&str; 2] = [MEMORY, AGENT_MEMORY];

/// Chooses the collection for a new memory. An edit never moves a memory, because Qdrant cannot
/// write to two collections atomically.
pub(super) fn for_new_memory(Labels { category, scopes, .. }: &Labels) -> &'static str {
    let names_an_agent =
        scopes.iter().any(|scope| scope.starts_with("host:") || scope.starts_with("agent:"));
    if names_an_agent || *category == Some(Category::Agent) { AGENT_MEMORY } else { MEMORY }
}

/// Creates the collections and payload indexes that are missing.
pub(super) async fn set_up(
    client: &Qdrant,
    settings: &settings::Qdrant,
) -> Result<(), QdrantError> {
    for name in ALL {
        // Another daemon may create the collection at the same time, so a failure only counts if
        // the collection is still missing afterwards.
        if !client.collection_exists(name).await?
            && let Err(error) = client.create_collection(definition(name, settings)).await
            && !client.collection_exists(name).await?
        {
            return Err(error);
        }
        for (field, field_type) in INDEXED {
            let request = CreateFieldIndexCollectionBuilder::new(name, field, field_type);
            client.create_field_index(request.wait(true)).await?;
        }
    }
    Ok(())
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
        .write_consistency_factor(settings.replicas / 2 + 1)
}
