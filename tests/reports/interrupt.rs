//! Ctrl-C and SIGTERM. Left alone, each of these runs would go on for a long time.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Folder, Run};

/// Starts `command`, and signals it once its first test has finished.
fn signalled(command: &mut Command, signal: &str) -> Run {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("[1/")), "no test finished");
    let kill = format!("kill -s {signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let run = Run::from(child.wait_with_output().unwrap());
    Run { stderr: lines.collect(), ..run }
}

#[test]
fn a_signal_keeps_the_results_so_far() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let folder = Folder::new();
        let arguments = "check litmus/progress-beyond seed/ --format json --output v1.json";
        signalled(&mut folder.command(arguments), signal).expect(code, "interrupted");
        let json = folder.run("report v1.json --format json").expect(3, "interrupted").json();
        assert_eq!(json["interrupted"], true);
        assert_ne!(json["device"]["name"], crate::fixture()["device"]["name"]);
        assert!(json["results"][0]["name"].is_string());
        assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 1);
    }
}

#[test]
fn an_interrupted_search_saves_nothing() {
    let folder = Folder::new();
    let run = signalled(&mut folder.command("litmus tune --budget 20"), "INT").expect(130, "");
    run.shows(&["The run was interrupted."]);
    assert!(!run.stdout.contains("litmus/tune/save"));
    assert_eq!(std::fs::read_dir(folder.0.path().join("config")).unwrap().count(), 0);
}

#[test]
fn a_long_litmus_test_stops_and_gives_its_counts() {
    use std::time::Duration;

    use xesync::check::{self, Options, Progress};
    use xesync::{Context, Device, Queue};

    // SAFETY: no driver has started yet, so only Rust's own locked calls read the environment.
    unsafe { std::env::set_var("XESYNC_CONFIG", "off") };
    let device = Device::select(Some("opencl:cpu".parse().unwrap())).unwrap().device;
    let queue = Queue::new(&Context::new(&device).unwrap()).unwrap();
    let checks = check::select(&["litmus/mp-local-group", "scan/fallback"]).unwrap();
    let mut options = Options::default();
    options.duration = Duration::from_secs(600);
    let report = check::run(&queue, &checks, &options, |progress| {
        if matches!(progress, Progress::Started(_)) {
            check::interrupt(&queue);
        }
    });
    let [result] = &report.results[..] else { panic!("{report:?}") };
    let counts = result.litmus.as_ref().unwrap();
    assert!(report.interrupted && counts.instances > 0 && counts.launches < 20);
    assert!(!check::run(&queue, &[], &options, |_| {}).interrupted);
}
