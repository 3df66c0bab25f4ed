//! What `--output` replaces, what it adds to, and what it must leave alone.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const TEST: &str = include_str!("../examples/mp-relaxed.litmus");
const RESULTS: &str = include_str!("fixtures/results-v1.json");

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        fs::create_dir(folder.0.path().join("g")).unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.0.path().join(name), text).unwrap());
        folder
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Has a shell run `script`, which must end with `code`, and returns all that it printed.
    #[track_caller]
    fn shell(&self, script: &str, code: i32) -> String {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("xesync() {{ \"$0\" \"$@\"; }}; {script}"));
        command.arg(env!("CARGO_BIN_EXE_xesync")).current_dir(&self.0);
        command.env("XESYNC_CONFIG", "off").env("XESYNC_DEVICE", "opencl:cpu");
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{script}\n{text}");
        text
    }

    #[track_caller]
    fn assert_refuses(&self, script: &str, files: &[(&str, &str)]) {
        let text = self.shell(script, 2);
        assert!(text.contains("write "), "{script}\n{text}");
        files.iter().for_each(|(name, text)| assert_eq!(self.read(name), *text, "{script}"));
    }
}

/// The fixture, with only its result at `index`.
fn one_result(index: usize) -> String {
    let mut json: Value = serde_json::from_str(RESULTS).unwrap();
    json["results"] = vec![json["results"][index].take()].into();
    json.to_string()
}

#[test]
fn no_litmus_test_is_replaced() {
    let files = [
        ("g/a.litmus", "unfinished"),
        ("g/b.litmus", TEST),
        ("a.txt", &format!("(* A comment *)\n{TEST}")),
        ("b.txt", "\u{feff}OPENCL mistaken {"),
        ("c.txt", "(* A comment *)\nOPENCL mistaken {"),
        ("d.txt", &format!("{}// A comment\nOPENLC mistaken {{", "\r\n".repeat(100))),
        ("broken", "no header"),
    ];
    let folder = Folder::with(&files);
    folder.shell("ln -s g/a.litmus link && ln g/a.litmus twin", 0);
    for arguments in [
        "litmus model --output g/*.litmus",
        "litmus run --output g/*.litmus",
        "litmus model --output *.txt",
        "litmus model a.txt --output b.txt",
        "litmus model --output [cd].txt",
        "litmus model a.txt --output d.txt",
        "litmus model broken --output ./broken",
        "litmus run broken --output broken",
        "litmus model g --output twin",
        "litmus list --output link",
        "check fill/u8 --output g/b.litmus",
        "litmus model broken --output /dev/stdout >> broken",
        "litmus list --output /dev/stdin < broken",
    ] {
        folder.assert_refuses(&format!("xesync {arguments}"), &files);
    }
    folder.shell("xesync litmus run --typo --output g/*.litmus", 2);
    folder.shell("xesync litmus run --typo broken --output broken", 2);
    files.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
}

#[test]
fn no_saved_results_are_lost_by_showing_them() {
    let [first, second] = [0, 1].map(one_result);
    let later = first.replace("\"seed\":", "\"seed\":9");
    let files = [
        ("a.json", &*first),
        ("b.json", &second),
        ("c.json", &second),
        ("g/1.json", &first),
        ("g/2.json", &later),
        ("cut", &first[..100]),
    ];
    let folder = Folder::with(&files);
    folder.shell("ln -s a.json link && ln a.json twin", 0);
    for arguments in [
        "report a.json --output a.json",
        "report a.json b.json --format json --output link",
        "report link --format json --output twin",
        "report /dev/stdin --output a.json < a.json",
        "report --output *.json",
        "report --output g/*.json",
        "report a.json --output g/*.json",
        "report --output a.json missing.json",
        "report --format json --output cut a.json",
        "report b.json --format html --output a.json",
        "compare a.json b.json --output b.json",
        "compare --output *.json",
    ] {
        folder.assert_refuses(&format!("xesync {arguments}"), &files);
    }
    // A pattern that stands for one file leaves no input.
    folder.shell("xesync report --output a.js*", 2);
    assert_eq!(folder.read("a.json"), first);
}

#[test]
fn a_merge_can_be_made_again_whatever_has_changed() {
    let folder = Folder::with(&[("n1.json", &one_result(0)), ("n2.json", &one_result(1))]);
    let merge = "xesync report --format json --output all.json";
    folder.shell(&format!("{merge} n1.json n2.json"), 0);
    folder.shell("sed -i 's,litmus/mp,litmus/renamed,' n?.json", 0);
    folder.shell(&format!("{merge} n1.json n2.json"), 0);
    assert!(folder.read("all.json").contains("litmus/renamed"));
    folder.shell(&format!("{merge} n1.json && sed -i 's/\"seed\":/&9/' n1.json"), 0);
    folder.shell(&format!("{merge} n1.json"), 0);
    let merged = folder.read("all.json");
    assert!(merged.contains("\"seed\": 9"));
    folder.assert_refuses(&format!("{merge} n1.json all.json"), &[("all.json", &merged)]);
    // A run's own results are replaced only where no pattern can have named them.
    folder.shell("xesync report n1.json --output n2.json", 0);
}

#[test]
fn a_merge_is_not_lost_to_a_pattern_or_a_forgotten_name() {
    let folder = Folder::with(&[("n1.json", &one_result(0)), ("n2.json", &one_result(1))]);
    folder.shell("xesync report n1.json --output day1.json", 0);
    folder.shell("xesync report n2.json --output day2.json", 0);
    let kept = folder.read("day1.json");
    for command in ["report", "report --format table", "compare"] {
        for files in ["day*.json", "day1.json"] {
            let command = format!("xesync {command} --output {files}");
            folder.shell(&command, 2);
            assert_eq!(folder.read("day1.json"), kept, "{command}");
        }
    }
    folder.shell("xesync report day2.json --output day1.json", 0);
}

