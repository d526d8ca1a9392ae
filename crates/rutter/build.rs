//! Links the optimised binary at a fixed address on Linux.
//!
//! Every hook is a new process. For a position-independent one the loader first rewrites some 70,000
//! pointers, which is two in five of a hook's page faults. The addresses of the stack, the heap and
//! the system's libraries are still random.

use std::env;

fn main() {
    let is = |variable: &str, value: &str| env::var(variable).is_ok_and(|found| found == value);
    if is("PROFILE", "release")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
