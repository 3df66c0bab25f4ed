//! Embeds the kernels of `spirv/` and the tests of `litmus/` in the library. Without the feature
//! `check`, it leaves out those tests and the kernels that only checks launch.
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
    let has_check = env::var_os("CARGO_FEATURE_CHECK").is_some();
    let is_embedded = |path: &str| has_check || !sources::serves_only_checks(path);

    let mut files = sources::read_files()?;
    let kernels = sources::kernel_files(&files);
    // The bundles are kept up to date as a whole, whichever of them this build embeds.
    let bundles = prebuilt::bundles(&kernels, &out)?;
    let (kernels, bundles): (Vec<_>, Vec<_>) =
        kernels.into_iter().zip(bundles).filter(|(kernel, _)| is_embedded(&kernel.path)).unzip();
    files.retain(|path, _| is_embedded(path));

    fs::write(out.join("embedded.rs"), tables::embedded(&kernels, &bundles)?)?;
    fs::write(out.join("sources.rs"), tables::sources(&files)?)?;
    fs::write(out.join("modules.rs"), tables::structs(&kernels)?)?;
    if has_check {
        fs::write(out.join("suite.rs"), suite::table()?)?;
    }
    Ok(())
}
