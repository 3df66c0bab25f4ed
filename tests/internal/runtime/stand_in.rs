//! The unit tests of `src/runtime/stand_in.rs`.

use super::*;

#[test]
fn a_gpu_that_was_left_out_may_be_a_card_if_the_bus_cannot_tell() {
    let gpus = |left_out| IntelGpus { on_bus: Vec::new(), listed: Rank::OtherIntelGpu, left_out };
    assert!(gpus(true).best_is_unlisted() && !gpus(false).best_is_unlisted());
}