#[test]
fn a_failed_report_or_comparison_leaves_its_error_in_place_of_the_last_answer() {
    let good = one_result(0);
    let folder = Folder::with(&[("good.json", &good), ("cut.json", &good[..100])]);
    for (command, output, mark) in [
        ("report", "all.json", "\"error\""),
        ("report", "junit.xml", "errors=\"1\""),
        ("report", "page.html", "ended early"),
        ("compare good.json", "changes.json", "nothing was compared"),
        ("compare good.json", "changes.txt", "nothing was compared"),
    ] {
        let mistakes = [
            ("missing.json", "cannot read it"),
            ("cut.json", "not complete JSON"),
            ("good.json --typo", "unexpected argument"),
            ("", "required arguments"),
        ];
        // With no input, a merge may be what was meant to be read.
        for (inputs, cause) in &mistakes[..if output == "all.json" { 3 } else { 4 }] {
            folder.shell(&format!("xesync {command} --output {output} good.json"), 0);
            assert!(!folder.read(output).contains(mark));
            folder.shell(&format!("xesync {command} {inputs} --output {output}"), 2);
            let text = folder.read(output);
            assert!(text.contains(mark) && text.contains(cause), "{command} {inputs}: {text}");
        }
    }
    folder.shell("xesync report --output all.json good.json", 0);
    folder.shell("xesync report --output all.json absent-*.json", 2);
    folder.shell("xesync report all.json", 3);
}

#[test]
fn no_tuning_is_replaced() {
    let tuning = r#"{"format_version": 1, "device": "A", "driver_version": "1", "value": {}}"#;
    let files = [("shapes.json", tuning)];
    Folder::with(&files).assert_refuses("xesync check fill/u8 --output shapes.json", &files);
}

#[test]
fn a_log_gets_the_results_once_between_its_other_lines() {
    let folder = Folder::with(&[]);
    folder.shell("ln -s /dev/fd/3 link", 0);
    let results = folder.shell("xesync litmus list --format json", 0);
    for (output, descriptor) in [
        ("/dev/stdout", 1),
        ("/dev/fd/1", 1),
        ("/proc/self/fd/1", 1),
        ("log", 1),
        ("/dev/stderr", 2),
        ("log", 2),
        ("/dev/fd/3", 3),
        ("/proc/self/fd/3", 3),
        ("link", 3),
    ] {
        let command = format!("xesync litmus list --format json --output {output}");
        let lines = format!("echo before >&{descriptor}; {command}; echo after >&{descriptor}");
        folder.shell(&format!("{{ {lines}; }} {descriptor}> log"), 0);
        folder.shell(&format!("{command} {descriptor}>> log"), 0);
        assert_eq!(folder.read("log"), format!("before\n{results}after\n{results}"), "{output}");
    }
    // The descriptor of another process, as a container's log is.
    let command = "xesync litmus list --format json --output /proc/$$/fd/4";
    folder.shell(&format!("echo before > log; exec 4>> log; {command}; true"), 0);
    assert_eq!(folder.read("log"), format!("before\n{results}"));
}

#[test]
fn a_log_or_a_pipe_gets_only_the_final_results_of_a_run() {
    let folder = Folder::with(&[("log", "")]);
    let command = "xesync check fill/u8 fill/u32 --format json --output";
    folder.shell(&format!("{command} /dev/stdout >> log"), 0);
    folder.shell(&format!("mkfifo pipe; cat pipe > piped & {command} pipe; wait"), 0);
    for name in ["log", "piped"] {
        let json: Value = serde_json::from_str(&folder.read(name)).unwrap();
        assert_eq!(json["results"][1]["status"], "pass");
    }
}

#[test]
fn links_and_permissions_outlast_a_write() {
    let folder = Folder::with(&[("old", "old")]);
    folder.shell("chmod 640 old; ln old twin; ln -s old link; ln -s g/new dangling", 0);
    let list = folder.shell("xesync litmus list --output link", 0);
    folder.shell("xesync litmus list --output dangling", 0);
    assert_eq!(["old", "g/new", "twin"].map(|name| folder.read(name)), [&list, &list, "old"]);
    assert_eq!(folder.shell("test -L link && test -L dangling && stat -c %a old", 0), "640\n");

    folder.shell("ln -s circle circle", 0);
    for output in ["circle", "g", "new/", "/dev/fd/9", "missing/file"] {
        folder.assert_refuses(&format!("xesync litmus list --output {output}"), &[]);
    }
}

#[test]
fn the_ending_picks_the_format_unless_one_is_given() {
    let folder = Folder::with(&[("in.json", &one_result(0))]);
    for (output, options, part) in [
        ("a.json", "", "\"format_version\""),
        ("a.XML", "", "<testsuites"),
        ("a.html", "", "</html>"),
        ("a.txt", "", "TEST  "),
        ("b.json", "--format table", "TEST  "),
    ] {
        folder.shell(&format!("xesync report in.json {options} --output {output}"), 0);
        assert!(folder.read(output).contains(part), "{output}");
    }
    folder.shell("xesync litmus list --output list.json", 0);
    assert!(folder.read("list.json").starts_with('{'));
    assert!(folder.shell("xesync litmus list --output list.xml", 2).contains("table or json"));
}
