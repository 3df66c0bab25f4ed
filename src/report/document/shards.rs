//! Splitting tests into shards.

use std::collections::{BTreeSet, HashSet};
use std::str::FromStr;

use crate::report::origin::digest;
use crate::report::{Part, Report};

const MAX_COUNT: usize = 10_000;

/// One of several parts of a list of tests, written `K/N`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub(super) fn new(index: usize, count: usize) -> Result<Shard, String> {
        if (1..=count).contains(&index) && count <= MAX_COUNT {
            return Ok(Shard { index, count });
        }
        Err(format!(
            "there is no shard {index}/{count}; in K/N, K counts from 1 to N, and N is at most \
             {MAX_COUNT}"
        ))
    }

    /// Drops the other shards' tests. They are dealt out in the order of their names, so neither
    /// the machine nor the order of the arguments matters.
    pub fn keep_own<T>(self, tests: &mut Vec<T>, name: fn(&T) -> &str) {
        let own = names(tests, name).into_iter().skip(self.index - 1).step_by(self.count);
        let own: HashSet<String> = own.map(String::from).collect();
        tests.retain(|test| own.contains(name(test)));
    }

    /// Records in `run` that it is this shard of `all`.
    pub fn label<T>(self, run: &mut Report, all: &[T], name: fn(&T) -> &str) {
        let (Shard { index, count }, tests) = (self, digest(names(all, name)));
        run.shards = vec![Part { index, count, tests, ..Part::default() }];
    }
}

fn names<T>(tests: &[T], name: fn(&T) -> &str) -> BTreeSet<&str> {
    tests.iter().map(name).collect()
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        let (index, count) = numbers.ok_or("write it as K/N, such as 1/4")?;
        Shard::new(index, count)
    }
}
