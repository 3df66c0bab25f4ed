//! Tests that need the crate's insides: tile shapes, schedules and the host references.

mod floats;
mod in_place;
mod interference;
mod parts;
mod properties;
pub(super) mod registry;
mod schedules;
mod scratch;
mod segments;

use std::sync::{Arc, Mutex};

use crate::Queue;
use crate::plan::Plan;
use crate::plan::pool::Pool;
use crate::runtime::untyped::Region;
use crate::testing::{each_queue, in_own_process_with};

/// For a test that runs whole checks. Their inputs grow with the card, and the host's unoptimised
/// references would take most of the time. `xesync check` runs them on cards of full size.
fn each_small_queue(test: impl FnMut(&Queue)) {
    in_own_process_with(&[("ZE_TEST_DRIVER_SIZE", "small".into())], || each_queue(test));
}

fn pool(queue: &Queue) -> Arc<Mutex<Pool>> {
    queue.attachment()
}

/// The start of the queue's look-back board, and the epoch that its next call will have.
fn board(queue: &Queue) -> (Region, u32) {
    let (mut plan, pool) = (Plan::default(), pool(queue));
    let mut pool = pool.lock().unwrap();
    plan.board(1, 1);
    let (parts, epoch) = pool.lend(queue, &plan.parts).unwrap();
    let board = Region::of_bytes(parts[0]);
    pool.epoch -= 1;
    (board, epoch)
}
