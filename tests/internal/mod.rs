//! The tests that need the crate's private items. `src/lib.rs` compiles them as a part of it.

mod intel_driver;
pub(crate) mod machine_code;
mod primitives;
