//! The two collections, and setting them up.

use qdrant_client::qdrant::{
    CreateCollectionBuilder, CreateFieldIndexCollectionBuilder, Distance, Modifier,
    SparseVectorParamsBuilder, SparseVectorsConfigBuilder, VectorParamsBuilder,
    VectorsConfigBuilder,
};
use qdrant_client::{Qdrant, QdrantError};
use rutter_core::{Category, Memory, settings};

use super::point::{DENSE, DIMENSIONS, INDEXED, SPARSE};
use crate::backend::Labels;

const MEMORY: &str = "_memory";
const AGENT_MEMORY: &str = "_agent_memory";
pub(super) const ALL: [&str; 2] = [MEMORY, AGENT_MEMORY];

/// Where a new memory goes. It stays there whatever it becomes, for no write spans two collections.
pub(super) fn home_of(memory: &Memory) -> &'static str {
    let Labels { category, scopes, .. } = Labels::of(memory);
    let names_an_agent =
        scopes.iter().any(|scope| scope.starts_with("host:") || scope.starts_with("agent:"));
    if names_an_agent || category == Some(Category::Agent) { AGENT_MEMORY } else { MEMORY }
}

/// Creates what is missing. Other daemons may be doing the same.
pub(super) async fn set_up(
    client: &Qdrant,
    settings: &settings::Qdrant,
) -> Result<(), QdrantError> {
    for name in ALL {
        if !client.collection_exists(name).await?
            && let Err(error) = client.create_collection(definition(name, settings)).await
            && !client.collection_exists(name).await?
        {
            return Err(error);
        }
        for (field, kind) in INDEXED {
            client
                .create_field_index(
                    CreateFieldIndexCollectionBuilder::new(name, field, kind).wait(true),
                )
                .await?;
        }
    }
    Ok(())
}

fn definition(name: &str, settings: &settings::Qdrant) -> CreateCollectionBuilder {
    let (mut dense, mut sparse) =
        (VectorsConfigBuilder::default(), SparseVectorsConfigBuilder::default());
    dense.add_named_vector_params(
        DENSE,
        VectorParamsBuilder::new(DIMENSIONS as u64, Distance::Cosine),
    );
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
