//! hipCUB's test of BlockDiscontinuity: 18 configurations in 3 forms, of 2,048 tiles each.

use fastrand::Rng;

use crate::plan::Number;
use crate::plan::scalar::Sealed;
use crate::primitives::flags::reference::holds;
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::Hipcub;
use crate::trial::{Convert, Guarded, Test, Trial};
use crate::{Arg, Compare, Grid, Queue, Scalar};

const TILES: usize = 2048;

#[derive(Clone, Copy)]
enum Predicate {
    Is(Compare),
    /// `a - b > 5`, in a type wide enough for the difference.
    Drops,
}

/// The host's half of a variant of `hipcub.cl`.
#[derive(Clone, Copy)]
pub(crate) struct Configuration {
    pub number: Number,
    group: usize,
    items: usize,
    test: Predicate,
    run: fn(&Queue, &mut Rng, usize, Form) -> Trial,
}

/// Which flags are made, and which tiles, by their number modulo 4, are told their neighbours.
#[derive(Clone, Copy)]
struct Form {
    name: &'static str,
    heads: bool,
    tails: bool,
    predecessors: u32,
    successors: u32,
}

const FORMS: [Form; 3] = [
    Form { name: "heads", heads: true, tails: false, predecessors: 0b1010, successors: 0 },
    Form { name: "tails", heads: false, tails: true, predecessors: 0, successors: 0b0101 },
    Form { name: "both", heads: true, tails: true, predecessors: 0b0110, successors: 0b0011 },
];

const fn of<T: Scalar>(group: usize, items: usize, test: Predicate) -> Configuration {
    Configuration { number: T::NUMBER, group, items, test, run: run::<T> }
}

pub(crate) const CONFIGURATIONS: [Configuration; 18] = {
    use Compare::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    use Predicate::{Drops, Is};
    [
        of::<u32>(64, 1, Is(Equal)),
        of::<i32>(128, 1, Is(NotEqual)),
        of::<f32>(256, 1, Is(Less)),
        of::<i8>(1024, 1, Is(LessEqual)),
        of::<i32>(256, 1, Is(Equal)),
        of::<f64>(65, 1, Is(Greater)),
        of::<f32>(37, 1, Is(Equal)),
        of::<i64>(510, 1, Is(GreaterEqual)),
        of::<u32>(162, 1, Is(NotEqual)),
        of::<u8>(255, 1, Is(Equal)),
        of::<i32>(64, 2, Drops),
        of::<i32>(128, 4, Is(Less)),
        of::<u16>(256, 7, Drops),
        of::<i16>(512, 8, Is(Equal)),
        of::<f64>(33, 5, Drops),
        of::<f64>(464, 2, Is(Equal)),
        of::<u16>(100, 3, Is(Greater)),
        of::<i16>(234, 9, Is(Equal)),
    ]
};

impl Configuration {
    /// `index` is its place in [`CONFIGURATIONS`].
    pub(crate) fn module(self, index: usize) -> Specialised {
        let suffix = if self.number == f64::NUMBER { "-f64" } else { "" };
        Hipcub { group_size: self.group as u32 }.module(&format!("{index}{suffix}"))
    }
}

fn run<T: Scalar>(queue: &Queue, rng: &mut Rng, index: usize, form: Form) -> Trial {
    let configuration @ Configuration { group, items, test, .. } = CONFIGURATIONS[index];
    T::NUMBER.check_arithmetic(queue.info())?;
    let most = queue.info().max_group_size as u64;
    crate::Error::check_limit("the work-group's size", group as u64, most)?;
    let (tile, len) = (group * items, group * items * TILES);
    // From 0 to 10 in halves, so that floats are often equal too.
    let data: Vec<T> = (0..len).map(|_| T::from_f64(f64::from(rng.u8(..=20)) / 2.0)).collect();

    let input = Guarded::new(queue, &data, 0)?;
    let heads = Guarded::<i64>::poisoned(queue, if form.heads { len } else { 0 }, 2)?;
    let tails = Guarded::<i64>::poisoned(queue, if form.tails { len } else { 0 }, 2)?;
    let args = [
        Arg::view(input.view()?),
        Arg::view(heads.view()?),
        Arg::view(tails.view()?),
        Arg::value(u32::from(form.heads) + 2 * u32::from(form.tails)),
        Arg::value(form.predecessors),
        Arg::value(form.successors),
        Arg::local::<T>(2 * group),
    ];
    let kernel = queue.context().builtin(&configuration.module(index), "tiles")?;
    // SAFETY: the ranges have whole tiles, and the first has no predecessor, the last no successor.
    unsafe { queue.launch(&kernel, Grid::new(TILES, group), &args) }?;

    // Whether a run ends just before `place`, as seen from the tile of `seen_from`.
    let is_edge = |place: usize, seen_from: usize, neighbours: u32| {
        let is_told = neighbours >> (seen_from / tile % 4) & 1 != 0;
        let is_edge = place.is_multiple_of(tile) && !is_told
            || match test {
                Predicate::Is(compare) => holds(compare, data[place - 1], data[place]),
                Predicate::Drops => data[place - 1].to_f64() - data[place].to_f64() > 5.0,
            };
        i64::from(is_edge)
    };
    if form.heads {
        let expected: Vec<i64> = (0..len).map(|i| is_edge(i, i, form.predecessors)).collect();
        heads.expect(queue, "the heads", &expected)?;
    }
    if form.tails {
        let expected: Vec<i64> = (0..len).map(|i| is_edge(i + 1, i, form.successors)).collect();
        tails.expect(queue, "the tails", &expected)?;
    }
    Ok(())
}

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for (index, Configuration { number, group, items, run, .. }) in
        CONFIGURATIONS.into_iter().enumerate()
    {
        for form in FORMS {
            let name = format!("seed/hipcub/{number}-{group}x{items}-{}", form.name);
            let check = Test::new(name, move |queue, rng| {
                run(queue, rng, index, form)?;
                Ok(format!("{TILES} tiles of {}", group * items))
            });
            tests.push(check.only_under("seed/"));
        }
    }
    tests
}
