//! The scripts that check public files must not pass when they have checked nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::MAILBOX;

const XESYNC: &str = env!("CARGO_BIN_EXE_xesync");

/// Runs one of the scripts as if the project were `folder/project`, and gives its exit code and
/// what it said on standard error.
fn script(folder: &Path, name: &str, arguments: &[&str]) -> (Option<i32>, String) {
    let copy = folder.join("project/ci/test").join(name);
    fs::create_dir_all(folder.join("project/ci/test")).unwrap();
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("ci/test").join(name), &copy).unwrap();
    let output = Command::new("bash").arg(copy).args(arguments).env("XESYNC", XESYNC).output();
    let output = output.unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn an_absent_corpus_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for (name, arguments) in [("corpus", &[][..]), ("corpus-run", &[XESYNC])] {
        let (code, said) = script(folder.path(), name, arguments);
        assert!(code == Some(2) && said.contains("there is no folder"), "{name}: {said}");
    }
}

#[test]
fn the_model_passes_only_if_there_are_verdicts_and_they_agree() {
    let folder = tempfile::tempdir().unwrap();
    let files = folder.path().join("shared/litmus-corpus/dartagnan");
    fs::create_dir_all(&files).unwrap();
    fs::write(files.join("a.litmus"), MAILBOX).unwrap();
    for (row, code) in [
        ("a.litmus,true,true", 0),
        ("a.litmus,false,true", 1),
        ("gone.litmus,true,true", 1),
        ("a.litmus,,", 1),
    ] {
        fs::write(files.join("expected.csv"), format!("file,reachable,race_free\n{row}\n"))
            .unwrap();
        let (found, said) = script(folder.path(), "corpus", &[]);
        assert_eq!(found, Some(code), "{row}: {said}");
    }
}

#[test]
fn a_run_of_the_corpus_passes_only_if_an_instance_ran() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("shared/litmus-corpus")).unwrap();
    fs::create_dir_all(folder.path().join("project/ci")).unwrap();
    // This stands in for the script that starts the command, and prints a report of its own.
    let with_env = folder.path().join("project/ci/with-env");
    for (instances, code) in [(1, 0), (0, 1)] {
        let result = format!(r#"{{"name": "a", "status": "unproven", "instances": {instances}}}"#);
        let report = format!(r#"{{"device": {{"backend": "opencl"}}, "results": [{result}]}}"#);
        fs::write(folder.path().join("project/ci/report"), report).unwrap();
        fs::write(&with_env, "#!/bin/sh\ncat \"$(dirname \"$0\")/report\"\n").unwrap();
        fs::set_permissions(&with_env, fs::Permissions::from_mode(0o755)).unwrap();
        let (found, said) = script(folder.path(), "corpus-run", &[XESYNC]);
        assert_eq!(found, Some(code), "{said}");
    }
}
