//! The steps of `xesync litmus tune`, as checks.

use std::sync::mpsc;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::Check;
use crate::litmus::tuning::{Tuning, search};
use crate::report::{Status, TestResult};
use crate::store::Store;
use crate::{DeviceInfo, Result};

/// Checks that spend about `budget` in all on finding the stress that provokes a device. The last
/// of them saves what the others found, for later litmus tests on that device to begin with.
///
/// Fails now if the folder for that cannot be written.
pub fn litmus_tuning(budget: Duration) -> Result<Vec<Check>> {
    let store = Store::open();
    store.iter().try_for_each(Store::check_writable)?;
    let (sender, winners) = mpsc::channel();
    let winners = Mutex::new(winners);

    let searches = search::goals(budget).into_iter().map(|goal| {
        let sender = sender.clone();
        Check::new(format!("litmus/tune/{}", goal.name()), move |queue, options| {
            let (result, winner) = goal.search(queue, options.seed)?;
            // Nobody listens if the caller has dropped the last check.
            let _ = sender.send(winner);
            Ok(result)
        })
    });
    let saving = Check::new("litmus/tune/save", move |queue, options| {
        let winners = winners.lock().unwrap_or_else(PoisonError::into_inner);
        let tuning = Tuning { seed: options.seed, winners: winners.try_iter().flatten().collect() };
        save(store.as_ref(), queue.info(), &tuning)
    });
    Ok(searches.chain([saving]).collect())
}

fn save(store: Option<&Store>, device: &DeviceInfo, tuning: &Tuning) -> Result<TestResult> {
    let unsaved = |status: Status, why: &str| {
        TestResult::new(status, Some(format!("nothing was saved: {why}")))
    };
    Ok(match (store, tuning.winners.len()) {
        (_, 0) => unsaved(Status::Unproven, "no control was seen"),
        (None, _) => unsaved(Status::Skipped, "XESYNC_CONFIG is off, or there is no home folder"),
        (Some(store), sets) => {
            let path = store.save(device, tuning)?;
            TestResult::pass(format!("{sets} of the searches saved in {}", path.display()))
        }
    })
}
