//! A made-up machine, whose PCI bus and GPU nodes a process sees through `machine.c`.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A PCI device's vendor, class and number.
pub type Identity = [u32; 3];

pub const A770: Identity = [0x8086, 0x03_0000, 0x56a0];
pub const MAX_1550: Identity = [0x8086, 0x03_8000, 0x0bd5];
pub const INTEGRATED: Identity = [0x8086, 0x03_0000, 0x9a49];
/// What a server with no GPU has.
pub const INTEL_BRIDGE: Identity = [0x8086, 0x06_0000, 0x0d57];
pub const OTHER_DISPLAY: Identity = [0x1a03, 0x03_0000, 0x2000];

pub struct Machine(TempDir);

impl Machine {
    /// The first of `devices` is at the address 0000:00:00.0. None has a kernel driver yet.
    pub fn with(devices: &[Identity]) -> Machine {
        let machine = Machine(tempfile::tempdir().unwrap());
        for (bus, identity) in devices.iter().enumerate() {
            for (name, number) in ["vendor", "class", "device"].iter().zip(identity) {
                let width = if *name == "class" { 8 } else { 6 };
                let path = format!("sys/bus/pci/devices/0000:{bus:02x}:00.0/{name}");
                machine.write(&path, &format!("{number:#0width$x}\n"), 0o444);
            }
        }
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-Wall", "-Werror", "tests/selection/machine.c", "-o"]);
        assert!(compiler.arg(machine.path("machine.so")).status().unwrap().success());
        machine
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str, mode: u32) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    /// Gives the first device to the kernel driver with this `name`.
    pub fn bind(&self, name: &str) {
        let link = self.path("sys/bus/pci/devices/0000:00:00.0/driver");
        let _ = fs::remove_file(&link);
        symlink(format!("../../drivers/{name}"), link).unwrap();
    }

    /// It names no device, and has no Level Zero driver and none of Intel's for a real GPU.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let usual = std::env::var("OCL_ICD_VENDORS").expect("run the tests under ci/with-env");
        let entries = fs::read_dir(usual).unwrap().map(|entry| entry.unwrap().path());
        let mut libraries = entries.map(|entry| fs::read_to_string(entry).unwrap());
        let cpu = libraries.find(|library| library.contains("libintelocl")).unwrap();
        self.write("vendors/cpu.icd", &cpu, 0o444);

        let mut command = Command::new(program);
        command.env("LD_PRELOAD", self.path("machine.so")).env("MADE_UP_MACHINE", self.0.path());
        command.env("OCL_ICD_VENDORS", self.path("vendors/")).env_remove("OCL_ICD_FILENAMES");
        command.env("ZE_ENABLE_ALT_DRIVERS", self.path("missing.so"));
        command.env_remove("XESYNC_DEVICE").env("XESYNC_CONFIG", "off");
        command
    }
}

/// The exit code, standard output and standard error.
pub fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
