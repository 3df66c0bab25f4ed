//! Refuses typing slips that leave a file well formed, but make it another test.
//!
//! The format brings a name into being wherever it first stands: in the initial state, among a
//! thread's parameters, or on the left of an assignment. So a mistyped name silently becomes a
//! second location or register. Published files do leave names undeclared or unused, so each rule
//! here asks for a further sign that the author meant something else.

mod locations;
mod mentions;
mod registers;
mod semicolons;

use locations::Locations;
use mentions::Mentions;
use registers::Registers;

use super::diagnostic::Parsed;
use super::syntax::Test;
use crate::litmus::program::Program;

/// Checks `program`, which was made from `test`. Returns notes on what is odd but does no harm.
pub(super) fn check(test: &Test, program: &Program) -> Parsed<Vec<String>> {
    let observed = program.named_observables();
    let locations = Locations::new(test, program, &observed);
    let mut notes = Vec::new();
    for entry in test.initial.iter().filter(|entry| entry.variable.thread.is_none()) {
        notes.extend(locations.check_initial(entry)?);
    }
    locations.check_twins()?;
    locations.check_unshared()?;
    for (index, thread) in test.threads.iter().enumerate() {
        semicolons::check(&thread.body)?;
        let mut mentions = Mentions::default();
        thread.body.iter().try_for_each(|statement| mentions.statement(statement))?;
        locations.check_foreign(index, &mentions)?;
        Registers::new(test, program, index, &observed, &mentions).check()?;
    }
    Ok(notes)
}
