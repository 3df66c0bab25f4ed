//! From SPIR-V to assembly, with Intel's compiler `ocloc` and disassembler `iga64` from the `PATH`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use serde::{Deserialize, Serialize};

use crate::{Error, Platform};

/// The compiler may add this kernel to hold a module's table of symbols. It is never launched.
const SYMBOL_TABLE: &str = "Intel_Symbol_Table_Void_Program";
/// The driver sets this to the size of its implicit arguments. Without those, it stays 0.
const PAYLOAD_OFFSET: &str = "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0";

/// A compiled module in the form that Intel's tools print. Making one is slow, so it can be saved.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    /// The binary as the compiler wrote it.
    pub binary: Vec<u8>,
    /// The YAML of the section `.ze_info`, which describes each kernel and its arguments.
    pub info: String,
    /// The module's constant data.
    pub constants: Vec<u8>,
    /// Each kernel's assembly, by its name.
    pub kernels: BTreeMap<String, String>,
}

impl Listing {
    /// Compiles a module with the build flags of Level Zero, and disassembles its kernels.
    pub fn compile(platform: Platform, spirv: &[u8], flags: &str) -> Result<Listing, Error> {
        let folder = tempfile::tempdir().map_err(failed("ocloc"))?;
        let folder = folder.path();
        fs::write(folder.join("module.spv"), spirv).map_err(failed("ocloc"))?;
        let mut arguments = vec!["compile", "-spirv_input", "-file", "module.spv"];
        arguments.extend(["-device", platform.ocloc_name(), "--format", "zebin"]);
        arguments.extend(["-output", "module", "-output_no_suffix"]);
        if !flags.is_empty() {
            arguments.extend(["-options", flags]);
        }
        run("ocloc", &arguments, folder)?;
        // Version 22.43 gives the file no ending.
        let binary =
            fs::read(folder.join("module.bin")).or_else(|_| fs::read(folder.join("module")));
        let binary = binary.map_err(failed("ocloc"))?;

        let file = object::File::parse(&*binary).map_err(failed("ocloc"))?;
        let (mut info, mut constants, mut kernels) = (String::new(), Vec::new(), BTreeMap::new());
        for section in file.sections() {
            let name = section.name().map_err(failed("ocloc"))?;
            let data = section.data().map_err(failed("ocloc"))?;
            match (name, name.strip_prefix(".text.")) {
                (".ze_info", _) => info = String::from_utf8_lossy(data).into_owned(),
                (".data.const", _) => constants = data.to_vec(),
                (_, Some(kernel)) if kernel != SYMBOL_TABLE => {
                    refuse_relocations(&file, &section)?;
                    kernels.insert(kernel.to_owned(), disassemble(platform, data, folder)?);
                }
                _ if name.starts_with(".data") => {
                    return Err(Error::Unknown(format!("the section {name}")));
                }
                _ => {}
            }
        }
        Ok(Listing { binary, info, constants, kernels })
    }
}

/// Text that changes when the compiler does.
pub fn compiler_version() -> Result<String, Error> {
    const QUERY: &str = "OCL_DRIVER_VERSION";
    let folder = tempfile::tempdir().map_err(failed("ocloc"))?;
    run("ocloc", &["query", QUERY], folder.path())?;
    // The answer is in a file with the query's name.
    fs::read_to_string(folder.path().join(QUERY)).map_err(failed("ocloc"))
}

fn refuse_relocations(file: &object::File, section: &object::Section) -> Result<(), Error> {
    for (_, relocation) in section.relocations() {
        let name = match relocation.target() {
            RelocationTarget::Symbol(index) => file.symbol_by_index(index).and_then(|it| it.name()),
            _ => Ok("a section"),
        };
        let name = name.map_err(failed("ocloc"))?;
        if name != PAYLOAD_OFFSET {
            return Err(Error::Unknown(format!("the address of {name}")));
        }
    }
    Ok(())
}

fn disassemble(platform: Platform, code: &[u8], folder: &Path) -> Result<String, Error> {
    fs::write(folder.join("kernel"), code).map_err(failed("iga64"))?;
    let platform = format!("-p={}", platform.iga_name());
    let forms = ["-Xprint-ldst", "-Xprint-hex-floats", "-Xno-print-bfnexprs"];
    run("iga64", &[&["-d", &platform, "kernel"], &forms[..]].concat(), folder)
}

/// Returns what the tool printed on its standard output.
fn run(tool: &'static str, arguments: &[&str], folder: &Path) -> Result<String, Error> {
    let output = Command::new(tool).args(arguments).current_dir(folder).output();
    let output = output.map_err(|error| Error::Tool {
        tool,
        log: format!("{error}; install intel-opencl-icd and libigc-tools"),
    })?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    match output.status.success() {
        true => Ok(printed),
        false => Err(Error::Tool { tool, log: printed + &String::from_utf8_lossy(&output.stderr) }),
    }
}

fn failed<E: ToString>(tool: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::Tool { tool, log: error.to_string() }
}
