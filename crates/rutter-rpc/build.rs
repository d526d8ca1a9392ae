//! Generates the protocol's code. `protox` reads the proto file, so no `protoc` is needed.

use std::error::Error;
use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["rutter/v1/memory.proto"], ["proto"])?;
    let descriptor = PathBuf::from(std::env::var("OUT_DIR")?).join("descriptor.bin");
    std::fs::write(descriptor, files.encode_to_vec())?;
    Ok(tonic_prost_build::configure().compile_fds(files)?)
}
