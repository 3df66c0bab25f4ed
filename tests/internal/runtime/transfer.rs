//! The unit tests of `src/runtime/transfer.rs`.

use crate::testing::each_queue;

#[test]
fn copies_and_fills_in_several_commands_write_exactly_their_bytes() {
    let counting: Vec<u32> = (1..=1000).collect();
    each_queue(|queue| {
        let (source, target) =
            (queue.upload(&counting).unwrap(), queue.zeros::<u32>(1000).unwrap());
        let filled = target.slice(3..300).unwrap();
        queue.fill_span(filled.span(), 7, 256).unwrap();
        let (from, to) = (source.slice(1..502).unwrap(), target.slice(400..901).unwrap());
        queue.copy_span(from.span(), to.span(), 256).unwrap();
        let mut expected = [0u32; 1000];
        expected[3..300].fill(7);
        expected[400..901].copy_from_slice(&counting[1..502]);
        assert_eq!(queue.read(&target).unwrap(), expected);
    });
}
