//! Ten times the files or results may take the command about ten times the time and memory.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const USUAL: usize = 1000;
const MOST_TIME: f64 = 13.0;
const MOST_MEMORY: f64 = 10.5;

const TESTS: [&str; 2] = [
    include_str!("../../tests/litmus_model/mailbox.litmus"),
    include_str!("../../tests/litmus_model/slots.litmus"),
];
const RESULTS: &str = include_str!("../../tests/fixtures/results-v1.json");

/// `MANY` stands for the small files of results.
const COMMANDS: [&str; 10] = [
    "litmus model tests",
    "litmus model tests --format json",
    "report one.json",
    "report one.json --format json",
    "report one.json --format junit",
    "report one.json --format html",
    "report MANY",
    "compare one.json one.json",
    "report fleet.json --format junit",
    "compare fleet.json fleet.json",
];

/// Writes `count` litmus files, and as many results: all in one file, and ten to a file.
fn prepare(folder: &Path, count: usize) -> Result<()> {
    fs::create_dir(folder.join("tests"))?;
    for index in 0..count {
        fs::write(folder.join(format!("tests/{index}.litmus")), TESTS[index % TESTS.len()])?;
    }
    let mut run: Value = serde_json::from_str(RESULTS)?;
    write_fleet(&folder.join("fleet.json"), &run["device"], count)?;
    let mut samples: Vec<Value> = serde_json::from_value(run["results"].take())?;
    samples.retain(|result| result["status"] != "fail");
    let run = run.to_string();
    let (head, tail) = run.split_once(r#""results":null"#).context("no results")?;
    // One result at a time, since a child's peak memory counts that of this process.
    let write = |name: String, indices: std::ops::Range<usize>| -> Result<()> {
        let mut file = BufWriter::new(File::create(folder.join(name))?);
        write!(file, r#"{head}"results":["#)?;
        for index in indices.clone() {
            let mut result = samples[index % samples.len()].clone();
            let name = result["name"].as_str().context("no name")?;
            result["name"] = name.replacen('/', &format!("/{}-", index / samples.len()), 1).into();
            write!(file, "{}{result}", if index == indices.start { "" } else { "," })?;
        }
        write!(file, "]{tail}")?;
        Ok(file.flush()?)
    };
    write("one.json".into(), 0..count)?;
    (0..count / 10).try_for_each(|file| write(format!("{file}.json"), 10 * file..10 * file + 10))
}

/// Writes `count` runs on `device`, each from a machine of its own.
fn write_fleet(path: &Path, device: &Value, count: usize) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    write!(file, r#"{{"format_version":1,"runs":["#)?;
    for index in 0..count {
        let run = json!({
            "format_version": 1, "seed": 1, "device": device,
            "origin": { "machine": format!("{index:016x}") },
            "results": [{ "name": "scan/fallback", "status": "pass" }],
        });
        write!(file, "{}{run}", if index == 0 { "" } else { "," })?;
    }
    write!(file, "]}}")?;
    Ok(file.flush()?)
}

/// The seconds of processor time, and the peak resident set in MiB.
fn usage(command: &mut Command) -> Result<[f64; 2]> {
    let child = command.spawn()?.id() as libc::pid_t;
    let mut status = 0;
    // SAFETY: it is a struct of integers.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: the child is ours, and both pointers are valid.
    let waited = unsafe { libc::wait4(child, &mut status, 0, &mut usage) };
    ensure!(waited == child && status == 0, "{command:?} failed");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok([seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss as f64 / 1024.0])
}

/// Each command's least usage in three runs.
fn measure(count: usize) -> Result<Vec<[f64; 2]>> {
    let folder = tempfile::tempdir()?;
    prepare(folder.path(), count)?;
    let files: Vec<String> = (0..count / 10).map(|file| format!("{file}.json")).collect();
    let measure_one = |arguments: &&str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xesync"));
        command.args(arguments.replace("MANY", &files.join(" ")).split(' '));
        command.current_dir(folder.path()).stdout(Stdio::null());
        (0..3).try_fold([f64::MAX; 2], |[time, memory], _| {
            usage(&mut command).map(|found| [time.min(found[0]), memory.min(found[1])])
        })
    };
    COMMANDS.iter().map(measure_one).collect()
}

pub fn run() -> Result<()> {
    println!("From {USUAL} files or results to ten times as many");
    let mut broken = Vec::new();
    for ((command, usual), large) in COMMANDS.iter().zip(measure(USUAL)?).zip(measure(10 * USUAL)?)
    {
        let [time, memory] = [large[0] / usual[0], large[1] / usual[1]];
        println!(
            "{command:33} {:.3} to {:.3} s (x{time:.1}), {:.1} to {:.1} MiB (x{memory:.1})",
            usual[0], large[0], usual[1], large[1]
        );
        if time > MOST_TIME || memory > MOST_MEMORY {
            broken.push(*command);
        }
    }
    ensure!(broken.is_empty(), "these grew too fast: {}", broken.join(", "));
    Ok(())
}
