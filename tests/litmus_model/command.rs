//! `xesync litmus model`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{MAILBOX, SLOTS, test};

/// The exit code, standard output and standard error of a run in `folder`.
fn run(folder: &Path, arguments: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xesync"));
    let output =
        command.current_dir(folder).args(["litmus", "model"]).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

#[test]
fn the_table_has_the_states_and_both_verdicts() {
    let writer = (0, 0, "STORE(x, 1, RLX); STORE(y, 1, RLX);");
    let reader = (1, 0, "int a = LOAD(y, RLX); int b = LOAD(x, RLX);");
    let folder = folder(&[("mp", &test(&[writer, reader], "exists (1:a=1 /\\\n  1:b=0)"))]);
    let table = r"test (mp)
  Allowed states: 4
    1:a=0; 1:b=0;  sequentially consistent
    1:a=0; 1:b=1;  sequentially consistent, needs overlap
  * 1:a=1; 1:b=0;  weak
    1:a=1; 1:b=1;  sequentially consistent
  Condition: exists (1:a=1 /\ 1:b=0) holds
  Reachable: yes
  Race-free: yes
";
    assert_eq!(run(folder.path(), &["mp"]), (0, table.into(), String::new()));
    assert!(run(folder.path(), &["mp", "--all"]).1.contains("* 1:a=1; 1:b=0; x=1; y=1; d=0;"));
}

#[test]
fn a_folder_is_walked_in_order_past_a_bad_file() {
    let folder = folder(&[
        ("in/c.litmus", MAILBOX),
        ("in/b.litmus", "OPENCL b\n{ ? }"),
        ("in/a/z.litmus", SLOTS),
        ("in/notes.txt", "not a test"),
    ]);
    std::os::unix::fs::symlink("..", folder.path().join("in/a/up")).unwrap();
    let (code, out, errors) = run(folder.path(), &["in", "--format", "json"]);
    assert_eq!(code, 2);
    assert!(errors.starts_with("error: in/b.litmus:2:3: "), "{errors}");

    let report: Value = serde_json::from_str(&out).unwrap();
    assert_eq!((&report["format_version"], report.get("device")), (&json!(1), None));
    assert_eq!(report["errors"][0]["file"], "in/b.litmus");
    let results = report["results"].as_array().unwrap().iter();
    let results: Value =
        results.map(|r| json!([r["file"], r["name"], r["reachable"], r["race_free"]])).collect();
    let expected = json!([
        ["in/a/z.litmus", "slots|tree", false, true],
        ["in/c.litmus", "mailbox[wait]+fences", true, true],
    ]);
    assert_eq!(results, expected);
}

#[test]
fn a_path_with_no_test_is_bad_input() {
    let folder = folder(&[("empty/notes.txt", ""), ("good.litmus", MAILBOX)]);
    for (path, why) in [("absent.litmus", "cannot read it"), ("empty", "there is no .litmus file")]
    {
        let (code, out, errors) = run(folder.path(), &[path, "good.litmus"]);
        assert_eq!(code, 2);
        assert!(errors.starts_with(&format!("error: {path}: {why}")), "{errors}");
        assert!(out.ends_with("1 judged (1 reachable, 0 racy), 1 refused\n"), "{out}");
    }
}

#[test]
fn results_can_go_to_a_file() {
    let folder = folder(&[("a.litmus", MAILBOX)]);
    let (code, out, _) =
        run(folder.path(), &["a.litmus", "--format", "json", "--output", "a.json"]);
    let saved: Value =
        serde_json::from_slice(&fs::read(folder.path().join("a.json")).unwrap()).unwrap();
    assert_eq!((code, &saved["results"][0]["holds"]), (0, &json!(true)));
    assert!(out.contains("Race-free: yes"));
}
