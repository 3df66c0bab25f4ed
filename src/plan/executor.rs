//! Runs any plan on a queue: builds its kernels, takes its turn, finds its scratch and launches.

use std::sync::Mutex;

use super::array::Memory;
use super::faults::alarm_of;
use super::pool::Pool;
use super::scratch::{Contents, FIRST_EPOCH};
use super::step::Bindings;
use super::{Access, Plan, Step, error_of_fault};
use crate::runtime::{Alarm, Span, View, lock};
use crate::{Error, Kernel, Queue, Result};

/// Enqueues `plan` as one unit among other threads' calls. If it has a result for the host, this
/// waits, and reads that into `result`.
///
/// Whatever can be refused, fail to build or be allocated comes before the first launch.
pub(crate) fn execute(queue: &Queue, plan: Plan<'_>, result: &mut [u8]) -> Result<()> {
    let operands = plan.spans()?;
    let own_scratch = queue.own_scratch().filter(|_| !plan.parts.is_empty());
    let length = queue.own_length().map(|(span, _)| span);
    if let Some((span, number)) = queue.own_length().filter(|_| !plan.takes_two_lengths) {
        Error::check_len(
            "the length's buffer, for this call,",
            1,
            span.len::<u8>() / number.bytes,
        )?;
    }
    let (mut inputs, mut outputs) = plan.inputs_and_outputs(&operands);
    inputs.extend(length);
    outputs.extend(own_scratch);
    if queue.is_dry_run() {
        queue.check_ranges(&inputs, &outputs)?;
        queue.record(plan, &operands, length);
        return Ok(());
    }

    let turn = queue.take_turn(&inputs, &outputs)?;
    let clearing = if own_scratch.is_some() { plan.clearing_steps() } else { Vec::new() };
    let kernel = |step: &Step| step.entry.kernel(queue.context());
    let steps = clearing.iter().chain(&plan.steps).map(|step| Ok((step, kernel(step)?)));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    let updated = plan.operands.iter().position(|operand| operand.access == Access::Update);
    let alarm = plan.has_alarm.then(|| alarm_of(queue)).transpose()?;
    let updated = updated.map(|index| operands[index]);
    let run = BuiltPlan { queue, steps: &steps, updated, alarm: alarm.as_ref() };
    let alarm = alarm.as_ref().map(Alarm::span);
    let readback = plan.parts.iter().position(|part| part.contents == Contents::Readback);

    if own_scratch.is_some() {
        let parts = plan.parts_in(own_scratch.as_slice())?;
        run.launch(&Bindings {
            operands: &operands,
            parts: &parts,
            epoch: FIRST_EPOCH,
            length,
            alarm,
        })?;
        return readback.map_or(Ok(()), |index| run.read(parts[index], result));
    }

    // The pool stays locked until the last launch, so no other call's launches come between.
    let pool = queue.attachment::<Mutex<Pool>>();
    let mut locked = lock(&pool);
    let (parts, epoch) = locked.lend(queue, &plan.parts)?;
    let outcome =
        run.launch(&Bindings { operands: &operands, parts: &parts, epoch, length, alarm });
    outcome.inspect_err(|_| locked.forget_counters())?;
    let Some(block) = readback.and_then(|_| locked.take_readback()) else { return Ok(()) };
    drop((locked, turn));
    run.read(block.span(), result)?;
    lock(&pool).return_readback(block);
    Ok(())
}

impl<'a> Plan<'a> {
    /// The memory of each operand.
    fn spans(&self) -> Result<Vec<Span<'a>>> {
        let span = |memory: Memory<'a>| match memory {
            Memory::Device(span) => Ok(span),
            _ => Err(Error::InvalidArgument("an array of the call has no memory".into())),
        };
        self.operands.iter().map(|operand| span(operand.array.memory)).collect()
    }

    fn inputs_and_outputs(&self, spans: &[Span<'a>]) -> (Vec<Span<'a>>, Vec<Span<'a>>) {
        let those = |is_input: bool| {
            let pairs = self.operands.iter().zip(spans);
            let chosen = pairs.filter(|(operand, _)| (operand.access == Access::Read) == is_input);
            chosen.map(|(_, &span)| span).collect()
        };
        (those(true), those(false))
    }
}

/// A plan whose kernels have been built.
struct BuiltPlan<'a> {
    queue: &'a Queue,
    steps: &'a [(&'a Step, Kernel)],
    /// The input that its output replaces.
    updated: Option<Span<'a>>,
    alarm: Option<&'a Alarm>,
}

impl BuiltPlan<'_> {
    fn launch(&self, bindings: &Bindings<'_>) -> Result<()> {
        match self.alarm {
            Some(alarm) => {
                self.queue.watching(alarm, error_of_fault, || self.launch_steps(bindings))
            }
            None => self.launch_steps(bindings),
        }
    }

    fn launch_steps(&self, bindings: &Bindings<'_>) -> Result<()> {
        for (step, kernel) in self.steps {
            if step.needs_large_build(self.queue.context(), bindings) {
                kernel.build_for_large_buffers()?;
            }
        }
        let launch_all = |steps: &[(&Step, Kernel)]| {
            steps.iter().try_for_each(|(step, kernel)| self.launch_step(step, kernel, bindings))
        };
        let first_to_overwrite = self.steps.iter().position(|(step, _)| step.overwrites_input);
        let Some((input, first)) = self.updated.zip(first_to_overwrite) else {
            return launch_all(self.steps);
        };
        launch_all(&self.steps[..first])?;
        input.changed_by(|| launch_all(&self.steps[first..]))
    }

    fn launch_step(&self, step: &Step, kernel: &Kernel, bindings: &Bindings<'_>) -> Result<()> {
        let launch = || {
            step.launches(bindings).try_for_each(|(grid, args)| {
                // SAFETY: whoever pushed the step has promised that it stays within its ranges.
                unsafe { self.queue.launch(kernel, grid, &args) }
            })
        };
        if step.is_repeatable { self.queue.retrying(launch) } else { launch() }
    }

    /// Waits, and reads the result from the start of `source`.
    fn read(&self, source: Span<'_>, result: &mut [u8]) -> Result<()> {
        let source = View::<u8>::new(source).slice(..result.len())?;
        match self.queue.retrying(|| self.queue.read_into(source, result)) {
            Err(Error::OutOfMemory { call }) if self.updated.is_some() => {
                Err(Error::InputLost { call })
            }
            outcome => outcome,
        }
    }
}
