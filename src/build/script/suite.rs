//! Lists the built-in `.litmus` files.

use std::fs;

use anyhow::Result;

/// The table that `src/litmus/suite.rs` includes.
pub fn table() -> Result<String> {
    println!("cargo::rerun-if-changed=litmus");
    let mut rows = Vec::new();
    for folder in ["litmus", "litmus/mc"] {
        for entry in fs::read_dir(folder)? {
            let file = entry?.path();
            if let Some(name) = file.to_str().and_then(|path| path.strip_suffix(".litmus")) {
                let (name, file) = (name.replace('\\', "/"), file.canonicalize()?);
                rows.push(format!("BuiltIn {{ name: {name:?}, text: include_str!({file:?}) }},\n"));
            }
        }
    }
    rows.sort();
    Ok(format!("pub(crate) static SUITE: &[BuiltIn] = &[\n{}];\n", rows.concat()))
}
