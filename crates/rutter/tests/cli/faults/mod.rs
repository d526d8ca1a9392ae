//! Whatever goes wrong, the agent goes on and no memory is lost.

mod damage;
mod input;
mod kills;
mod machine;
mod peers;
mod text;
