//! Reads `spirv/`, and finds each kernel file's name, variants and constants.
//!
//! A `.cl` file is named by its path, less a leading `primitives/` or `selftest/`. So
//! `primitives/sort/pass.cl` is `sort-pass`. It makes one module of that name, unless it has lines
//! such as `// variant u32: -DKEY=uint`. Then each of those makes one, such as `sort-pass-u32`.
//!
//! `spirv/constants.h` says how a file declares its constants.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::includes;
use crate::toolchain::{CLANG_FLAGS, TRANSLATOR_FLAGS};

/// Constants that every file declares, and the attribute by which a kernel shows that it uses one.
const SIZES: [(&str, &str); 2] =
    [("sub_group_size", "REQUIRE_SUB_GROUP_SIZE"), ("group_size", "REQUIRE_GROUP_SIZE")];

/// A kernel file or a header.
pub struct File {
    pub location: PathBuf,
    text: String,
}

/// Keyed by the path that an `#include` gives.
pub type Files = BTreeMap<String, File>;

/// A `.cl` file.
pub struct KernelFile {
    pub name: String,
    /// Its key in [`Files`].
    pub path: String,
    pub variants: Vec<Variant>,
    /// A constant's place here is its id in the SPIR-V.
    pub constants: Vec<Constant>,
    /// Changes with anything that the modules are compiled from, but for the compiler itself.
    pub digest: String,
}

pub struct Variant {
    /// Empty for the only module of a file that names no variants.
    pub name: String,
    pub defines: String,
}

pub struct Constant {
    pub name: String,
    /// False for one of [`SIZES`] that no kernel of the file requires.
    pub is_used: bool,
}

pub fn read_files() -> Result<Files> {
    println!("cargo::rerun-if-changed=spirv");
    let mut files = Files::new();
    read_folder(Path::new("spirv"), &mut files)?;
    Ok(files)
}

fn read_folder(folder: &Path, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let file = entry?.path();
        if file.is_dir() {
            read_folder(&file, files)?;
        } else if file.extension().is_some_and(|end| end == "cl" || end == "h") {
            let path = file.strip_prefix("spirv/include").or(file.strip_prefix("spirv"))?;
            let path = path.to_string_lossy().replace('\\', "/");
            let text = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
            files.insert(path, File { location: file.canonicalize()?, text });
        }
    }
    Ok(())
}

/// Whether only the self-check and the litmus runner use the file with this key in [`Files`].
pub fn serves_only_checks(path: &str) -> bool {
    path.starts_with("selftest/") || path.starts_with("litmus/")
}

pub fn kernel_files(files: &Files) -> Vec<KernelFile> {
    let find = |path: &str| files.get(path).map(|file| file.text.clone());
    let read = |(path, file): (&String, &File)| {
        let stem = path.strip_suffix(".cl")?;
        let name = stem.trim_start_matches("primitives/").trim_start_matches("selftest/");
        let expanded = includes::expand(path, &file.text, &find);
        let inputs = [CLANG_FLAGS, TRANSLATOR_FLAGS, &[&expanded]].concat();
        Some(KernelFile {
            name: name.replace('/', "-"),
            path: path.clone(),
            variants: variants(&file.text),
            constants: constants(&expanded),
            digest: hex::encode(&Sha256::digest(inputs.join("\n"))[..6]),
        })
    };
    files.iter().filter_map(read).collect()
}

fn variants(text: &str) -> Vec<Variant> {
    let mut lines: Vec<(&str, &str)> =
        text.lines().filter_map(|line| line.strip_prefix("// variant ")?.split_once(':')).collect();
    if lines.is_empty() {
        lines.push(("", ""));
    }
    (lines.into_iter())
        .map(|(name, defines)| Variant { name: name.into(), defines: defines.trim().into() })
        .collect()
}

fn constants(expanded: &str) -> Vec<Constant> {
    let code = || expanded.lines().filter_map(|line| line.split("//").next());
    let has_attribute = |attribute: &str| {
        let definition = format!("#define {attribute}");
        code().any(|line| line.contains(attribute) && !line.starts_with(&definition))
    };
    let mut constants: Vec<Constant> = Vec::from(SIZES.map(|(name, attribute)| Constant {
        name: name.to_owned(),
        is_used: has_attribute(attribute),
    }));
    for line in code() {
        if let ["#define", _, value] = line.split_whitespace().collect::<Vec<&str>>()[..]
            && let Some(name) = value.strip_prefix("CONSTANT(").and_then(|it| it.strip_suffix(')'))
            && constants.iter().all(|known| known.name != name)
        {
            constants.push(Constant { name: name.to_owned(), is_used: true });
        }
    }
    constants
}

impl KernelFile {
    pub fn module_name(&self, variant: &Variant) -> String {
        match variant.name.as_str() {
            "" => self.name.clone(),
            variant => format!("{}-{variant}", self.name),
        }
    }
}
