//! Getting the model that search by meaning needs.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use data_encoding::HEXLOWER;
use rutter_store::{Model, prepare_model};
use sha2::{Digest, Sha256};

use crate::hub::Hub;
use crate::{Error, Result, http};

/// The default model, on Hugging Face.
pub const NAME: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// The commit of the model's repository that has [`FILES`].
const REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";

struct File {
    name: &'static str,
    bytes: usize,
    sha256: &'static str,
}

const FILES: [File; 2] = [
    File {
        name: "tokenizer.json",
        bytes: 466_247,
        sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    File {
        name: "model.safetensors",
        bytes: 90_868_376,
        sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
];

/// Whether a model is prepared in Rutter's cache folder.
pub fn is_ready(cache_dir: &Path) -> bool {
    Model::open(cache_dir).is_some()
}

/// Downloads the default model, checks it and prepares it. `variable` reads the environment, which
/// can name a mirror, a token and a proxy.
pub fn fetch(
    variable: &dyn Fn(&str) -> Option<String>,
    cache_dir: &Path,
    progress: &dyn Fn(usize, usize),
) -> Result<()> {
    let hub = Hub::new(variable);
    let download = |file: &File| {
        let mut body = hub.open(NAME, REVISION, file.name)?.take(file.bytes as u64 + 1);
        let mut bytes = Vec::with_capacity(file.bytes);
        while (&mut body).take(1 << 20).read_to_end(&mut bytes)? > 0 {
            progress(bytes.len(), FILES[1].bytes);
        }
        let is_intact = HEXLOWER.encode(&Sha256::digest(&bytes)) == file.sha256;
        if is_intact { Ok(bytes) } else { Err(io::Error::other("its checksum is wrong")) }
    };
    prepare(cache_dir, |file| {
        download(file).map_err(|source| Error::ModelFile {
            file: format!("{} from {}", file.name, http::shown(&hub.endpoint)),
            source,
        })
    })
}

/// Prepares the model in `folder`.
pub fn take(folder: &Path, cache_dir: &Path) -> Result<()> {
    prepare(cache_dir, |file| {
        let path = folder.join(file.name);
        fs::read(&path)
            .map_err(|source| Error::ModelFile { file: path.display().to_string(), source })
    })
}

fn prepare(cache_dir: &Path, get: impl Fn(&File) -> Result<Vec<u8>>) -> Result<()> {
    let tokenizer = get(&FILES[0])?;
    Ok(prepare_model(&get(&FILES[1])?, &tokenizer, cache_dir)?)
}
