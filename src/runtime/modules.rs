//! A struct for each kernel file of `spirv/`, with a field for each of its constants.
//!
//! `build.rs` writes them from the kernels' own sources. `primitives/sort/pass.cl` gives
//! `SortPass`, whose method `module` takes one of that file's variants, such as `"u32-u32"`.

use super::embedded::Specialised;

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
