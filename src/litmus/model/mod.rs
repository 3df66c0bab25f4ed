//! The scoped OpenCL memory model, by enumeration of executions.
//!
//! [`unfold`] lists each thread's [`path`]s through its branches, leaving the values read open.
//! One path of each thread makes a [`skeleton`]. [`search`] completes that in every way to a
//! candidate execution, [`values`] works out what each read returns, and [`axioms`] says whether
//! the model allows it. [`schedule`] says whether an interleaving would give it too, and [`tally`]
//! gathers it all into a [`Verdict`].

mod axioms;
mod budget;
mod path;
mod relation;
pub(crate) mod report;
mod schedule;
mod search;
mod skeleton;
mod tally;
mod unfold;
mod values;
mod verdict;
mod walk;

#[cfg(test)]
#[path = "../../../tests/internal/litmus/model/mod.rs"]
mod tests;

use budget::{Budget, Limit};
use skeleton::Skeleton;
use tally::Tally;
pub(crate) use verdict::{StateKind, Verdict};

use super::program::{Observable, Program};

/// How many rounds of a loop may depend on what was read. Each bound is tried only if the one
/// before it ended an execution early.
const LOOP_BOUNDS: [usize; 3] = [2, 4, 8];

/// Finds all that the model allows `program` to do. States are over its
/// [`observables`](Program::observables); add to [`Program::shown`] for more.
pub(crate) fn judge(program: &Program) -> Result<Verdict, Limit> {
    judge_within(program, Budget::full())
}

fn judge_within(program: &Program, budget: Budget) -> Result<Verdict, Limit> {
    let observables = program.observables();
    let mut verdict = enumerate(program, &observables, LOOP_BOUNDS[0], &budget)?;
    // Some loops outrun every bound, so the higher ones get only a share of the work.
    let budget = budget.share(8);
    for &bound in &LOOP_BOUNDS[1..] {
        if verdict.exhaustive {
            break;
        }
        match enumerate(program, &observables, bound, &budget) {
            Ok(deeper) => verdict = deeper,
            Err(_) => break,
        }
    }
    Ok(verdict)
}

fn enumerate(
    program: &Program,
    observables: &[Observable],
    loop_bound: usize,
    budget: &Budget,
) -> Result<Verdict, Limit> {
    let paths =
        program.threads.iter().map(|thread| unfold::paths(program, thread, loop_bound, budget));
    let paths = paths.collect::<Result<Vec<_>, _>>()?;
    let ordered = skeleton::locations_with_modification_order(program);
    let mut tally = Tally::new(program, observables, loop_bound, budget);

    // Counts through every choice of one path for each thread, like an odometer.
    let mut choice = vec![0; paths.len()];
    loop {
        let chosen = paths.iter().zip(&choice).map(|(paths, &index)| &paths[index]).collect();
        tally.add(&Skeleton::new(program, chosen, &ordered, budget)?)?;
        let Some(wheel) = (0..paths.len()).find(|&t| choice[t] + 1 < paths[t].len()) else {
            return Ok(tally.finish());
        };
        choice[wheel] += 1;
        choice[..wheel].fill(0);
    }
}
