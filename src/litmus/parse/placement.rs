//! Which work-group and device each thread is in.

use super::diagnostic::{Parsed, Problem};
use super::syntax::{ScopeNode, Test, ThreadName, WorkGroup};

/// Each thread's device and work-group, both renumbered from 0 in order of first use.
pub(super) fn resolve(test: &Test) -> Parsed<Vec<(usize, usize)>> {
    let places = test.threads.iter().map(|thread| thread.place).collect();
    let mut tree = Tree { test, places, levels: 0 };
    tree.walk(&test.scope_tree, 0, None)?;
    let places_none = tree.places.iter().all(Option::is_none);

    let (mut devices, mut groups) = (Vec::new(), Vec::new());
    let threads = test.threads.iter().zip(tree.places);
    threads
        .map(|(thread, place)| {
            let ThreadName { at, number } = thread.name;
            let alone = places_none.then_some(WorkGroup { device: 0, group: number });
            let place = place.or(alone).ok_or_else(|| {
                let hint = format!("write `P{number}@wg 0, dev 0`, or add it to the scope tree");
                Problem::new(at, format!("P{number} is in no work-group; {hint}"))
            })?;
            Ok((renumber(&mut devices, place.device), renumber(&mut groups, place)))
        })
        .collect()
}

/// The index of the thread called `name`.
pub(super) fn thread_index(test: &Test, name: ThreadName) -> Parsed<usize> {
    let index = test.threads.iter().position(|thread| thread.name.number == name.number);
    index.ok_or_else(|| Problem::new(name.at, format!("there is no thread P{}", name.number)))
}

fn renumber<T: PartialEq>(seen: &mut Vec<T>, item: T) -> usize {
    seen.iter().position(|other| *other == item).unwrap_or_else(|| {
        seen.push(item);
        seen.len() - 1
    })
}

struct Tree<'a> {
    test: &'a Test<'a>,
    places: Vec<Option<WorkGroup>>,
    /// How many devices and work-groups have been numbered.
    levels: u32,
}

impl Tree<'_> {
    fn walk(&mut self, nodes: &[ScopeNode], device: u32, group: Option<u32>) -> Parsed<()> {
        for node in nodes {
            self.levels += 1;
            let fresh = self.levels;
            match node {
                ScopeNode::Thread(name) => {
                    let place = WorkGroup { device, group: group.unwrap_or(fresh) };
                    if self.places[thread_index(self.test, *name)?].replace(place).is_some() {
                        let message = format!("P{} is placed twice", name.number);
                        return Err(Problem::new(name.at, message));
                    }
                }
                ScopeNode::Level(None, inner) => self.walk(inner, device, group)?,
                ScopeNode::Level(Some(level), inner) => match level.text {
                    "device" => self.walk(inner, fresh, None)?,
                    "work_group" => self.walk(inner, device, Some(fresh))?,
                    // No scope that the model knows tells these apart.
                    "system" | "all_svm_devices" | "kernel" | "sub_group" | "work_item" => {
                        self.walk(inner, device, group)?;
                    }
                    other => {
                        let message = format!("expected `device` or `work_group`, found `{other}`");
                        return Err(Problem::new(level.at, message));
                    }
                },
            }
        }
        Ok(())
    }
}
