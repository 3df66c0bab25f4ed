//! From OpenCL C to something that a driver takes. `build.rs` shares these files.

pub(crate) mod includes;
