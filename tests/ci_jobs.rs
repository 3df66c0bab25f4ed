//! `.ci/run` on made-up jobs: it must run what was asked for, and never hide a failure.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

/// Each job adds its name to a file. The one named in `BROKEN` fails in the middle of a pipe first.
const JOBS: &str = r#"
jobs=(idle first second third alone)
declare -A cores=([idle]=spare [first]=one [second]=one [third]=one [alone]=all) packages
work_as() { test "$1" != "$BROKEN" | cat; echo "$1" >>finished; }
for it in "${jobs[@]}"; do packages[$it]=; eval "job_$it() { work_as $it; }"; done
"#;

/// Returns the exit code, and the jobs that reached their end, in order.
fn run(arguments: &[&str], broken: &str) -> (Option<i32>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir_all(root.join("ci/test")).unwrap();
    fs::create_dir(root.join(".ci")).unwrap();
    symlink(Path::new(env!("CARGO_MANIFEST_DIR")).join(".ci/run"), root.join(".ci/run")).unwrap();
    symlink("/usr/bin/env", root.join("ci/with-env")).unwrap();
    // The idle priority would make this test wait for as long as the machine is busy.
    fs::write(root.join("ci/test/jobs.sh"), format!("{JOBS}chrt() {{ \"${{@:3}}\"; }}")).unwrap();
    let output = Command::new(root.join(".ci/run")).args(arguments).env("BROKEN", broken).output();
    let finished = fs::read_to_string(root.join("finished")).unwrap_or_default();
    (output.unwrap().status.code(), finished.lines().map(String::from).collect())
}

#[test]
fn every_job_runs_once_and_the_one_that_needs_both_cores_comes_first() {
    let (code, mut finished) = run(&[], "");
    finished[..2].sort();
    finished[2..].sort();
    assert_eq!((code, finished.join(" ")), (Some(0), "alone idle first second third".into()));
}

#[test]
fn a_failure_of_any_kind_of_job_ends_that_job_and_fails_the_run() {
    for broken in ["idle", "second", "alone"] {
        let (code, finished) = run(&[], broken);
        assert!(code == Some(1) && finished.len() == 4, "{broken}: {code:?} {finished:?}");
        assert_eq!(run(&[broken], broken), (Some(1), vec![]));
    }
}

#[test]
fn only_the_named_jobs_run_and_an_unknown_name_runs_none() {
    assert_eq!(run(&["third", "alone"], ""), (Some(0), vec!["alone".into(), "third".into()]));
    assert_eq!(run(&["third", "fourth"], ""), (Some(2), vec![]));
}
