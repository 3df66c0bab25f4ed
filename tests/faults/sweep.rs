//! Runs a scenario with a fault at its first driver call, then at its second, and so on.

use std::cell::Cell;
use std::process::Command;
use std::ptr::null_mut;
use std::time::Duration;

use level_zero_sys as ze;
use xesync::{Context, Device, Error, NativeContext, NativeQueue, Queue, Result};
use xesync_ze_test_driver::{accounts, arm, environment};

/// Never really waited for: on a hung device, the driver only adds it to its accounts.
pub const TIMEOUT: Duration = Duration::from_secs(300);

/// Runs `test` on this card in a process of its own, since the driver has one fault at a time.
pub fn alone(card: &str, test: impl FnOnce(&Context)) {
    alone_with(&[("ZE_TEST_DRIVER_CARD", card)], test);
}

/// The same, with these settings of the driver's.
pub fn alone_with(settings: &[(&str, &str)], test: impl FnOnce(&Context)) {
    const CHILD: &str = "XESYNC_FAULTS_CHILD";
    const FINISHED: &str = "the test finished";
    if std::env::var_os(CHILD).is_some() {
        let device = Device::select(Some("level_zero".parse().unwrap())).unwrap().device;
        test(&Context::new(&device).unwrap());
        return println!("{FINISHED}");
    }
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", &name, "--nocapture"]).envs(environment()).env(CHILD, "1");
    // A hung device leaves objects behind, so each run counts its own.
    child.env("ZE_TEST_DRIVER_LEAKS", "ignore").envs(settings.iter().copied());
    let output =
        child.env_remove("ZE_TEST_DRIVER_FAULT").env("XESYNC_CONFIG", "off").output().unwrap();
    let [progress, log] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let last_fault = progress.lines().rfind(|line| line.contains('@')).unwrap_or("no fault");
    assert!(output.status.success() && progress.contains(FINISHED), "at {last_fault}:\n{log}");
}

/// Whose queue a scenario runs on.
#[derive(Clone, Copy)]
pub enum Owner {
    Xesync,
    CallersList,
    CallersQueue,
}

/// One run of a scenario.
pub struct Run {
    pub queue: Queue,
    failures: Cell<u32>,
}

impl Run {
    /// Makes a call, and again if it ran out of memory. A scenario's results
    /// are then right only if that left the input intact and the queue fit for use.
    pub fn call<T>(&self, mut call: impl FnMut(&Queue) -> Result<T>) -> Result<T> {
        persist(&self.failures, || call(&self.queue))
    }
}

fn persist<T>(failures: &Cell<u32>, mut call: impl FnMut() -> Result<T>) -> Result<T> {
    match call() {
        Err(Error::OutOfMemory { .. }) => {
            assert_eq!(failures.replace(1), 0, "one fault gave two errors");
            call()
        }
        outcome => outcome,
    }
}

/// The caller's handle, which lives until the process ends.
pub fn lend(context: &Context, owner: Owner) -> Option<NativeQueue> {
    let NativeContext::LevelZero { context, device } =
        Box::leak(Box::new(context.clone())).native()
    else {
        panic!("the test driver is a Level Zero driver");
    };
    let (api, context, device) = (ze::load().unwrap(), context.cast(), device.cast());
    let descriptor = |flags| ze::ze_command_queue_desc_t {
        stype: ze::ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        flags,
        ..Default::default()
    };
    let (mut list, mut queue) = (null_mut(), null_mut());
    // SAFETY: the handles are live, and the descriptors are complete.
    unsafe {
        match owner {
            Owner::Xesync => None,
            Owner::CallersList => {
                let in_order = descriptor(ze::ZE_COMMAND_QUEUE_FLAG_IN_ORDER);
                assert_eq!(
                    api.zeCommandListCreateImmediate(context, device, &in_order, &mut list),
                    0
                );
                Some(NativeQueue::LevelZeroList(list.cast()))
            }
            Owner::CallersQueue => {
                assert_eq!(
                    api.zeCommandQueueCreate(context, device, &descriptor(0), &mut queue),
                    0
                );
                Some(NativeQueue::LevelZeroQueue { queue: queue.cast(), ordinal: 0 })
            }
        }
    }
}

pub type Scenario = fn(&Run) -> Result<()>;

/// Opens a queue, in `warm` or else in a new context, runs `scenario`, and drops it all.
fn run(home: &Context, warm: bool, lent: Option<NativeQueue>, scenario: Scenario) -> Result<()> {
    let failures = Cell::new(0);
    // SAFETY: `lend` has left the handles live for good, and nothing else uses them meanwhile.
    let queue = unsafe {
        let context = persist(&failures, || match (warm, lent) {
            (true, _) => Ok(home.clone()),
            (false, None) => Context::new(home.device()),
            (false, Some(_)) => Context::from_native(home.native()),
        })?;
        persist(&failures, || match lent {
            None => Queue::new(&context),
            Some(native) => Queue::from_native(&context, native),
        })?
    };
    queue.set_timeout(TIMEOUT);
    let run = Run { queue, failures };
    let outcome = scenario(&run);
    if let Err(Error::DeviceLost) = outcome {
        let queue = &run.queue;
        let later = [
            queue.wait().err(),
            queue.upload(&[1u8]).err(),
            queue.timestamp().err(),
            Queue::new(queue.context()).err(),
        ];
        assert!(later.iter().all(|error| matches!(error, Some(Error::DeviceLost))), "{later:?}");
    }
    outcome
}

pub fn sweep(home: &Context, owner: Owner, scenario: Scenario) {
    let lent = lend(home, owner);
    run(home, true, lent, scenario).unwrap();
    // A context that has its kernels already is quicker, but a lost one is lost for good. The
    // calls that make a context and its kernels are the same whoever owns the queue.
    let faults = [
        ("out-of-memory", lent.is_some()),
        ("device-lost", false),
        ("failed-submission", true),
        ("hang", true),
    ];
    for (kind, warm) in faults {
        let mut errors = 0;
        for call in 1.. {
            let fault = format!("{kind}@{call}");
            println!("{fault}");
            let before = accounts().live_objects;
            arm(&fault);
            let outcome = run(home, warm, lent, scenario);
            let after = accounts();
            arm("");

            assert!(!after.violated, "a rule was broken");
            match (kind, &outcome) {
                (_, Ok(())) => {}
                ("device-lost", Err(Error::DeviceLost)) | ("hang", Err(Error::Timeout(_))) => {
                    errors += 1
                }
                (_, Err(error)) => panic!("{error}"),
            }
            // The lists of a caller's queue get a second more, to see their fences.
            let waited = Duration::from_nanos(after.skipped_ns);
            assert!(waited <= TIMEOUT + Duration::from_secs(1), "it waited for {waited:?}");
            // What a hung device may still use has to stay.
            assert!(after.live_objects == before || !waited.is_zero(), "something leaked");
            if after.calls < call {
                outcome.unwrap();
                break;
            }
        }
        assert!(errors > 0 || !matches!(kind, "device-lost" | "hang"), "{kind} never struck");
    }
}
