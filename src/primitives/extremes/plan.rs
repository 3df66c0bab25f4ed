//! The one step that finds least and greatest elements.

use crate::plan::element::unsigned_variant;
use crate::plan::{Argument, Array, Class, Entry, Layout, PLAIN_GROUP, Plan, Planner};
use crate::primitives::reduce::launch::Reduction;
use crate::runtime::modules;
use crate::{Error, Result, Segments};

/// Those that are wanted. Each has one element for each segment.
#[derive(Clone, Copy)]
pub struct Outputs<'a> {
    /// The least elements.
    pub minima: Option<Array<'a>>,
    /// Their indices.
    pub argmin: Option<Array<'a>>,
    /// The greatest elements.
    pub maxima: Option<Array<'a>>,
    /// Their indices.
    pub argmax: Option<Array<'a>>,
}

/// Finds the least and greatest elements of each of the `segments` of `input`.
pub fn extremes<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    segments: Segments<'a>,
    outputs: Outputs<'a>,
) -> Result<Plan<'a>> {
    let Outputs { minima, argmin, maxima, argmax } = outputs;
    let number = input.number("input")?;
    let layout = Layout::new(planner, segments, input.len)?;
    Error::check_limit(
        "the length of a segment to search",
        layout.longest() as u64,
        u32::MAX.into(),
    )?;
    let indices = argmin.or(argmax);
    let is_complete = |(values, own): (Option<Array<'_>>, Option<Array<'_>>)| {
        own.is_some() == (values.is_some() && indices.is_some())
    };
    if minima.or(maxima).is_none()
        || ![(minima, argmin), (maxima, argmax)].into_iter().all(is_complete)
    {
        let message =
            "give the minima, the maxima or both, and indices for all of those or for none";
        return Err(Error::InvalidArgument(message.into()));
    }
    let index_type = indices.map_or(input.element, |indices| indices.element);
    let all = [
        ("minima", minima, input.element),
        ("argmin", argmin, index_type),
        ("maxima", maxima, input.element),
        ("argmax", argmax, index_type),
    ];
    for (name, output, element) in all {
        let Some(output) = output else { continue };
        output.check_holds(name, element)?;
        Error::check_len("an output", layout.count(), output.len)?;
    }
    indices.map_or(Ok(()), |indices| indices.check_can_index("indices", layout))?;

    let code_bytes = number.bytes.max(4);
    // Each key takes a register, however small it is.
    let rows = number.bytes.min(4) as u32;
    let sub_group = planner.target().default_sub_group;
    macro_rules! module {
        ($name:ident) => {
            modules::$name {
                sub_group_size: sub_group,
                group_size: PLAIN_GROUP,
                rows,
                key_bits: number.bits(),
                fraction_bits: number.fraction_bits(),
                nans_come_first: 0,
                is_signed: (number.class == Class::Signed).into(),
                wants_least: minima.is_some().into(),
                wants_greatest: maxima.is_some().into(),
            }
            .module(unsigned_variant(code_bytes))
        };
    }
    let entry = match layout.is_whole() {
        true => Entry::BuiltIn(module!(ExtremesWhole), "reduce_whole"),
        false => Entry::BuiltIn(module!(ExtremesSegments), "reduce_segments"),
    };

    let mut plan = Plan::default();
    let input = plan.read(input);
    let ranges =
        all.map(|(_, output, _)| Argument::from(output.map(|it| plan.write(it).in_units_of(1))));
    let index_bytes = Argument::Word(indices.map_or(0, |it| it.element.bytes() as u32));
    let reduction = Reduction {
        entry,
        sub_group,
        tile: (PLAIN_GROUP * rows) as usize * 16 / number.bytes,
        // Two codes and two indices.
        result_bytes: 2 * (code_bytes + size_of::<u32>()),
        input,
        target: ranges.into_iter().chain([index_bytes]).collect(),
    };
    // SAFETY: the lengths have been checked.
    unsafe { reduction.add_to(planner, &mut plan, layout) };
    Ok(plan)
}
