//! `--save-kernels`, on the CPU runtime and the test driver. `ci/test/intel-driver` tries Intel's.

use std::fs;
use std::path::Path;
use std::process::Command;

use rspirv::spirv::Op;

/// The exit code and standard error.
fn xesync(folder: &Path, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xesync"));
    command.envs(xesync_ze_test_driver::environment()).env("XESYNC_CONFIG", "off");
    let output = command.args(arguments).args(["--duration", "0.01"]).current_dir(folder).output();
    let output = output.unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn files(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(folder).unwrap().display().to_string()).collect()
}

#[test]
fn check_saves_a_module_and_its_binary_for_each_test_on_both_back_ends() {
    for device in ["opencl:cpu", "level_zero:0"] {
        let folder = tempfile::tempdir().unwrap();
        let test = "litmus/sb-global-device";
        let arguments = ["check", test, "--device", device, "--save-kernels", "new/kernels"];
        let (code, stderr) = xesync(folder.path(), &arguments);
        assert_eq!(code, 0, "{stderr}");

        let files = files(folder.path());
        let [binary, spirv] = &files[..] else { panic!("{files:?}") };
        let back_end = device.split(':').next().unwrap();
        assert!(spirv.starts_with(&format!("new/kernels/{back_end}-")), "{spirv}");
        assert!(spirv.ends_with("/litmus_sb-global-device.1.spv"), "{spirv}");
        assert_eq!(*binary, spirv.replace(".spv", ".bin"));

        let [binary, spirv] = [binary, spirv].map(|it| fs::read(folder.path().join(it)).unwrap());
        assert!(binary != spirv && binary.windows(10).any(|name| name == b"litmus_run"));
        let module = rspirv::dr::load_bytes(spirv).unwrap();
        let has = |op: Op| module.all_inst_iter().any(|line| line.class.opcode == op);
        assert!(has(Op::MemoryBarrier) && !has(Op::SpecConstant));
    }
}

#[test]
fn a_primitive_saves_each_of_its_modules_even_if_an_earlier_test_has() {
    let folder = tempfile::tempdir().unwrap();
    let tests = ["fill/u8", "fill/u32", "barrier/reuse"];
    let options = ["--device", "opencl:cpu", "--save-kernels", "."];
    let (code, stderr) = xesync(folder.path(), &[&["check"], &tests[..], &options].concat());
    assert_eq!(code, 0, "{stderr}");
    let files = files(folder.path());
    for end in ["/fill_u8.1.spv", "/fill_u32.1.spv", "/fill_u32.1.bin", "/barrier_reuse.1.spv"] {
        assert!(files.iter().any(|file| file.ends_with(end)), "{end} in {files:?}");
    }
}

#[test]
fn the_name_in_a_file_cannot_lead_out_of_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let text = fs::read_to_string("examples/mp-relaxed.litmus").unwrap();
    let body = text.split_once('\n').unwrap().1;
    fs::write(folder.path().join("a.litmus"), format!("OPENCL ../../../out\n{body}")).unwrap();
    let arguments =
        ["litmus", "run", "a.litmus", "--device", "opencl:cpu", "--save-kernels", "k/k"];
    let (code, stderr) = xesync(folder.path(), &arguments);
    assert_eq!(code, 0, "{stderr}");

    let files = files(folder.path());
    assert_eq!(files.len(), 3, "{files:?}");
    let is_inside = |file: &String| file.starts_with("k/k/opencl-") && file.contains("_out.");
    assert!(files[1..].iter().all(is_inside), "{files:?}");
}

#[test]
fn a_folder_that_cannot_be_made_is_refused_before_anything_runs() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("taken"), "mine").unwrap();
    for command in [&["check"][..], &["litmus", "run"]] {
        let (code, stderr) =
            xesync(folder.path(), &[command, &["--save-kernels", "taken"]].concat());
        assert_eq!(code, 2, "{stderr}");
        assert!(stderr.contains("cannot save kernels to taken") && !stderr.contains("Using"));
    }
    assert_eq!(fs::read_to_string(folder.path().join("taken")).unwrap(), "mine");
}

#[test]
fn saving_again_does_not_write_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["check", "fill/u32", "--device", "opencl:cpu", "--save-kernels", "k"];
    assert_eq!(xesync(folder.path(), &arguments).0, 0);
    let saved: Vec<_> = files(folder.path()).iter().map(|it| folder.path().join(it)).collect();
    let mine = folder.path().join("mine");
    fs::write(&mine, "mine").unwrap();
    saved.iter().for_each(|file| fs::remove_file(file).unwrap());
    fs::hard_link(&mine, &saved[0]).unwrap();
    std::os::unix::fs::symlink(&mine, &saved[1]).unwrap();

    assert_eq!(xesync(folder.path(), &arguments).0, 0);
    assert_eq!(fs::read(mine).unwrap(), b"mine");
    assert!(saved.iter().all(|file| fs::read(file).unwrap() != b"mine"));
}
