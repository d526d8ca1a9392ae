//! Converts a model in Hugging Face's format into the file that hooks memory-map.

use std::collections::BTreeMap;
use std::path::Path;

use rutter_core::Digest;
use rutter_core::recall::vector::Vector;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::{CONTINUATION_PREFIX, Header, Model};
use crate::atomic::{Fsync, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::files;

/// The names of the token table in a BERT-like model and in a `Model2Vec` model.
const TENSORS: [&str; 2] = ["embeddings.word_embeddings.weight", "embeddings"];

#[derive(Deserialize)]
struct Tokenizer {
    model: WordPieces,
}

#[derive(Deserialize)]
struct WordPieces {
    vocab: BTreeMap<String, usize>,
    #[serde(rename = "continuing_subword_prefix")]
    prefix: Option<String>,
}

/// Converts the contents of `model.safetensors` and `tokenizer.json`, and saves the result in
/// Rutter's cache folder.
pub fn prepare(weights: &[u8], tokenizer: &[u8], cache_dir: &Path) -> Result<()> {
    let bytes = convert(weights, tokenizer).map_err(Error::Model)?;
    let path = Model::path(cache_dir);
    files::create_dir(cache_dir)?;
    write_atomically(&path, &bytes, Fsync::No).io_context("write", &path)
}

fn convert(weights: &[u8], tokenizer: &[u8]) -> Result<Vec<u8>, String> {
    let pieces =
        serde_json::from_slice::<Tokenizer>(tokenizer).map(|tokenizer| tokenizer.model).ok();
    let pieces = pieces.filter(|pieces| pieces.prefix.as_deref() == Some(CONTINUATION_PREFIX));
    let vocabulary = pieces.ok_or("tokenizer.json is not a WordPiece tokenizer")?.vocab;
    let (mut table, dimensions) = table(weights)?;
    let tokens = table.len() / dimensions;
    if vocabulary.values().any(|&token| token >= tokens) {
        return Err("tokenizer.json has tokens that model.safetensors lacks".into());
    }
    centre(&mut table, dimensions);

    let entries = vocabulary.iter().map(|(piece, &token)| (piece, token as u64));
    let vocabulary =
        fst::Map::from_iter(entries).map_err(|error| error.to_string())?.into_fst().into_inner();
    let header = Header {
        tag: Digest::of(weights).as_str().to_owned(),
        dimensions,
        tokens,
        vocabulary_bytes: vocabulary.len(),
    };
    let mut bytes = serde_json::to_vec(&header).expect("a header is plain data");
    bytes.push(b'\n');
    bytes.extend(vocabulary);
    for row in table.chunks(dimensions) {
        let (values, scale) = match Vector::quantised(row) {
            Some((vector, scale)) => (vector.to_bytes(), scale),
            None => (vec![0; dimensions], 0.0),
        };
        bytes.extend(scale.to_le_bytes());
        bytes.extend(values);
    }
    Ok(bytes)
}

/// The token table, row after row, and the length of a row.
fn table(weights: &[u8]) -> Result<(Vec<f32>, usize), String> {
    let tensors =
        SafeTensors::deserialize(weights).map_err(|error| format!("model.safetensors: {error}"))?;
    let tensor = TENSORS.iter().find_map(|name| tensors.tensor(name).ok());
    let tensor = tensor.ok_or("model.safetensors has no token table")?;
    let (Dtype::F32, &[(1..), dimensions @ (1..)]) = (tensor.dtype(), tensor.shape()) else {
        return Err("the token table is not a matrix of 32-bit floats".into());
    };
    let (floats, _) = tensor.data().as_chunks();
    Ok((floats.iter().copied().map(f32::from_le_bytes).collect(), dimensions))
}

/// Subtracts the mean row from every row. What all tokens share would make any two texts look alike.
fn centre(table: &mut [f32], dimensions: usize) {
    let tokens = (table.len() / dimensions) as f32;
    for dimension in 0..dimensions {
        let mean = table[dimension..].iter().step_by(dimensions).sum::<f32>() / tokens;
        table[dimension..].iter_mut().step_by(dimensions).for_each(|value| *value -= mean);
    }
}
