//! Completes a skeleton in every way: an order for each cell's writes, and a write for each read.
//!
//! It leaves out only choices that contradict a branch taken, or that break coherence or
//! atomicity whatever else is chosen. The axioms decide about the rest.

use super::axioms::Witness;
use super::budget::{Budget, Limit};
use super::relation::{Relation, Set, has, members, only};
use super::skeleton::Skeleton;
use super::values::{Sources, Values};

/// The choices made so far.
pub(super) struct Candidate {
    pub sources: Sources,
    /// Each cell's writes, from first to last.
    pub writes: Vec<Vec<usize>>,
}

impl Candidate {
    pub fn witness(&self) -> Witness {
        let mut rf = Relation::empty(self.sources.len());
        let mut co = rf.clone();
        for (read, source) in self.sources.iter().enumerate() {
            source.iter().for_each(|&write| rf[write] |= only(read));
        }
        for writes in &self.writes {
            let mut later = 0;
            for &write in writes.iter().rev() {
                co[write] = later;
                later |= only(write);
            }
        }
        Witness { rf, co }
    }
}

pub(super) trait Visitor {
    /// Whether to go on from a candidate that is not complete.
    fn is_promising(&mut self, candidate: &Candidate, values: &Values) -> Result<bool, Limit>;

    fn visit(&mut self, candidate: &Candidate, values: &Values) -> Result<(), Limit>;
}

/// Shows `visitor` each candidate, with the values that follow from it. `always_before` orders
/// accesses to one cell, and `idle` are the reads that cannot change the final state.
pub(super) fn each_candidate(
    skeleton: &Skeleton,
    always_before: &Relation,
    idle: Set,
    budget: &Budget,
    visitor: impl Visitor,
) -> Result<(), Limit> {
    let writes = (0..skeleton.cells.len()).map(|initial| vec![initial]).collect();
    let mut search = Search {
        skeleton,
        later: always_before,
        earlier: always_before.inverse(),
        candidate: Candidate { sources: vec![None; skeleton.events.len()], writes },
        budget,
        visitor,
    };
    search.run(&choices(skeleton, idle), &Values::unknown(skeleton))
}

#[derive(Clone, Copy)]
enum Choice {
    /// Choose the next write to the cell.
    Write { cell: usize },
    /// Choose what a read sees.
    Read { cell: usize, read: usize },
}

/// Starts with the cells that rule out most: those of one thread, which leave no choice and feed
/// its branches, and then the atomic ones, which the branches usually test. Idle reads
/// come last, where one way to choose them is often enough.
fn choices(skeleton: &Skeleton, idle: Set) -> Vec<Choice> {
    let mut cells: Vec<_> = skeleton.cells.iter().enumerate().collect();
    cells.sort_by_key(|(_, events)| {
        let users =
            skeleton.threads.iter().filter(|&own| own & (events.reads | events.writes) != 0);
        (users.count() > 1, !events.has_modification_order)
    });
    let mut choices = Vec::new();
    for (cell, events) in cells {
        choices.extend(members(events.writes).skip(1).map(|_| Choice::Write { cell }));
        choices
            .extend(members(events.reads & !events.writes).map(|read| Choice::Read { cell, read }));
    }
    choices.sort_by_key(|choice| matches!(choice, Choice::Read { read, .. } if has(idle, *read)));
    choices
}

struct Search<'a, V> {
    skeleton: &'a Skeleton<'a>,
    later: &'a Relation,
    earlier: Relation,
    candidate: Candidate,
    budget: &'a Budget,
    visitor: V,
}

impl<V: Visitor> Search<'_, V> {
    fn run(&mut self, choices: &[Choice], values: &Values) -> Result<(), Limit> {
        self.budget.spend(50 + 4 * self.skeleton.events.len())?;
        match choices.split_first() {
            None => self.visitor.visit(&self.candidate, values)?,
            Some((&Choice::Write { cell }, rest)) => {
                let events = &self.skeleton.cells[cell];
                let placed = &self.candidate.writes[cell];
                let unplaced = placed.iter().fold(events.writes, |set, &write| set & !only(write));
                let previous = placed[placed.len() - 1];
                let is_first_choice = placed.len() == 1 && unplaced.count_ones() > 1;
                if is_first_choice && !self.visitor.is_promising(&self.candidate, values)? {
                    return Ok(());
                }
                for write in members(unplaced) {
                    if self.earlier[write] & unplaced != 0 {
                        continue;
                    }
                    self.candidate.writes[cell].push(write);
                    // A read-modify-write sees the write just before it.
                    match has(events.reads, write) {
                        true => self.read(write, previous, rest, values)?,
                        false => self.run(rest, values)?,
                    }
                    self.candidate.writes[cell].pop();
                }
            }
            Some((&Choice::Read { cell, read }, rest)) => {
                let readable = self.readable(cell, read);
                let is_worth_asking = readable.count_ones() > 1 && !rest.is_empty();
                if is_worth_asking && !self.visitor.is_promising(&self.candidate, values)? {
                    return Ok(());
                }
                for write in members(readable) {
                    self.read(read, write, rest, values)?;
                }
            }
        }
        Ok(())
    }

    /// Goes on with `read` seeing `write`, unless a branch then goes the wrong way.
    fn read(
        &mut self,
        read: usize,
        write: usize,
        rest: &[Choice],
        values: &Values,
    ) -> Result<(), Limit> {
        self.candidate.sources[read] = Some(write);
        let mut values = values.clone();
        if values.propagate(self.skeleton, &self.candidate.sources, self.budget)? {
            self.run(rest, &values)?;
        }
        self.candidate.sources[read] = None;
        Ok(())
    }

    /// The writes that `read` could see, given the choices so far.
    fn readable(&self, cell: usize, read: usize) -> Set {
        let events = &self.skeleton.cells[cell];
        let (before, after) = (self.earlier[read], self.later[read]);
        if !events.has_modification_order {
            return events.writes & !after & !self.earlier.image(before & events.writes);
        }
        // It sees nothing older than what came before it wrote or saw, and nothing newer than
        // what comes after it saw.
        let seen_by = |reads: Set| {
            let sources = members(reads).filter_map(|read| self.candidate.sources[read]);
            sources.fold(0, |set, write| set | only(write))
        };
        let (floor, ceiling) = (before | seen_by(before), seen_by(after));
        let mut readable = 0;
        let mut closed = false;
        for &write in &self.candidate.writes[cell] {
            closed |= has(after, write);
            if has(floor, write) {
                readable = 0;
            }
            if !closed {
                readable |= only(write);
            }
            closed |= has(ceiling, write);
        }
        readable
    }
}
