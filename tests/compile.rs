//! `xesync compile`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const SOURCE: &str = "#include \"own.h\"\nkernel void set(global int *x) { *x = VALUE + OWN; }\n";

fn compile(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xesync"));
    command.current_dir(folder).arg("compile").args(arguments).output().unwrap()
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_module_and_names_its_headers() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("own.h"), "#define OWN 2\n").unwrap();
    fs::write(path("set.cl"), SOURCE).unwrap();
    fs::write(path("my set.cl"), format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"))).unwrap();
    assert!(compile(folder.path(), &["set.cl", "-DVALUE"]).status.success());
    let arguments = ["my set.cl", "-D", "VALUE=1", "--name", "same", "--into", "out"];
    assert!(compile(folder.path(), &arguments).status.success());

    assert_eq!(fs::read(path("set.spv")).unwrap(), fs::read(path("out/same.spv")).unwrap());
    let rule = fs::read_to_string(path("out/same.d")).unwrap();
    assert_eq!(rule, "out/same.spv.h: my\\ set.cl ./own.h\n");
}

#[test]
fn bad_input_exits_with_2_and_keeps_the_last_module() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("set.cl"), "\nkernel void set() { missing; }").unwrap();
    fs::write(folder.path().join("set.spv"), "earlier").unwrap();
    for (arguments, words) in [
        (&["set.cl"][..], "set.cl:2"),
        (&["absent.cl"], "absent.cl"),
        (&["set.cl", "--name", "a\"b"], "cannot name a module"),
        (&["set.cl", "-D", "A B"], "macro"),
        (&["set.cl", "--output", "x.spv"], "--into"),
    ] {
        let output = compile(folder.path(), arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(words), "{message}");
    }
    assert_eq!(fs::read(folder.path().join("set.spv")).unwrap(), b"earlier");
}

#[test]
fn no_output_replaces_the_source_or_a_header() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let files = [("own.h", "#define OWN 2\n#define VALUE 1\n"), ("set.expanded.cl", SOURCE)];
    files.iter().for_each(|(name, text)| fs::write(path(name), text).unwrap());
    std::os::unix::fs::symlink("own.h", path("linked.spv.h")).unwrap();
    for name in ["set", "linked"] {
        let output = compile(folder.path(), &["set.expanded.cl", "--name", name]);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains("is the input"), "{message}");
    }
    let kernels = xesync::build::Kernels::new(path("set.expanded.cl")).name("set");
    assert!(kernels.build_into(&folder).unwrap_err().to_string().contains("is an input"));
    files
        .iter()
        .for_each(|(name, text)| assert_eq!(fs::read_to_string(path(name)).unwrap(), *text));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn the_library_writes_only_its_two_files_beside_the_source() {
    let folder = tempfile::tempdir().unwrap();
    let (source, text) = (folder.path().join("probe.cl"), "kernel void mine() {}\n");
    fs::write(&source, text).unwrap();
    xesync::build::Kernels::new(&source).build_into(&folder).unwrap();
    assert_eq!(fs::read_to_string(source).unwrap(), text);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}
