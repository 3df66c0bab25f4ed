//! Embeds the kernels of `spirv/` and the tests of `litmus/` in the library.
//!
//! The work is done in `src/build/script/`. Its `sources.rs` says how a kernel's file is read, and
//! its `prebuilt.rs` when one is compiled.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

#[path = "src/build/includes.rs"]
mod includes;
#[path = "src/build/script/prebuilt.rs"]
mod prebuilt;
#[path = "src/build/script/sources.rs"]
mod sources;
#[path = "src/build/script/suite.rs"]
mod suite;
#[path = "src/build/script/tables.rs"]
mod tables;
#[path = "src/build/toolchain.rs"]
mod toolchain;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let files = sources::read_files()?;
    let kernels = sources::kernel_files(&files);
    let bundles = prebuilt::bundles(&kernels, &out)?;
    fs::write(out.join("embedded.rs"), tables::embedded(&files, &kernels, &bundles)?)?;
    fs::write(out.join("modules.rs"), tables::structs(&kernels)?)?;
    fs::write(out.join("suite.rs"), suite::table()?)?;
    Ok(())
}
