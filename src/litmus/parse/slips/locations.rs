//! Slips in the names of locations.

use std::collections::HashSet;
use std::ops::Range;

use super::mentions::Mentions;
use crate::litmus::parse::diagnostic::{Parsed, Problem};
use crate::litmus::parse::resolve::find;
use crate::litmus::parse::spelling::{are_confusable, did_you_mean, likely};
use crate::litmus::parse::syntax::{Initial, Name, Test};
use crate::litmus::program::{Action, LocationId, Observable, Program, Thread};

/// Where a file declares and uses each of its locations.
pub(super) struct Locations<'a> {
    test: &'a Test<'a>,
    program: &'a Program,
    /// What the condition, `filter` and `locations` name.
    observed: &'a [Observable],
    /// For each thread, the locations that are its parameters.
    parameters: Vec<HashSet<LocationId>>,
    /// For each thread, the locations that it accesses.
    accessed: Vec<HashSet<LocationId>>,
    /// The locations that some thread may write.
    written: HashSet<LocationId>,
    initialised: HashSet<LocationId>,
}

impl<'a> Locations<'a> {
    pub fn new(test: &'a Test, program: &'a Program, observed: &'a [Observable]) -> Self {
        let id = |name: Name| find(&program.locations, name.text);
        let parameters = (test.threads.iter())
            .map(|thread| thread.parameters.iter().filter_map(|it| id(it.name)).collect());
        let accesses = |thread: &Thread| {
            let statements = thread.statements().into_iter();
            statements.filter_map(|it| Some(it.action.access()?.0.location)).collect()
        };
        let statements = program.threads.iter().flat_map(Thread::statements);
        let writes = statements.filter(|it| !matches!(it.action, Action::Load { .. }));
        let shared = test.initial.iter().filter(|entry| entry.variable.thread.is_none());
        Locations {
            test,
            program,
            observed,
            parameters: parameters.collect(),
            accessed: program.threads.iter().map(accesses).collect(),
            written: writes.filter_map(|it| Some(it.action.access()?.0.location)).collect(),
            initialised: shared.filter_map(|entry| id(entry.variable.name)).collect(),
        }
    }

