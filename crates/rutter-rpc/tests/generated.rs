//! The files in `src/generated` must be what the proto file compiles to.

use std::fs;
use std::path::Path;

use prost::Message;

#[test]
fn generated_code_matches_the_proto_file() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let fresh = tempfile::tempdir().unwrap();
    let descriptor = protox::compile(["rutter/v1/memory.proto"], [package.join("proto")]).unwrap();
    fs::write(fresh.path().join("descriptor.bin"), descriptor.encode_to_vec()).unwrap();
    tonic_prost_build::configure().out_dir(fresh.path()).compile_fds(descriptor).unwrap();

    for name in ["descriptor.bin", "rutter.v1.rs"] {
        let expected = fs::read(fresh.path().join(name)).unwrap();
        let path = package.join("src/generated").join(name);
        if std::env::var_os("RUTTER_BLESS").is_some() {
            fs::write(&path, &expected).unwrap();
        }
        let is_current = fs::read(&path).unwrap() == expected;
        assert!(is_current, "{} is stale; run RUTTER_BLESS=1 cargo test generated", path.display());
    }
}
