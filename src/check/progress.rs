//! Who can wait for whom on this device, and how many work-groups run at once.
//!
//! OpenCL promises no forward progress between work-items, so what a probe sees is a finding:
//! starvation is no failure, and progress is no pass. The kernels are in `spirv/selftest/progress.cl`.

use std::time::Duration;

use serde_json::json;

use crate::report::{Status, TestResult};
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::{Barrier, Progress};
use crate::trial::{Problem, Test, Trial};
use crate::{Arg, DeviceInfo, DeviceKind, Error, Grid, GridBarrier, Kernel, Queue};

// `progress.cl` has the same constants.
const LINE_WORDS: usize = 32;
const RECORD: usize = 1;
const DID_NOT_WAIT: u32 = 1;
const WAITED: u32 = 2;
const STARVED: u32 = 3;

/// A partner that no launch has.
const NOBODY: u32 = u32::MAX;
const GROUP_SIZE: usize = 128;
const LAUNCHES: usize = 4;

/// How long a spin lasts. On a CPU, a group starts only when the system wakes its thread.
const GPU_PATIENCE: Duration = Duration::from_millis(5);
const CPU_PATIENCE: Duration = Duration::from_millis(15);

/// Who is waited for.
#[derive(Clone, Copy, Debug)]
enum Partner {
    Lane,
    SubGroup,
    EarlierGroup,
    LaterGroup,
    BeyondOccupancy,
}

/// How many launches ended in each way.
#[derive(Debug, Default, PartialEq, Eq)]
struct Tally {
    waited: usize,
    did_not_wait: usize,
    starved: usize,
}

pub(crate) fn module(device: &DeviceInfo) -> Specialised {
    Progress { sub_group_size: device.default_sub_group_size() as u32 }.module()
}

/// One of the two kernels.
struct Probe<'a> {
    queue: &'a Queue,
    kernel: Kernel,
}

