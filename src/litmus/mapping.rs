//! Maps a program's threads to sub-groups and its locations to the harness's slots, or says why it
//! cannot.

use super::plan::{TestShape, ThreadPosition};
use super::program::{Action, Program, Space, Statement, Thread};
use crate::{Error, Result};

/// Where a program runs.
#[derive(Clone, Debug)]
pub(super) struct Mapping {
    pub shape: TestShape,
    /// One for each of the program's locations.
    pub homes: Vec<Home>,
}

/// The harness's locations that hold one of the program's.
#[derive(Clone, Debug)]
pub(super) struct Home {
    pub slot: usize,
    pub cells: usize,
    /// For local memory, a thread of the work-group that uses it.
    pub owner: Option<usize>,
}

impl Mapping {
    /// The shape is given one final state. The caller sets the real number once it has asked the
    /// model.
    pub(super) fn new(program: &Program) -> Result<Mapping> {
        if program.threads.iter().any(|thread| thread.device > 0) {
            return unplaceable("its threads are on more than one device");
        }
        check_barriers(&program.threads)?;
        let place = |(index, thread): (usize, &Thread)| {
            let earlier = program.threads[..index].iter().filter(|it| it.group == thread.group);
            ThreadPosition { role: thread.group as u32, seat: earlier.count() as u32 }
        };
        let cells_in = |is_local: bool| -> usize {
            let locations = program.locations.iter();
            let locations = locations.filter(|it| (it.space == Space::Local) == is_local);
            locations.map(|location| location.initial.len()).sum()
        };
        let shape = TestShape {
            placement: program.threads.iter().enumerate().map(place).collect(),
            global_locations: cells_in(false) as u32,
            local_locations: cells_in(true) as u32,
            width: 1,
            states: 1,
        };

        let (mut next_global, mut next_local) = (0, cells_in(false));
        let mut homes = Vec::new();
        for (index, location) in program.locations.iter().enumerate() {
            let (next, owner) = match location.space {
                Space::Local => (&mut next_local, Some(owner(program, index)?)),
                Space::Global | Space::Unqualified => (&mut next_global, None),
            };
            let cells = location.initial.len();
            homes.push(Home { slot: *next, cells, owner });
            *next += cells;
        }
        Ok(Mapping { shape, homes })
    }
}

fn unplaceable<T>(reason: &str) -> Result<T> {
    Err(Error::Unsupported(format!("one device cannot place this test: {reason}")))
}

fn owner(program: &Program, location: usize) -> Result<usize> {
    let uses = |thread: &Thread| {
        let mut accesses = thread.statements().into_iter().filter_map(|it| it.action.access());
        accesses.any(|(address, _)| address.location == location)
    };
    let first = program.threads.iter().position(uses).unwrap_or(0);
    if program.threads.iter().any(|it| it.group != program.threads[first].group && uses(it)) {
        let name = &program.locations[location].name;
        return unplaceable(&format!("several work-groups use `{name}`, which is local"));
    }
    Ok(first)
}

/// Neighbouring lanes run different instances, and these share the work-group's barriers. So a
/// barrier that only some instances reach would hang.
fn check_barriers(threads: &[Thread]) -> Result<()> {
    fn labels<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Vec<&'a Option<String>> {
        let label = |statement: &'a Statement| match &statement.action {
            Action::Barrier { label, .. } => Some(label),
            _ => None,
        };
        statements.into_iter().filter_map(label).collect()
    }
    for thread in threads {
        let own = labels(&thread.body);
        let differs = |other: &&Thread| other.group == thread.group && labels(&other.body) != own;
        let problem = match threads.iter().find(differs) {
            _ if labels(thread.statements()) != own => "has a barrier in a branch or loop".into(),
            Some(other) => {
                format!("and P{} share a work-group but not their barriers", other.number)
            }
            None => continue,
        };
        let message = format!("the harness cannot run this test: P{} {problem}", thread.number);
        return Err(Error::Unsupported(message));
    }
    Ok(())
}
