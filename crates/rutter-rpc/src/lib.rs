//! The protocol `rutter.v1.Memory`: its messages, their conversion to Rutter's own types, and a
//! blocking [`Client`]. `proto/rutter/v1/memory.proto` is its definition.
//!
//! The files in `generated/` are checked in, so that an install builds no protobuf compiler. After a
//! change to the proto file, `RUTTER_BLESS=1 cargo test --test generated` rewrites them.

mod client;
mod convert;
mod error;

pub use client::{Client, Listing};
pub use convert::{Malformed, decode_enum};
pub use error::Error;

/// The generated messages, server and stub.
#[allow(missing_docs, clippy::pedantic, reason = "generated")]
pub mod v1 {
    include!("generated/rutter.v1.rs");
}

/// The proto file as a `FileDescriptorSet`, for reflection.
pub const DESCRIPTOR: &[u8] = include_bytes!("generated/descriptor.bin");

/// The port that a daemon listens on by default.
pub const DEFAULT_PORT: u16 = 7341;

/// The size limit of a message in either direction. It equals the default limit of most gRPC clients.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;
