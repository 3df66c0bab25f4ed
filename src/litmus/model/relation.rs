//! Sets of events and relations on them, with the operators that memory models are written in.

use std::ops::{BitAnd, BitOr, Index, IndexMut, Sub};

/// Bit `e` stands for event `e`.
pub(super) type Set = u128;

pub(super) const EVERYTHING: Set = Set::MAX;

pub(super) fn only(event: usize) -> Set {
    1 << event
}

pub(super) fn has(set: Set, event: usize) -> bool {
    set & only(event) != 0
}

pub(super) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let event = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(event)
    })
}

pub(super) fn set_of(events: impl Iterator<Item = usize>) -> Set {
    events.fold(0, |set, event| set | only(event))
}

/// `relation[a]` is the set of events that `a` is related to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Relation(Vec<Set>);

impl Relation {
    pub fn empty(events: usize) -> Relation {
        Relation(vec![0; events])
    }

    pub fn from_rows(events: usize, row: impl FnMut(usize) -> Set) -> Relation {
        Relation((0..events).map(row).collect())
    }

    /// `a × b`
    pub fn product(events: usize, a: Set, b: Set) -> Relation {
        Relation::from_rows(events, |event| if has(a, event) { b } else { 0 })
    }

    /// `[a] ; self ; [b]`
    pub fn between(&self, a: Set, b: Set) -> Relation {
        Relation::from_rows(self.0.len(), |event| if has(a, event) { self[event] & b } else { 0 })
    }

    /// Every event that one of `set` is related to.
    pub fn image(&self, set: Set) -> Set {
        members(set).fold(0, |image, event| image | self[event])
    }

    /// `self ; next`
    pub fn then(&self, next: &Relation) -> Relation {
        Relation(self.0.iter().map(|&row| next.image(row)).collect())
    }

    /// `self⁻¹`
    pub fn inverse(&self) -> Relation {
        let mut inverse = Relation::empty(self.0.len());
        self.pairs().for_each(|(a, b)| inverse[b] |= only(a));
        inverse
    }

    /// `self?`
    pub fn optional(&self) -> Relation {
        Relation::from_rows(self.0.len(), |event| self[event] | only(event))
    }

    /// `self \ id`
    pub fn without_identity(&self) -> Relation {
        Relation::from_rows(self.0.len(), |event| self[event] & !only(event))
    }

    /// `self⁺`
    pub fn closure(mut self) -> Relation {
        for middle in 0..self.0.len() {
            let (bit, onward) = (only(middle), self[middle]);
            self.0.iter_mut().filter(|row| **row & bit != 0).for_each(|row| *row |= onward);
        }
        self
    }

    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0.iter().enumerate().flat_map(|(a, &row)| members(row).map(move |b| (a, b)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&row| row == 0)
    }

    pub fn is_irreflexive(&self) -> bool {
        self.0.iter().enumerate().all(|(event, &row)| !has(row, event))
    }

    /// Removes events that lead nowhere until none is left, or a cycle is.
    pub fn is_acyclic(&self) -> bool {
        let mut left = set_of(0..self.0.len());
        loop {
            let before = left;
            for (event, &row) in self.0.iter().enumerate().rev() {
                if row & left == 0 {
                    left &= !only(event);
                }
            }
            if left == 0 || left == before {
                return left == 0;
            }
        }
    }

    fn combine(mut self, other: &Relation, operation: impl Fn(Set, Set) -> Set) -> Relation {
        self.0.iter_mut().zip(&other.0).for_each(|(row, &other)| *row = operation(*row, other));
        self
    }
}

impl Index<usize> for Relation {
    type Output = Set;
    fn index(&self, event: usize) -> &Set {
        &self.0[event]
    }
}

impl IndexMut<usize> for Relation {
    fn index_mut(&mut self, event: usize) -> &mut Set {
        &mut self.0[event]
    }
}

impl BitOr<&Relation> for Relation {
    type Output = Relation;
    fn bitor(self, other: &Relation) -> Relation {
        self.combine(other, |a, b| a | b)
    }
}

impl BitAnd<&Relation> for Relation {
    type Output = Relation;
    fn bitand(self, other: &Relation) -> Relation {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub<&Relation> for Relation {
    type Output = Relation;
    fn sub(self, other: &Relation) -> Relation {
        self.combine(other, |a, b| a & !b)
    }
}
