//! The built-in tests: the files of `litmus/`, which `build.rs` puts into the library.

use super::experiment::Experiment;
use super::file::LitmusTest;
use super::weaken::Mutator;
use crate::Result;

/// One file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltIn {
    /// Its path without the ending, such as `litmus/mc/reverse-corr`.
    pub name: &'static str,
    text: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/suite.rs"));

/// The conformance tests of MC Mutants are named for the mutator that they belong to.
const MUTATORS: [(&str, Mutator); 3] = [
    ("litmus/mc/reverse-", Mutator::Reverse),
    ("litmus/mc/relocate-", Mutator::Relocate),
    ("litmus/mc/unfence-", Mutator::Unfence),
];

/// The mutator whose template `test` is, if it is one of those files or a true copy.
pub(super) fn mutator(test: &LitmusTest) -> Option<Mutator> {
    let file = SUITE.iter().find(|file| *file.text == *test.program.source)?;
    MUTATORS.iter().find(|(prefix, _)| file.name.starts_with(prefix)).map(|(_, mutator)| *mutator)
}

impl BuiltIn {
    pub(crate) fn experiment(&self) -> Result<Experiment> {
        Experiment::new(&self.parse()?)
    }

    pub(super) fn parse(&self) -> Result<LitmusTest> {
        LitmusTest::parse(&format!("{}.litmus", self.name), self.text)
    }
}
