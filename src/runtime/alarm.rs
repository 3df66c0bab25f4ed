//! Errors that a kernel finds, and that the next wait reports.
//!
//! The kernel sets a word in device memory. The queue copies that word to the host before its next
//! event, so whoever has waited for the event knows without asking the device again.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use super::buffer::Allocation;
use super::transfer::Block;
use super::{Span, View, hal, lock};
use crate::{Error, Result};

/// A word that kernels set when their results are void. Nothing may clear it again.
#[derive(Clone)]
pub(crate) struct Alarm {
    allocation: Arc<Allocation>,
    offset: usize,
    flags: Arc<Flags>,
}

#[derive(Default)]
struct Flags {
    is_read: AtomicBool,
    is_reported: AtomicBool,
    is_dismissed: AtomicBool,
}

type ErrorOfWord = dyn Fn(u32) -> Error + Send + Sync;

/// One copy of an alarm's word, made after the launches of one thread.
pub(super) struct Reading {
    /// The alarm's own, which also tell one alarm from another.
    flags: Arc<Flags>,
    block: Arc<Block>,
    error: Box<ErrorOfWord>,
    serial: u64,
    launcher: Waiter,
    told: Mutex<Told>,
    /// Whether the word was clear, or nobody is left to tell.
    is_settled: AtomicBool,
}

/// Who has been given a reading's error. The first wait gives it, and so do the first on the queue
/// and the first of the thread that launched, which would otherwise go on to read void data.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Told {
    anybody: bool,
    its_queue: bool,
    its_thread: bool,
}

/// A thread, and the queue that it waits on.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Waiter {
    thread: ThreadId,
    queue: u64,
}

/// A reading whose copy is still to be enqueued.
pub(super) struct Watch {
    alarm: Alarm,
    pub reading: Arc<Reading>,
}

/// The readings that a queue has enqueued, or has followed on other queues.
#[derive(Clone)]
pub(super) struct Readings {
    queue: u64,
    list: Vec<Arc<Reading>>,
}

fn next_serial() -> u64 {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    SERIAL.fetch_add(1, Ordering::Relaxed)
}

impl Alarm {
    /// For the first element of `word`, which must be 0.
    pub(crate) fn new(word: View<'_, u32>) -> Alarm {
        let Span { allocation, offset, .. } = word.span();
        Alarm { allocation: allocation.clone(), offset, flags: Arc::default() }
    }

    /// The word, for a kernel's argument.
    pub(crate) fn span(&self) -> Span<'_> {
        Span { allocation: &self.allocation, offset: self.offset, bytes: size_of::<u32>() }
    }

    /// Whether a copy of it to the host has been enqueued.
    pub(crate) fn is_read(&self) -> bool {
        self.flags.is_read.load(Ordering::Relaxed)
    }

    /// Whether a wait has reported it.
    pub(crate) fn is_reported(&self) -> bool {
        self.flags.is_reported.load(Ordering::Relaxed)
    }

    /// Has no later wait report it. Its owner has heard of it, after all launches that could set it.
    pub(crate) fn dismiss(&self) {
        self.flags.is_dismissed.store(true, Ordering::Relaxed);
    }
}

impl std::fmt::Debug for Alarm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Alarm").field("is_reported", &self.is_reported()).finish()
    }
}

impl Watch {
    /// # Safety
    ///
    /// The watch must be kept until the copy has ended.
    pub(super) unsafe fn enqueue(&self, hal: &mut dyn hal::Queue) -> Result<()> {
        self.alarm.flags.is_read.store(true, Ordering::Relaxed);
        let word =
            hal::MemoryOffset { memory: &*self.alarm.allocation.hal, offset: self.alarm.offset };
        // SAFETY: the watch holds the word's allocation, and the block, which has room for it.
        unsafe { hal.download(word, self.reading.block.address(), size_of::<u32>()) }
    }
}

impl Reading {
    /// Whether it tells all that `other` would, since an alarm is never cleared.
    pub(super) fn replaces(&self, other: &Reading) -> bool {
        Arc::ptr_eq(&self.flags, &other.flags)
            && self.launcher == other.launcher
            && self.serial >= other.serial
    }

    fn is_settled(&self) -> bool {
        self.is_settled.load(Ordering::Relaxed) || self.flags.is_dismissed.load(Ordering::Relaxed)
    }

    /// The error that `waiter` must be given now, if there is one.
    ///
    /// # Safety
    ///
    /// The copy must have ended.
    unsafe fn error_for(&self, waiter: Waiter) -> Option<Error> {
        let mut told = lock(&self.told);
        if self.is_settled() {
            return None;
        }
        // SAFETY: the block is this reading's alone, and the device has finished with it.
        let word = unsafe { self.block.address().cast::<u32>().read_unaligned() };
        let is_set = word != 0;
        let now = Told {
            anybody: true,
            its_queue: told.its_queue || waiter.queue == self.launcher.queue,
            its_thread: told.its_thread || waiter.thread == self.launcher.thread,
        };
        self.is_settled.store(!is_set || now.its_queue && now.its_thread, Ordering::Relaxed);
        self.flags.is_reported.fetch_or(is_set, Ordering::Relaxed);
        (is_set && std::mem::replace(&mut *told, now) != now).then(|| (self.error)(word))
    }
}

impl Readings {
    /// For a new queue.
    pub(super) fn new() -> Readings {
        Readings { queue: next_serial(), list: Vec::new() }
    }

    fn waiter(&self) -> Waiter {
        Waiter { thread: thread::current().id(), queue: self.queue }
    }

    /// A watch for what this thread has just launched on this queue, to be copied into `block`.
    pub(super) fn watch(&self, alarm: &Alarm, block: Arc<Block>, error: Box<ErrorOfWord>) -> Watch {
        // The block may hold an earlier transfer's bytes, which a driver that runs nothing leaves.
        // SAFETY: it has room for the word, and no command uses it yet.
        unsafe { block.address().cast::<u32>().write_unaligned(0) };
        let reading = Reading {
            flags: alarm.flags.clone(),
            block,
            error,
            serial: next_serial(),
            launcher: self.waiter(),
            told: Mutex::default(),
            is_settled: AtomicBool::new(false),
        };
        Watch { alarm: alarm.clone(), reading: Arc::new(reading) }
    }

    /// Notes a reading whose copy comes before the queue's next event.
    pub(super) fn add(&mut self, new: &Arc<Reading>) {
        if !self.list.iter().any(|old| old.replaces(new)) {
            self.list.retain(|old| !new.replaces(old));
            self.list.push(new.clone());
        }
    }

    /// Notes all of `other`'s, whose void data this queue's later commands may meet.
    pub(super) fn adopt(&mut self, other: &Readings) {
        other.list.iter().for_each(|reading| self.add(reading));
    }

    /// Those that may still give an error. The others are forgotten.
    pub(super) fn unsettled(&mut self) -> Readings {
        self.list.retain(|reading| !reading.is_settled());
        self.clone()
    }

    /// Gives the first error that this thread's wait on this queue must give.
    ///
    /// # Safety
    ///
    /// All the copies must have ended.
    pub(super) unsafe fn report(&self) -> Result<()> {
        let mut first = None;
        for reading in &self.list {
            // SAFETY: as the caller promises.
            first = first.or(unsafe { reading.error_for(self.waiter()) });
        }
        first.map_or(Ok(()), Err)
    }
}
