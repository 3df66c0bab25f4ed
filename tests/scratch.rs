//! Asking what scratch memory a call needs, and bringing one's own.

#[path = "support/devices.rs"]
mod devices;

use devices::each_queue;
use xesync::{Buffer, Error, Op, Order, Queue, Result, Scan};

const LEN: usize = 100_003;

fn numbers() -> Vec<u32> {
    (0..LEN as u32).map(|index| index.wrapping_mul(2_654_435_761)).collect()
}

/// Uses every kind of scratch memory, and returns the sum and the total that it read back.
fn pipeline(queue: &Queue, keys: &mut Buffer<u32>, order: &mut Buffer<u32>) -> Result<[u32; 2]> {
    queue.argsort(&*keys, order, Order::ASCENDING)?;
    queue.sort(&mut *keys)?;
    let (sum, mut total) = (queue.reduce(&*keys, Op::ADD)?, 0);
    queue.scan_in_place(keys, Scan::inclusive(Op::ADD).read_total(&mut total))?;
    Ok([sum, total])
}

#[test]
fn the_announced_scratch_is_enough_and_one_byte_less_is_refused() {
    let mut order: Vec<u32> = (0..LEN as u32).collect();
    let input = numbers();
    order.sort_by_key(|&index| input[index as usize]);
    let add = |sum: &mut u32, &index: &u32| {
        *sum = sum.wrapping_add(input[index as usize]);
        Some(*sum)
    };
    let sums: Vec<u32> = order.iter().scan(0, add).collect();
    each_queue(|queue| {
        let calls = |dry: &Queue| pipeline(dry, &mut dry.zeros(LEN)?, &mut dry.zeros(LEN)?);
        let bytes = queue.scratch_bytes_for(calls).unwrap();
        let mut scratch = queue.upload(&vec![0xffu8; bytes]).unwrap();
        let (mut keys, mut indices) = (queue.upload(&input).unwrap(), queue.zeros(LEN).unwrap());

        let too_little = queue.with_scratch(scratch.slice_mut(..bytes - 1).unwrap());
        let error = pipeline(&too_little, &mut keys, &mut indices).unwrap_err().to_string();
        assert!(error.ends_with(&format!("the call needs {bytes}")), "{error}");
        assert!(queue.read(&indices).unwrap() == [0; LEN], "a refused call has written");

        let read_back = pipeline(&queue.with_scratch(&mut scratch), &mut keys, &mut indices);
        assert_eq!(read_back.unwrap(), [sums[LEN - 1]; 2]);
        assert!(queue.read(&keys).unwrap() == sums && queue.read(&indices).unwrap() == order);
        assert_eq!(queue.scratch_bytes(), 0);
    });
}

#[test]
fn a_dry_run_checks_its_calls_and_touches_nothing() {
    each_queue(|queue| {
        let mut keys = queue.upload(&numbers()).unwrap();
        let bytes = queue.scratch_bytes_for(|dry| dry.sort(&mut keys)).unwrap();
        assert_eq!(bytes, queue.sort_scratch_bytes::<u32>(LEN));
        assert_eq!(queue.scratch_bytes_for(|dry| dry.fill(&mut keys, 7)).unwrap(), 0);

        let mistaken =
            queue.scratch_bytes_for(|dry| dry.sort_by(&mut keys, Order::ASCENDING.bits(0..33)));
        assert!(matches!(mistaken, Err(Error::InvalidArgument(_))));
        type Call = fn(&Queue, &mut Buffer<u32>) -> Result<()>;
        let others: [Call; 4] = [
            |dry, keys| dry.write(&[0; LEN], keys),
            |dry, keys| dry.copy(&dry.zeros(LEN)?, keys),
            |dry, keys| dry.read(&*keys).map(drop),
            |dry, _| dry.wait(),
        ];
        for other in others {
            let error = queue.scratch_bytes_for(|dry| other(dry, &mut keys)).unwrap_err();
            assert!(error.to_string().starts_with("a dry run only plans"), "{error}");
        }
        assert!(queue.read(&keys).unwrap() == numbers());
        assert_eq!(queue.scratch_bytes(), 0);
    });
}

#[test]
fn a_dry_runs_buffer_is_refused_by_a_real_queue() {
    each_queue(|queue| {
        let mut kept = None;
        queue.scratch_bytes_for(|dry| dry.zeros::<u32>(LEN).map(|it| kept = Some(it))).unwrap();
        let mut kept = kept.unwrap();
        for error in [queue.sort(&mut kept).unwrap_err(), queue.read(&kept).unwrap_err()] {
            assert!(error.to_string().ends_with("has no memory"), "{error}");
        }
    });
}

#[test]
fn scratch_that_is_misaligned_or_is_an_operand_is_refused() {
    each_queue(|queue| {
        let mut bytes = queue.upload(&vec![1u8; 1 << 20]).unwrap();
        let own = queue.with_scratch(&mut bytes);
        assert!(matches!(
            own.inclusive_sum(bytes.slice_mut(900_000..).unwrap()),
            Err(Error::Overlap)
        ));

        let misaligned = queue.with_scratch(bytes.slice_mut(8..).unwrap());
        let error = misaligned.sort(&mut queue.upload(&numbers()).unwrap()).unwrap_err();
        assert!(error.to_string().contains("aligned to 16"), "{error}");
        assert!(queue.read(&bytes).unwrap().iter().all(|&byte| byte == 1));
    });
}

#[test]
fn threads_and_queues_can_share_one_block_of_scratch() {
    let mut sorted = numbers();
    sorted.sort_unstable();
    each_queue(|queue| {
        let mut scratch = queue.zeros::<u8>(queue.sort_scratch_bytes::<u32>(LEN)).unwrap();
        let second = Queue::new(queue.context()).unwrap();
        std::thread::scope(|scope| {
            for own in [queue, &second].map(|it| it.with_scratch(&mut scratch)) {
                let sorted = &sorted;
                scope.spawn(move || {
                    for _ in 0..3 {
                        let mut keys = own.upload(&numbers()).unwrap();
                        own.sort(&mut keys).unwrap();
                        assert!(own.read(&keys).unwrap() == *sorted);
                    }
                });
            }
        });
    });
}
