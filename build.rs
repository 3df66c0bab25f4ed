//! Compiles `spirv/**/*.cl` to SPIR-V, and writes the tables that embed it in the library.
//!
//! A source file is one module, named by its path: `sort/pass.cl` is `sort-pass`. Lines of the
//! form `// variant u32: -DKEY=uint` make it several instead, such as `sort-pass-u32`.
//!
//! A module's file name carries a digest of everything that it was compiled from, so a file in
//! `spirv/prebuilt/` is current exactly when its name is one that the sources ask for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Error, Result, ensure};
use sha2::{Digest, Sha256};

#[path = "src/build/includes.rs"]
mod includes;
#[path = "src/build/toolchain.rs"]
mod toolchain;

use toolchain::{CLANG_FLAGS, TRANSLATOR_FLAGS, Toolchain, VARIABLES};

/// Set by `ci/update-prebuilt`, to have `spirv/prebuilt/` brought up to date.
const UPDATE_PREBUILT: &str = "XESYNC_UPDATE_PREBUILT";

struct Source {
    file: PathBuf,
    text: String,
}

/// Keyed by the path that an `#include` gives.
type Sources = BTreeMap<String, Source>;

struct Module {
    name: String,
    source: String,
    defines: String,
    file_name: String,
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=spirv");
    for variable in VARIABLES.into_iter().chain([UPDATE_PREBUILT]) {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let prebuilt = env::current_dir()?.join("spirv/prebuilt");

    let mut sources = Sources::new();
    read_sources(Path::new("spirv"), &mut sources)?;
    let modules = list_modules(&sources);

    let folder = match Toolchain::find(&out).map_err(Error::msg)? {
        Some(toolchain) => {
            for module in &modules {
                compile(&toolchain, module, &sources, &out)?;
            }
            if env::var_os(UPDATE_PREBUILT).is_some() {
                update_prebuilt(&modules, &out, &prebuilt)?;
            }
            &out
        }
        None => {
            check_prebuilt(&modules, &prebuilt)?;
            &prebuilt
        }
    };
    fs::write(out.join("suite.rs"), suite()?)?;
    Ok(fs::write(out.join("embedded.rs"), tables(&modules, &sources, folder)?)?)
}

/// The table of the built-in `.litmus` files.
fn suite() -> Result<String> {
    println!("cargo::rerun-if-changed=litmus");
    let mut files = Vec::new();
    for folder in ["litmus", "litmus/mc"] {
        for entry in fs::read_dir(folder)? {
            let file = entry?.path();
            if let Some(name) = file.to_str().and_then(|path| path.strip_suffix(".litmus")) {
                let (name, file) = (name.replace('\\', "/"), file.canonicalize()?);
                files
                    .push(format!("BuiltIn {{ name: {name:?}, text: include_str!({file:?}) }},\n"));
            }
        }
    }
    files.sort();
    Ok(format!("pub(crate) static SUITE: &[BuiltIn] = &[\n{}];\n", files.concat()))
}

fn read_sources(folder: &Path, sources: &mut Sources) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let file = entry?.path();
        if file.is_dir() {
            read_sources(&file, sources)?;
        } else if file.extension().is_some_and(|end| end == "cl" || end == "h") {
            let path = file.strip_prefix("spirv/include").or(file.strip_prefix("spirv"))?;
            let path = path.to_string_lossy().replace('\\', "/");
            let text = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
            sources.insert(path, Source { file, text });
        }
    }
    Ok(())
}

fn list_modules(sources: &Sources) -> Vec<Module> {
    let find = |path: &str| sources.get(path).map(|source| source.text.clone());
    let mut modules = Vec::new();
    for (path, source) in sources {
        let Some(stem) = path.strip_suffix(".cl").map(|stem| stem.replace('/', "-")) else {
            continue;
        };
        let mut variants: Vec<(String, &str)> = (source.text.lines())
            .filter_map(|line| line.strip_prefix("// variant ")?.split_once(':'))
            .map(|(variant, defines)| (format!("{stem}-{variant}"), defines.trim()))
            .collect();
        if variants.is_empty() {
            variants.push((stem, ""));
        }
        let expanded = includes::expand(path, &source.text, &find);
        for (name, defines) in variants {
            let inputs = [CLANG_FLAGS, TRANSLATOR_FLAGS, &[defines, &expanded]].concat();
            let digest = Sha256::digest(inputs.join("\n"));
            let digest: String = digest[..6].iter().map(|byte| format!("{byte:02x}")).collect();
            modules.push(Module {
                file_name: format!("{name}.{digest}.spv"),
                name,
                source: path.clone(),
                defines: defines.to_owned(),
            });
        }
    }
    modules
}

fn compile(toolchain: &Toolchain, module: &Module, sources: &Sources, out: &Path) -> Result<()> {
    let flags = ["-Ispirv/include", "-Ispirv"].into_iter();
    let flags: Vec<OsString> =
        flags.chain(module.defines.split_whitespace()).map(OsString::from).collect();
    toolchain
        .compile(&sources[&module.source].file, &flags, &out.join(&module.file_name))
        .map_err(Error::msg)
        .with_context(|| format!("cannot compile the module {}", module.name))
}

fn check_prebuilt(modules: &[Module], prebuilt: &Path) -> Result<()> {
    let stale: Vec<&str> = (modules.iter())
        .filter(|module| !prebuilt.join(&module.file_name).exists())
        .map(|module| module.name.as_str())
        .collect();
    ensure!(
        stale.is_empty(),
        "spirv/prebuilt/ was made from other sources for: {}. Install clang and llvm-spirv (or \
         name them in {}), and run ci/update-prebuilt.",
        stale.join(", "),
        VARIABLES.join(" and ")
    );
    Ok(())
}

fn update_prebuilt(modules: &[Module], out: &Path, prebuilt: &Path) -> Result<()> {
    fs::create_dir_all(prebuilt)?;
    for entry in fs::read_dir(prebuilt)? {
        let entry = entry?;
        if !modules.iter().any(|module| entry.file_name() == *module.file_name) {
            fs::remove_file(entry.path())?;
        }
    }
    for module in modules {
        let target = prebuilt.join(&module.file_name);
        if !target.exists() {
            fs::copy(out.join(&module.file_name), target)?;
        }
    }
    Ok(())
}

fn tables(modules: &[Module], sources: &Sources, folder: &Path) -> Result<String> {
    let mut code = String::from("pub(crate) static MODULES: &[Embedded] = &[\n");
    for Module { name, source, defines, file_name } in modules {
        let file = folder.join(file_name);
        writeln!(
            code,
            "Embedded {{ name: {name:?}, source: {source:?}, defines: {defines:?}, \
             spirv: include_bytes!({file:?}) }},"
        )?;
    }
    code.push_str("];\npub(crate) static SOURCES: &[(&str, &str)] = &[\n");
    for (path, source) in sources {
        let file = source.file.canonicalize()?;
        writeln!(code, "({path:?}, include_str!({file:?})),")?;
    }
    Ok(code + "];\n")
}
