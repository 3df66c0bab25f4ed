//! Mixed calls must leave the memory of the host and the device as it was.

#[path = "../../tests/support/mixed.rs"]
mod mixed;

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use xesync::{Architecture, Queue};

const CALLS: usize = 100_000;
/// Kernels are compiled, and pools reach their sizes.
const WARM_UP_CALLS: usize = 10_000;
/// About 20 bytes a call.
const MOST_GROWTH_MIB: f64 = 2.0;

fn resident_mib() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

/// That of all processes, on all cards.
fn nvidia_mib() -> Result<f64> {
    let query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits"];
    let output = Command::new("nvidia-smi").args(query).output().context("nvidia-smi")?;
    ensure!(output.status.success(), "nvidia-smi failed");
    String::from_utf8(output.stdout)?.lines().map(|line| Ok(line.trim().parse::<f64>()?)).sum()
}

pub fn run() -> Result<()> {
    let queue = Queue::open()?;
    let mut rng = Rng::with_seed(1);
    let mut call = |count: usize| -> Result<()> {
        let mut calls = 0;
        while calls < count {
            calls += mixed::step(&queue, &mut rng, 3000)?;
        }
        Ok(())
    };
    // A CPU device's memory is the host's.
    let mut gauges = vec![("resident set", resident_mib as fn() -> Result<f64>)];
    if queue.info().architecture == Architecture::Nvidia {
        gauges.push(("device memory", nvidia_mib));
    }

    call(WARM_UP_CALLS)?;
    let mut readings = vec![Vec::new(); gauges.len()];
    for calls in [0].into_iter().chain([CALLS / 10; 10]) {
        call(calls)?;
        for ((_, gauge), readings) in gauges.iter().zip(&mut readings) {
            readings.push(gauge()?);
        }
    }
    println!("{} ({}), over {CALLS} calls", queue.info().name, queue.info().selector());
    let mut growth: f64 = 0.0;
    for ((name, _), readings) in gauges.iter().zip(&readings) {
        println!("{name} in MiB: {readings:.1?}");
        growth = growth.max(readings[10] - readings[0]);
    }
    ensure!(growth <= MOST_GROWTH_MIB, "memory grew by {growth:.1} MiB");
    Ok(())
}
