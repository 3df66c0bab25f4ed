//! The steps of `xesync litmus tune`, as checks.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Check;
use super::saving::save_at_end;
use crate::litmus::tuning::finding::Finding;
use crate::litmus::tuning::{Tuning, search};
use crate::report::{Status, TestResult};
use crate::runtime::lock;
use crate::store::Store;
use crate::{Queue, Result};

/// Checks that spend about `budget` in all on finding the stress that provokes a device. The last
/// of them adds what the others found to the saved tuning, which later litmus tests on that device
/// begin with.
///
/// Fails now if the folder for that cannot be written.
pub fn litmus_tuning(budget: Duration) -> Result<Vec<Check>> {
    let store = Store::open();
    store.iter().try_for_each(Store::check_writable)?;
    let findings: Arc<Mutex<Vec<Finding>>> = Arc::default();

    let search = |goal: search::Goal| {
        let (store, findings) = (store.clone(), findings.clone());
        Check::new(format!("litmus/tune/{}", goal.name()), move |queue, options| {
            // A file that must not be replaced ends the run now, and not after all the searches.
            store.iter().try_for_each(|store| store.earlier::<Tuning>(queue.info()).map(drop))?;
            let (result, finding) = goal.search(queue, options.seed)?;
            lock(&findings).extend(finding);
            Ok(result)
        })
    };
    let mut steps: Vec<Check> = search::goals(budget).into_iter().map(search).collect();
    steps.push(Check::new("litmus/tune/save", move |queue, options| {
        save(store.clone(), queue, options.seed, std::mem::take(&mut lock(&findings)))
    }));
    Ok(steps.into_iter().map(|step| Check { tunes: true, ..step }).collect())
}

fn save(
    store: Option<Store>,
    queue: &Queue,
    seed: u64,
    findings: Vec<Finding>,
) -> Result<TestResult> {
    let unsaved = |status: Status, why: &str| {
        Ok(TestResult::new(status, Some(format!("nothing was saved: {why}"))))
    };
    if findings.is_empty() {
        return unsaved(Status::Unproven, "no control was seen");
    }
    let Some(store) = store else {
        return unsaved(Status::Skipped, "XESYNC_CONFIG is off, or there is no home folder");
    };
    let (device, found) = (queue.info().clone(), findings.len());
    let mut tuning = store.earlier(&device)?.unwrap_or_else(|| Tuning::new(seed));
    let taken = tuning.improve(seed, findings);
    let path = store.path::<Tuning>(&device);
    let mut summary = format!("{taken} of the searches saved in {}", path.display());
    if taken < found {
        summary += &format!("; {} did not clearly beat the earlier tuning", found - taken);
    }
    if taken > 0 {
        save_at_end(queue, move || store.save(&device, &tuning));
    }
    Ok(TestResult::pass(summary))
}
