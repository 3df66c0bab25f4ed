//! Finds clang and llvm-spirv, and turns OpenCL C into SPIR-V with them.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// The variables that name the two programs. `XESYNC_CLANG=none` says to use neither.
pub(crate) const VARIABLES: [&str; 2] = ["XESYNC_CLANG", "XESYNC_LLVM_SPIRV"];

/// Versioned names are tried over this range, newest first. Clang 14 began OpenCL C 3.0.
const LLVM_VERSIONS: std::ops::RangeInclusive<u32> = 14..=30;

/// LLVM's passes stay off, as they do in Intel's own OpenCL front end. The driver optimises the
/// module anyway, once it knows the specialisation constants; and optimised code trips the
/// translator, for instance where two fences were merged into one with a variable order.
pub(crate) const CLANG_FLAGS: &[&str] = &[
    "-x",
    "cl",
    "-cl-std=CL3.0",
    "-target",
    "spir64",
    "-O2",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-finclude-default-header",
    "-Xclang",
    "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue",
    "-DXESYNC_SPIRV",
    "-c",
    "-emit-llvm",
];

/// Intel's CPU runtime, and GPU drivers up to 2023, read nothing newer.
pub(crate) const TRANSLATOR_FLAGS: &[&str] = &["--spirv-max-version=1.4"];

/// A clang and an llvm-spirv that can read its output.
pub(crate) struct Toolchain {
    clang: OsString,
    translator: OsString,
}

impl Toolchain {
    /// The pair named by [`VARIABLES`], or else the newest pair on the `PATH` that works.
    ///
    /// Trial output goes to `folder`. A named program that does not work is an error.
    pub(crate) fn find(folder: &Path) -> Result<Option<Toolchain>, String> {
        let [clang, translator] =
            VARIABLES.map(|name| env::var_os(name).filter(|value| !value.is_empty()));
        if clang.as_deref() == Some(OsStr::new("none")) {
            return Ok(None);
        }
        let probe = folder.join("probe.cl");
        fs::write(&probe, "kernel void probe(global uint *x) { *x = get_sub_group_id(); }\n")
            .map_err(|error| format!("cannot write {}: {error}", probe.display()))?;

        let mut failure = String::new();
        let suffixes = LLVM_VERSIONS.rev().map(|version| format!("-{version}"));
        for suffix in suffixes.chain([String::new()]) {
            let named = |choice: &Option<OsString>, program: &str| {
                choice.clone().unwrap_or_else(|| format!("{program}{suffix}").into())
            };
            let candidate = Toolchain {
                clang: named(&clang, "clang"),
                translator: named(&translator, "llvm-spirv"),
            };
            match candidate.compile(&probe, &[], &folder.join("probe.spv")) {
                Ok(()) => return Ok(Some(candidate)),
                Err(message) => failure = message,
            }
        }
        if clang.is_none() && translator.is_none() {
            return Ok(None);
        }
        Err(format!("{} do not name a working pair: {failure}", VARIABLES.join(" and ")))
    }

    /// Compiles `source` to `output`. The error is the compiler's message, with file and line.
    pub(crate) fn compile(
        &self,
        source: &Path,
        flags: &[OsString],
        output: &Path,
    ) -> Result<(), String> {
        let bitcode = output.with_extension("bc");
        let mut clang = Command::new(&self.clang);
        run(clang.args(CLANG_FLAGS).args(flags).arg(source).arg("-o").arg(&bitcode))?;
        let mut translator = Command::new(&self.translator);
        run(translator.args(TRANSLATOR_FLAGS).arg(&bitcode).arg("-o").arg(output))
    }
}

fn run(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{program} failed:\n{}", String::from_utf8_lossy(&output.stderr)))
}
