//! The unit tests of `src/plan/pool.rs`.

use super::*;
use crate::Op;
use crate::plan::{Array, Operation, Step, execute};
use crate::primitives::reduce::plan::reduce;
use crate::testing::each_queue;

#[test]
fn temporary_parts_share_a_block_unless_that_would_be_too_large() {
    let parts = [1024, 512, 4096, 256].map(|bytes| ScratchPart::new(Contents::Anything, bytes, 0));
    let blocks = |limit| arrange(&parts, limit).0;
    assert_eq!(blocks(1 << 20), [(3, 0), (3, 1024), (3, 1536), (3, 5632)]);
    assert_eq!(blocks(2048), [(3, 0), (3, 1024), (4, 0), (5, 0)]);
}

#[test]
fn a_call_that_fails_between_two_launches_does_not_spoil_the_next() {
    const LEN: usize = 20_000;
    each_queue(|queue| {
        let (ones, twos) =
            (queue.upload(&[1u32; LEN]).unwrap(), queue.upload(&[2u32; LEN]).unwrap());
        let sum = queue.zeros::<u32>(1).unwrap();
        let (input, result) = (Array::of(&ones), Array::of(&sum));
        let mut plan = queue.with_planner(|it| reduce(it, input, Operation::Add, result)).unwrap();
        // One of its groups arrives, and the launch of the others is refused.
        let mut refused: Step = plan.steps[0].clone();
        refused.arguments.pop();
        plan.steps[0].groups = 1;
        plan.steps.push(refused);
        execute(queue, plan, &mut []).unwrap_err();
        assert_eq!(queue.reduce(&twos, Op::ADD).unwrap(), 2 * LEN as u32);
    });
}
