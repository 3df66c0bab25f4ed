//! Builds C and C++ programs against the shared library, and runs them.

#![allow(dead_code)]

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub struct Program {
    pub folder: TempDir,
}

/// Cargo puts it beside the tests.
pub fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libxesync_capi.so")
}

/// Returns its standard output.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

impl Program {
    /// Compiles `source`, a path in the repository, as C99 or C++17, with the address sanitizer
    /// and no warning allowed.
    pub fn build(source: &str, libraries: &[&str]) -> Program {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(library(), folder.path().join("libxesync.so.0")).unwrap();
        let is_cpp = source.ends_with(".cpp");
        let compiler = (cc::Build::new().target(env!("TARGET")).host(env!("TARGET")))
            .out_dir(folder.path())
            .cargo_metadata(false)
            .opt_level(0)
            .cpp(is_cpp)
            .include(format!("{ROOT}/include"))
            .get_compiler();
        succeed(
            (compiler.to_command().arg(if is_cpp { "-std=c++17" } else { "-std=c99" }))
                .args(["-Wall", "-Wextra", "-pedantic", "-Werror", "-g", "-fsanitize=address"])
                .arg(Path::new(ROOT).join(source))
                .args([&library(), Path::new("-o"), &folder.path().join("program")])
                .args(["-Wl,-rpath,$ORIGIN"].iter().chain(libraries)),
        );
        Program { folder }
    }

    /// The program on the device that `selector` names, with the test driver as Level Zero's.
    pub fn command(&self, selector: &str) -> Command {
        let mut command = Command::new(self.folder.path().join("program"));
        let suppressions = format!("{ROOT}/capi/tests/support/driver-leaks.txt");
        command.env("LSAN_OPTIONS", format!("suppressions='{suppressions}':print_suppressions=0"));
        // Intel's GPU driver otherwise opens libraries in a way that the sanitizer forbids.
        command.envs([("NEOReadDebugKeys", "1"), ("DisableDeepBind", "1")]);
        command.env("XESYNC_CONFIG", "off");
        if chosen_device().is_none() {
            command.envs(xesync_ze_test_driver::environment());
        }
        command.env("XESYNC_DEVICE", selector);
        command
    }

    /// Runs it on the device in `XESYNC_DEVICE`, or else on the CPU through both back ends.
    pub fn run(&self, arguments: &[PathBuf]) {
        let usual = || vec!["opencl:cpu".to_owned(), "level_zero".to_owned()];
        for selector in chosen_device().map_or_else(usual, |selector| vec![selector]) {
            succeed(self.command(&selector).args(arguments));
        }
    }
}

pub fn chosen_device() -> Option<String> {
    std::env::var("XESYNC_DEVICE").ok().filter(|selector| !selector.is_empty())
}
