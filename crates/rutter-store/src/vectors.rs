//! A cache of vectors from an external embedding model, so that each text is embedded only once.

use std::collections::HashMap;
use std::path::PathBuf;

use data_encoding::HEXLOWER;
use rutter_core::Digest;
use rutter_core::recall::vector::Vector;
use rutter_core::redact::Redactor;

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// The vectors of one model, by the digest of their text.
#[derive(Debug)]
pub struct VectorCache {
    path: PathBuf,
    vectors: HashMap<Digest, String>,
}

impl VectorCache {
    /// Opens the cache of `model`. Each model has its own, because their vectors are not comparable.
    pub fn open(project: &Project, model: &str) -> Self {
        let path = project.state_dir().join("vectors").join(Digest::of(model).as_str());
        let vectors = files::read_lines(&path).unwrap_or_default().into_iter().collect();
        Self { path, vectors }
    }

    /// The vector of `text`, if it is known.
    pub fn get(&self, text: &str) -> Option<Vector> {
        let hex = self.vectors.get(&Digest::of(text))?;
        let bytes = HEXLOWER.decode(hex.as_bytes()).ok()?;
        Some(Vector::from_bytes(&bytes))
    }

    /// Caches the vector of `text`. If the file cannot be written, it is still cached in memory.
    pub fn insert(&mut self, text: &str, vector: &Vector) -> Result<()> {
        let entry = (Digest::of(text), HEXLOWER.encode(&vector.to_bytes()));
        let line = Redactor::default().json(&entry);
        self.vectors.extend([entry]);
        files::append(&self.path, &line).map(drop)
    }
}
