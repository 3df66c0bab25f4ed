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