    fn name(&self, id: LocationId) -> &'a str {
        &self.program.locations[id].name
    }

    fn ids(&self) -> Range<LocationId> {
        0..self.program.locations.len()
    }

    fn is_accessed(&self, id: LocationId) -> bool {
        self.accessed.iter().any(|own| own.contains(&id))
    }

    /// How many threads access the location.
    fn users(&self, id: LocationId) -> usize {
        self.accessed.iter().filter(|own| own.contains(&id)).count()
    }

    /// Whether the thread takes the location as a parameter, or accesses it.
    fn is_named_by(&self, thread: usize, id: LocationId) -> bool {
        self.parameters[thread].contains(&id) || self.accessed[thread].contains(&id)
    }

    fn is_observed(&self, id: LocationId) -> bool {
        (self.observed.iter())
            .any(|it| matches!(it, Observable::Memory { location, .. } if *location == id))
    }

    /// Finds `[X] = 1` where the threads have `x`, which would then start at 0.
    pub fn check_initial(&self, entry: &Initial) -> Parsed<Option<String>> {
        let Name { at, text } = entry.variable.name;
        let is_used = |id: &LocationId| {
            self.is_accessed(*id) || self.parameters.iter().any(|own| own.contains(id))
        };
        let Some(id) = find(&self.program.locations, text).filter(|id| !is_used(id)) else {
            return Ok(None);
        };
        let unused = format!("`{text}` is in the initial state, but no thread uses it");
        let has_value = self.program.locations[id].initial != [0];
        if !has_value && !self.is_observed(id) {
            return Ok(Some(unused));
        }
        let lacks_value = |other: &LocationId| !self.initialised.contains(other);
        let rivals = (self.ids().filter(is_used))
            .filter(|other| lacks_value(other) || are_confusable(text, self.name(*other)));
        let register = self.program.threads.iter().find_map(|thread| {
            let name =
                thread.register_names().find(|it| *it == text || are_confusable(text, it))?;
            Some(format!("{}:{name}", thread.number))
        });
        match register.as_deref().or(likely(text, rivals.clone().map(|other| self.name(other)))) {
            Some(meant) => Err(Problem::new(at, unused + &did_you_mean(meant))),
            None if has_value && rivals.count() > 0 => {
                Err(Problem::new(at, unused + "; correct its name, or remove it"))
            }
            None => Ok(Some(unused)),
        }
    }

    /// Finds a thread that has `flg` where the others have `flag`, and so shares nothing with them.
    pub fn check_twins(&self) -> Parsed<()> {
        let are_together = |a: LocationId, b: LocationId| {
            self.parameters.iter().any(|own| own.contains(&a) && own.contains(&b))
        };
        // Backwards, so that of two spellings the later is taken for the slip.
        for id in self.ids().rev() {
            if self.initialised.contains(&id) || !self.is_accessed(id) {
                continue;
            }
            let text = self.name(id);
            let is_twin = |&other: &LocationId| {
                are_confusable(text, self.name(other))
                    && (self.is_accessed(other) || self.is_observed(other))
                    && !are_together(id, other)
                    && !(self.is_observed(id) && self.is_observed(other))
            };
            if let Some(twin) = self.ids().find(is_twin) {
                return Err(self.misspelt(id, twin));
            }
        }
        Ok(())
    }

    /// Finds `flah` for `flag`, or `u` for `y`. Such names could both be meant, so the sign is in
    /// their use: one thread alone has the name, and it lacks a location that the others have.
    pub fn check_unshared(&self) -> Parsed<()> {
        let is_stated = |id| self.initialised.contains(&id) || self.is_observed(id);
        let unstated: Vec<LocationId> =
            self.ids().filter(|&id| self.is_accessed(id) && !is_stated(id)).collect();
        // Backwards, so that of two spellings the later is taken for the slip.
        for &id in unstated.iter().rev() {
            let mut threads = (0..self.accessed.len()).filter(|&it| self.is_named_by(it, id));
            let (Some(thread), None) = (threads.next(), threads.next()) else { continue };
            let is_only_omission = |other| unstated.len() == 1 && self.initialised.contains(&other);
            let is_unshared = |other| self.users(other) == 1 && !self.is_observed(other);
            let is_written = |id| self.written.contains(&id);
            // One of the two is written for no reader, and the other is read with no writer.
            let is_other_half = |other| is_unshared(other) && is_written(id) != is_written(other);
            let mut rivals: Vec<LocationId> = (self.ids())
                .filter(|&other| self.is_accessed(other) && !self.is_named_by(thread, other))
                .filter(|&other| is_only_omission(other) || is_other_half(other))
                .collect();
            // Among names that are equally near, the intended one is likeliest to be the one with
            // the fewest users, since the slip took a thread from it.
            rivals.sort_by_key(|&other| (self.users(other), is_written(other)));
            let similar = likely(self.name(id), rivals.iter().map(|&other| self.name(other)));
            let meant = rivals.into_iter().find(|&other| match similar {
                Some(name) => self.name(other) == name,
                None => is_only_omission(other) && is_other_half(other),
            });
            if let Some(meant) = meant {
                return Err(self.misspelt(id, meant));
            }
        }
        Ok(())
    }

    /// Says that `id`, which the initial state lacks, is likely a slip for `meant`.
    fn misspelt(&self, id: LocationId, meant: LocationId) -> Problem {
        let text = self.name(id);
        let mut parameters = self.test.threads.iter().flat_map(|thread| &thread.parameters);
        let parameter = (parameters.find(|it| it.name.text == text))
            .expect("a location comes from the initial state or from a parameter");
        let message = format!(
            "`{text}` would be a location of its own{} If not, put both in the initial state",
            did_you_mean(self.name(meant))
        );
        Problem::new(parameter.name.at, message)
    }

    /// Finds a thread that takes `x` and never uses it, but uses `y`, which it does not take.
    pub fn check_foreign(&self, thread: usize, mentions: &Mentions) -> Parsed<()> {
        let (own, accessed) = (&self.parameters[thread], &self.accessed[thread]);
        let idle = self.ids().filter(|id| own.contains(id) && !accessed.contains(id));
        for id in self.ids().filter(|id| accessed.contains(id) && !own.contains(id)) {
            let text = self.name(id);
            // Published files vary the case of a name between a thread's head and its body.
            let rivals = idle.clone().map(|id| self.name(id));
            if let Some(meant) = likely(text, rivals).filter(|it| !it.eq_ignore_ascii_case(text))
                && let Some(used) = mentions.used.iter().find(|name| name.text == text)
            {
                let number = self.program.threads[thread].number;
                let message = format!("`{text}` is no parameter of P{number}");
                return Err(Problem::new(used.at, message + &did_you_mean(meant)));
            }
        }
        Ok(())
    }
}
