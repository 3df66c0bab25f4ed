//! Runs that a signal or a mistake ends. Left alone, most of them would go on for a long time.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Folder, Run};

/// Starts `command`, and signals it once it has printed a line with these `words`.
fn signalled_at(command: &mut Command, words: &str, signal: &str) -> Run {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains(words)), "it never printed {words:?}");
    let kill = format!("kill -s {signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let run = Run::from(child.wait_with_output().unwrap());
    Run { stderr: lines.collect(), ..run }
}

/// Starts `command`, and signals it once its first test has finished.
fn signalled(command: &mut Command, signal: &str) -> Run {
    signalled_at(command, "[1/", signal)
}

/// The command with SIGHUP as `disposition` says, whatever this process has inherited.
fn with_hang_up(mut command: Command, disposition: libc::sighandler_t) -> Command {
    let set = move || {
        // SAFETY: the disposition is no function.
        unsafe { libc::signal(libc::SIGHUP, disposition) };
        Ok(())
    };
    // SAFETY: `signal` may be called between fork and exec.
    unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, set) };
    command
}

/// Writes results that passed to `name`, in the format of its ending, and returns them.
fn write_green(folder: &Folder, name: &str) -> String {
    folder.write_changed("green", |json| json["results"] = vec![json["results"][0].take()].into());
    let _ = fs::remove_file(folder.0.path().join(name));
    folder.run(&format!("report green --output {name}")).expect(0, "");
    fs::read_to_string(folder.0.path().join(name)).unwrap()
}

/// The only file of tuning, and what it holds.
fn tuning(folder: &Folder) -> (std::path::PathBuf, String) {
    let mut files = fs::read_dir(folder.0.path().join("config")).unwrap();
    let file = files.next().unwrap().unwrap().path();
    assert!(files.next().is_none());
    (file.clone(), fs::read_to_string(file).unwrap())
}

#[test]
fn a_signal_keeps_the_results_so_far() {
    for (signal, code) in [("HUP", 129), ("INT", 130), ("TERM", 143)] {
        let folder = Folder::new();
        let arguments = "check litmus/progress-beyond seed/ --format json --output v1.json";
        let mut command = with_hang_up(folder.command(arguments), libc::SIG_DFL);
        signalled(&mut command, signal).expect(code, "interrupted");
        let json = folder.run("report v1.json --format json").expect(3, "interrupted").json();
        assert_eq!(json["interrupted"], true);
        assert_ne!(json["device"]["name"], crate::fixture()["device"]["name"]);
        assert!(json["results"][0]["name"].is_string());
        assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
    }
}

#[test]
fn a_hang_up_that_is_ignored_does_not_end_the_run() {
    let folder = Folder::new();
    let arguments = "check litmus/sb-global-device fill/u32 --duration 0.5";
    let mut command = with_hang_up(folder.command(arguments), libc::SIG_IGN);
    signalled(&mut command, "HUP").expect(0, "[2/2]");
}

#[test]
fn a_killed_run_leaves_a_file_that_says_so_in_every_format() {
    let folder = Folder::new();
    for (arguments, output, words) in [
        ("check litmus/ --duration 600", "out.json", "\"interrupted\": true"),
        ("litmus run mp- --duration 600", "out.xml", "errors=\"1\""),
        ("bench", "out.html", "The run was interrupted."),
        ("tune --budget 600", "out.txt", "The run was interrupted."),
        ("litmus tune --budget 600", "out.json", "\"interrupted\": true"),
    ] {
        assert!(!write_green(&folder, output).contains(words));
        let mut command = folder.command(&format!("{arguments} --output {output}"));
        assert_eq!(signalled_at(&mut command, "Using", "KILL").code, None);
        let left = fs::read_to_string(folder.0.path().join(output)).unwrap();
        assert!(left.contains(words), "{arguments}: {left}");
    }
    folder.run("report out.json").expect(3, "interrupted");
}

#[test]
fn a_killed_run_has_saved_its_progress() {
    let folder = Folder::new();
    signalled(&mut folder.command("check litmus/progress-beyond seed/ --output out.json"), "KILL");
    let json = folder.run("report out.json --format json").expect(3, "interrupted").json();
    assert_eq!(json["device"]["kind"], "cpu");
}

#[test]
fn a_run_that_is_refused_leaves_its_cause_in_the_file() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("check scna/", "scna/"),
        ("bench scna/", "scna/"),
        ("tune scna/", "scna/"),
        ("check --save-kernels v1.json", "cannot save kernels"),
        ("litmus run nothing --device opencl:99", "opencl:99"),
        ("litmus tune --duration 1", "--budget"),
        ("check --strcit", "--strcit"),
        ("report --typo check", "--typo"),
        ("--seed x litmus run --format json", "--seed"),
        ("bench --format jsno", "jsno"),
    ] {
        write_green(&folder, "out.json");
        folder.run(&format!("{arguments} --output out.json")).expect(2, cause);
        folder.run("report out.json").expect(3, cause);
    }
    let green = write_green(&folder, "out.json");
    for no_run in ["check --list", "check --help", "check --list --typo", "devices --typo check"] {
        folder.run(&format!("{no_run} --output out.json"));
        assert_eq!(fs::read_to_string(folder.0.path().join("out.json")).unwrap(), green);
    }
}

/// No file may grow here, as on a full disk.
#[test]
fn old_results_go_even_if_nothing_can_be_written() {
    let folder = Folder::new();
    write_green(&folder, "out.json");
    let script = "trap '' XFSZ; ulimit -f 0; exec \"$0\" check fill/u8 --output out.json";
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_xesync")]).current_dir(&folder.0);
    Run::from(command.output().unwrap()).expect(2, "cannot write out.json");
    assert!(!folder.0.path().join("out.json").exists());
}

#[test]
fn an_interrupted_tune_keeps_the_earlier_shapes_and_passes_nothing() {
    let folder = Folder::new();
    folder.run("tune tune/scan-32 --budget 0.001").expect(0, "");
    let (file, text) = tuning(&folder);
    let earlier = text.replace("\"depth\": 4", "\"depth\": 3");
    assert_ne!(earlier, text);
    fs::write(file, &earlier).unwrap();
    let mut command = folder.command("tune --budget 0.001");
    let run = signalled(&mut command, "INT").expect(130, "");
    run.shows(&["tune/scan-32 unproven", " 0 pass", "The run was interrupted."]);
    assert_eq!(tuning(&folder).1, earlier);
}

#[test]
fn an_interrupted_search_saves_nothing() {
    let folder = Folder::new();
    let run = signalled(&mut folder.command("litmus tune --budget 20"), "INT").expect(130, "");
    run.shows(&["The run was interrupted."]);
    assert!(!run.stdout.contains("litmus/tune/save"));
    run.shows(&[" 0 pass"]);
    assert_eq!(fs::read_dir(folder.0.path().join("config")).unwrap().count(), 0);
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
