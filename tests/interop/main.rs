//! Working on a caller's handles. The C library's tests do more of it on Level Zero.

#![allow(clippy::undocumented_unsafe_blocks)]

#[path = "../support/devices.rs"]
mod devices;
mod opencl;
mod start;

use std::ptr::null_mut;

use devices::each_queue;
use xesync::{Buffer, Context, Error, NativeContext, NativeMemory, NativeQueue, Queue};

fn borrow(theirs: &Queue) -> Queue {
    let context = unsafe { Context::from_native(theirs.context().native()) }.unwrap();
    unsafe { Queue::from_native(&context, theirs.native().unwrap()) }.unwrap()
}

fn message<T: std::fmt::Debug>(outcome: xesync::Result<T>) -> String {
    outcome.unwrap_err().to_string()
}

#[test]
fn work_on_borrowed_handles_falls_between_the_owners_and_leaves_them_alive() {
    each_queue(|theirs| {
        let mut data = theirs.zeros::<u32>(3000).unwrap();
        let ours = borrow(theirs);
        assert_eq!(ours.info(), theirs.info());
        let mut same = unsafe { Buffer::from_native(ours.context(), data.native(), 3000) }.unwrap();
        assert_eq!(same.native(), data.native());
        let mut copy = ours.zeros::<u32>(3000).unwrap();

        theirs.write(&[2; 3000], &mut data).unwrap();
        ours.copy(&same, &mut copy).unwrap();
        ours.write(&[5; 1000], same.slice_mut(..1000).unwrap()).unwrap();
        theirs.write(&[7; 500], data.slice_mut(..500).unwrap()).unwrap();
        assert_eq!(ours.read(&copy).unwrap(), [2; 3000]);
        drop((same, copy, ours));

        let expected = [vec![7; 500], vec![5; 500], vec![2; 2000]].concat();
        assert_eq!(theirs.read(&data).unwrap(), expected);
    });
}

#[test]
fn waiting_on_a_borrowed_queue_waits_for_the_owners_work_too() {
    each_queue(|theirs| {
        let ours = borrow(theirs);
        let _large = theirs.zeros::<u32>(1 << 24).unwrap();
        let event = theirs.timestamp().unwrap();
        ours.wait().unwrap();
        assert!(event.is_complete().unwrap());
    });
}

#[test]
fn memory_that_is_borrowed_twice_is_seen_to_overlap() {
    each_queue(|queue| {
        let own = queue.zeros::<u32>(8).unwrap();
        let mut again =
            unsafe { Buffer::<u32>::from_native(queue.context(), own.native(), 8) }.unwrap();
        let outcome = queue.copy(own.slice(..5).unwrap(), again.slice_mut(3..).unwrap());
        assert!(matches!(outcome, Err(Error::Overlap)), "{outcome:?}");
        queue.copy(own.slice(..4).unwrap(), again.slice_mut(4..).unwrap()).unwrap();
        queue.wait().unwrap();
    });
}

#[test]
fn handles_that_cannot_be_right_are_refused() {
    each_queue(|queue| {
        let (context, own) = (queue.context(), queue.zeros::<u32>(8).unwrap());
        let wrap = |native, len| unsafe { Buffer::<u32>::from_native(context, native, len) };
        assert!(matches!(wrap(own.native(), 1 << 24), Err(Error::TooLarge { .. })));
        assert!(matches!(wrap(own.native(), usize::MAX), Err(Error::TooLarge { .. })));
        assert!(message(wrap(NativeMemory::Usm(null_mut()), 1)).contains("null"));
        assert!(wrap(NativeMemory::Usm(null_mut()), 0).unwrap().is_empty());

        let mut plain = [0u32; 8];
        let plain = plain.as_mut_ptr().cast();
        assert!(message(wrap(NativeMemory::Usm(plain), 8)).contains("no USM"));

        let no_device = NativeContext::OpenCl { context: plain, device: null_mut() };
        assert!(message(unsafe { Context::from_native(no_device) }).contains("device to borrow"));
        let other = match queue.native().unwrap() {
            NativeQueue::OpenCl(_) => NativeQueue::LevelZeroList(plain),
            _ => NativeQueue::OpenCl(plain),
        };
        assert!(message(unsafe { Queue::from_native(context, other) }).contains("cannot borrow"));

        if let NativeMemory::Usm(address) = own.native() {
            let odd = NativeMemory::Usm(address.wrapping_byte_add(2));
            assert!(message(wrap(odd, 1)).contains("aligned to 4"));
            assert!(message(wrap(NativeMemory::ClMem(plain), 1)).contains("cannot borrow"));
        }
    });
}
