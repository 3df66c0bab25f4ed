//! TNL's test of prefix sums, with the two parts that it leaves undone: ranges and segments.

use crate::primitives::scan::reference::{self, Start};
use crate::trial::{Convert, Guarded, Problem, Test, Trial, in_case};
use crate::{Op, Queue, Scalar, Scan};

const LEN: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Whole,
    /// At most three groups in a launch.
    Limited,
    /// From element 17 to 33 before the end.
    Range,
    /// A head at every fifth element.
    Segmented,
}

fn sum<T: Scalar>(queue: &Queue, form: Form, exclusive: bool, data: &[T]) -> Trial {
    let range = if form == Form::Range { 17..LEN - 33 } else { 0..LEN };
    let is_head = |index: usize| u8::from(form == Form::Segmented && index.is_multiple_of(5));
    let heads: Vec<u8> = (0..LEN).map(is_head).collect();
    let device_heads = Guarded::new(queue, &heads, 0)?;
    let scan = if exclusive { Scan::exclusive(Op::ADD) } else { Scan::inclusive(Op::ADD) };
    let scan = match form {
        Form::Limited => scan.max_groups(3),
        Form::Segmented => scan.segments(device_heads.view()?),
        Form::Whole | Form::Range => scan,
    };
    let add = |a: T, b: T| Op::ADD.apply(a, b);
    let mut expected = data.to_vec();
    let sums =
        reference::scan(&data[range.clone()], &heads, Start::Initial(T::zeroed()), exclusive, add)
            .0;
    expected[range.clone()].copy_from_slice(&sums);

    let mut vector = Guarded::new(queue, data, 0)?;
    let launches = queue.scan_in_place(vector.view_mut()?.slice_mut(range)?, scan)?.launches;
    if form == Form::Limited && launches < 2 {
        return Err(Problem::Wrong(format!("three groups at a time took {launches} launch")));
    }
    vector.expect(queue, "the vector", &expected)?;
    device_heads.expect(queue, "the head flags", &heads)
}

/// Zeros, ones and a linear sequence.
fn sequences<T: Scalar>(queue: &Queue, form: Form, exclusive: bool) -> Trial {
    for (constant, slope) in [(0, 0), (1, 0), (0, 1)] {
        let data: Vec<T> = (0..LEN).map(|i| T::from_f64((constant + slope * i) as f64)).collect();
        let case = (T::NUMBER.to_string(), form, "constant and slope", constant, slope);
        in_case(case, sum(queue, form, exclusive, &data))?;
    }
    Ok(())
}

fn scenario(name: &str, form: Form, exclusive: &'static [bool]) -> Test {
    Test::new(format!("seed/tnl/{name}"), move |queue, _| {
        for &exclusive in exclusive {
            sequences::<i32>(queue, form, exclusive)?;
            sequences::<i64>(queue, form, exclusive)?;
            if queue.info().fp64 {
                sequences::<f64>(queue, form, exclusive)?;
            }
        }
        let types = if queue.info().fp64 { "i32, i64 and f64" } else { "i32 and i64" };
        Ok(format!("{LEN} zeros, ones and indices, as {types}"))
    })
    .only_under("seed/")
}

pub(super) fn tests() -> Vec<Test> {
    vec![
        scenario("inclusive", Form::Whole, &[false]),
        scenario("exclusive", Form::Whole, &[true]),
        scenario("three-groups", Form::Limited, &[false, true]),
        scenario("range", Form::Range, &[false, true]),
        scenario("segmented", Form::Segmented, &[false, true]),
    ]
}