impl<'a> Probe<'a> {
    fn new(queue: &'a Queue, kernel: &str) -> Trial<Probe<'a>> {
        Ok(Probe { queue, kernel: queue.context().builtin(&module(queue.info()), kernel)? })
    }

    /// Gives the worst of the groups' records, and the launch's time. `partner` is the kernel's
    /// last arguments.
    fn launch(&self, groups: usize, patience: u32, partner: &[u32]) -> Trial<(u32, Duration)> {
        let lines = self.queue.zeros::<u32>(groups * LINE_WORDS)?;
        let mut args = vec![Arg::buffer(&lines), Arg::value(patience)];
        args.extend(partner.iter().copied().map(Arg::value));
        let start = self.queue.timestamp()?;
        // SAFETY: both kernels touch one line for each group.
        unsafe { self.queue.launch(&self.kernel, Grid::new(groups, GROUP_SIZE), &args) }?;
        let end = self.queue.timestamp()?;
        // The records come first: a driver that executes nothing has no times either.
        Ok((worst_record(&self.queue.read(&lines)?)?, end.since(&start)?))
    }

    /// The polls that last for `patience`, found by waiting for nobody. It is this kernel that is
    /// timed, since the same loop can be many times slower in another.
    fn polls_in(&self, patience: Duration, nobody: &[u32]) -> Trial<u32> {
        const LONG_ENOUGH: Duration = Duration::from_millis(1);
        const MOST_POLLS: u32 = 1 << 24;

        let time = |polls: u32| match self.launch(1, polls, nobody)? {
            (STARVED, time) => Ok(time),
            _ => Err(Problem::Wrong("a wait for a flag that nobody sets ended well".to_owned())),
        };
        let mut polls = 1 << 8;
        loop {
            // The least of three, since a busy machine only ever adds time.
            let least = time(polls)?.min(time(polls)?).min(time(polls)?);
            if least >= LONG_ENOUGH || polls >= MOST_POLLS {
                let scale = patience.div_duration_f64(least.max(LONG_ENOUGH));
                return Ok(((f64::from(polls) * scale) as u32).max(16));
            }
            polls *= 4;
        }
    }
}

fn worst_record(lines: &[u32]) -> Trial<u32> {
    let records = lines.chunks(LINE_WORDS).map(|line| line[RECORD]);
    match records.clone().position(|record| !(DID_NOT_WAIT..=STARVED).contains(&record)) {
        Some(group) => Err(Problem::Wrong(format!(
            "work-group {group} left no record: the device did not run the probe, or ran it wrongly"
        ))),
        None => Ok(records.max().unwrap_or(DID_NOT_WAIT)),
    }
}

impl Tally {
    /// A word for scripts, and a few for people.
    fn outcome(&self) -> (&'static str, String) {
        let all = self.waited + self.did_not_wait + self.starved;
        match (self.starved, self.waited) {
            (0, 0) => ("progress", format!("ended in all {all} launches, with no need to wait")),
            (0, _) => ("progress", format!("ended in all {all} launches")),
            (starved, _) if starved == all => ("starves", format!("starved in all {all} launches")),
            (starved, _) => {
                ("sometimes_starves", format!("starved in {starved} of {all} launches"))
            }
        }
    }
}

fn probe(queue: &Queue, partner: Partner) -> Trial<TestResult> {
    let device = queue.info();
    let (groups, arguments, who) = match partner {
        Partner::Lane => (1, vec![0, 1], "a lane's wait for another".to_owned()),
        Partner::SubGroup => (1, vec![1, 0], "a sub-group's wait for another".to_owned()),
        Partner::EarlierGroup => {
            let groups = 2 * device.resident_groups(GROUP_SIZE);
            (groups, vec![0], format!("the wait for the first of {groups} groups"))
        }
        Partner::LaterGroup => {
            let groups = occupancy(queue)?.discovered;
            if groups < 2 {
                return Ok(finding("only one work-group ran at a time".to_owned()));
            }
            let who = format!("the wait for the last of {groups} resident groups");
            (groups, vec![groups as u32 - 1], who)
        }
        Partner::BeyondOccupancy => {
            let groups = 2 * device.resident_groups(GROUP_SIZE) + 1;
            let who = format!("the wait for the last of {groups} groups, more than fit,");
            (groups, vec![groups as u32 - 1], who)
        }
    };
    let probe = Probe::new(queue, if groups == 1 { "handshake" } else { "wait_for_group" })?;
    let patience = if device.kind == DeviceKind::Cpu { CPU_PATIENCE } else { GPU_PATIENCE };
    let polls = probe.polls_in(patience, &vec![NOBODY; arguments.len()])?;

    let (mut tally, mut longest) = (Tally::default(), Duration::ZERO);
    for _ in 0..LAUNCHES {
        let (record, time) = probe.launch(groups, polls, &arguments)?;
        match record {
            STARVED => tally.starved += 1,
            WAITED => tally.waited += 1,
            _ => tally.did_not_wait += 1,
        }
        longest = longest.max(time);
    }
    let (outcome, how) = tally.outcome();
    let details = json!({
        "outcome": outcome,
        "groups": groups,
        "waited": tally.waited,
        "did_not_wait": tally.did_not_wait,
        "starved": tally.starved,
        "patience_polls": polls,
        "patience_seconds": patience.as_secs_f64(),
        "longest_launch_seconds": longest.as_secs_f64(),
    });
    Ok(TestResult { details: Some(details), ..finding(format!("{who} {how}")) })
}

fn finding(what: String) -> TestResult {
    TestResult { summary: Some(what.clone()), ..TestResult::new(Status::Finding, Some(what)) }
}

struct Occupancy {
    /// The most groups that passed a barrier together.
    discovered: usize,
    launched: usize,
    /// The driver's count for a cooperative launch, or 0.
    promised: usize,
}

/// Has the grid barrier take its roll call, whatever the driver promises.
fn occupancy(queue: &Queue) -> Trial<Occupancy> {
    // A device that executes nothing fails here, before the barrier asks for its clock.
    Probe::new(queue, "wait_for_group")?.launch(1, 1, &[0])?;
    let kernel = queue.context().builtin(&Barrier.module(), "idle")?;
    let mut barrier = GridBarrier::new(queue)?;
    let args = [Arg::value(1u32), Arg::value(NOBODY)];
    let launched = barrier.max_groups(GROUP_SIZE);
    let mut found = Occupancy { discovered: 0, launched, promised: 0 };
    for _ in 0..LAUNCHES {
        // SAFETY: the kernel touches only the barrier's state.
        found.promised = unsafe { barrier.discover(&kernel, GROUP_SIZE, &args) }?;
        let members = match barrier.wait() {
            Err(error @ Error::BarrierTimeout(_)) => return Err(Problem::Wrong(error.to_string())),
            outcome => outcome?,
        };
        if !(1..=launched).contains(&members) {
            return Err(Problem::Wrong(format!(
                "{members} of {launched} groups answered the roll call: the device did not run \
                 the kernel, or ran it wrongly"
            )));
        }
        found.discovered = found.discovered.max(members);
    }
    Ok(found)
}

fn report_occupancy(queue: &Queue) -> Trial<TestResult> {
    let Occupancy { discovered, launched, promised } = occupancy(queue)?;
    let driver = match promised {
        0 => "the driver gives no cooperative count".to_owned(),
        _ => format!("the driver's cooperative count is {promised}"),
    };
    let details = json!({
        "group_size": GROUP_SIZE,
        "launched": launched,
        "discovered": discovered,
        "cooperative": (promised > 0).then_some(promised),
    });
    let summary =
        format!("{discovered} of {launched} groups of {GROUP_SIZE} ran at once; {driver}");
    Ok(TestResult { details: Some(details), ..TestResult::pass(summary) })
}

pub(super) fn tests() -> Vec<Test> {
    let probes = [
        ("lane", Partner::Lane),
        ("sub-group", Partner::SubGroup),
        ("earlier-group", Partner::EarlierGroup),
        ("later-group", Partner::LaterGroup),
        ("beyond-occupancy", Partner::BeyondOccupancy),
    ];
    let probes = probes.map(|(name, partner)| {
        Test::judged(format!("litmus/progress-{name}"), move |queue, _| probe(queue, partner))
    });
    let occupancy = Test::judged("barrier/occupancy", |queue, _| report_occupancy(queue));
    probes.into_iter().chain([occupancy]).collect()
}

#[cfg(test)]
#[path = "../../tests/internal/check/progress.rs"]
mod tests;
