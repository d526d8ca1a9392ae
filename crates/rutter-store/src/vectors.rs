//! Vectors that another program made, kept so that it is asked once for each text.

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
    /// The cache of `model`, which shares nothing with another model's.
    pub fn open(project: &Project, model: &str) -> Self {
        let path = project.state_dir().join("vectors").join(Digest::of(model).as_str());
        Self { vectors: files::read_lines(&path).unwrap_or_default().into_iter().collect(), path }
    }

    /// The vector of `text`, if it is known.
    pub fn get(&self, text: &str) -> Option<Vector> {
        let bytes = HEXLOWER.decode(self.vectors.get(&Digest::of(text))?.as_bytes()).ok()?;
        Some(Vector::from_bytes(&bytes))
    }

    /// Keeps the vector of `text`. If the disk refuses, it is still kept for this process.
    pub fn insert(&mut self, text: &str, vector: &Vector) -> Result<()> {
        let entry = (Digest::of(text), HEXLOWER.encode(&vector.to_bytes()));
        let line = Redactor::default().json(&entry);
        self.vectors.extend([entry]);
        files::append(&self.path, &line).map(drop)
    }
}
