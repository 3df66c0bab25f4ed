//! The one pass that reduces runs of equal keys, or counts their keys.

use crate::plan::scalar::Sealed;
use crate::plan::{
    Argument, Arithmetic, Array, Entry, Operation, Plan, Planner, Shape, Step, arguments,
    arithmetic_module,
};
use crate::primitives::select::shapes;
use crate::{Architecture, Error, Result};

/// What is written of the runs.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    /// The first key of each.
    pub keys: Array<'a>,
    /// The total of each one's values, or without those, its length.
    pub totals: Array<'a>,
    /// Their number.
    pub count: Array<'a>,
}

/// For so many `keys`, and what is done with their values if they have any.
pub(super) fn shape(planner: &Planner<'_>, keys: Array<'_>, values: Option<Arithmetic>) -> Shape {
    let bytes = keys.len * keys.element.bytes();
    // With values, or with wider keys, fewer rows fit into the registers and into the cache.
    let is_light = values.is_none() && keys.element.bytes() < 8;
    let on_nvidia = if is_light { Shape::nvidia(256, 16, 8) } else { Shape::nvidia(256, 12, 4) };
    let usual = shapes::default(planner, bytes, on_nvidia);
    let compares_floats = values.is_some_and(|it| {
        it.accumulator.fraction_bits() > 0
            && matches!(it.operation, Operation::Minimum | Operation::Maximum)
    });
    let items = match planner.device.architecture {
        // Driver 26.27 spills with four rows.
        Architecture::Alchemist | Architecture::MeteorLake => 3,
        // With eight rows, both drivers would keep them in memory.
        Architecture::Pvc if compares_floats => 4,
        _ => usual.items,
    };
    planner.shape(None, Shape { items, ..usual })
}

/// Combines the `values` of each run of equal `keys` with their operator, or else counts the keys.
pub fn reduce_runs<'a>(
    planner: &Planner<'_>,
    keys: Array<'a>,
    values: Option<(Array<'a>, Operation)>,
    runs: Runs<'a>,
) -> Result<Plan<'a>> {
    let key = keys.number("keys")?;
    Error::check_limit("the number of keys to reduce by", keys.len as u64, u32::MAX.into())?;
    runs.keys.check_holds("unique_keys", keys.element)?;
    runs.keys.check_room("the array of unique keys", keys.len)?;
    runs.count.check_is_count()?;
    let arithmetic = match values {
        Some((values, operation)) => {
            Error::check_len("the array of values", keys.len, values.len)?;
            runs.totals.check_room("the array of totals", keys.len)?;
            Arithmetic::new(planner.device, operation, values, ("totals", runs.totals))?
                .in_whole_words()
        }
        None => {
            runs.totals.check_room("the array of lengths", keys.len)?;
            let is_wide = runs.totals.counting_bytes("lengths", keys.len)? == 8;
            Arithmetic::sum_of(if is_wide { u64::NUMBER } else { u32::NUMBER })
        }
    };

    let shape = shape(planner, keys, values.map(|_| arithmetic));
    let module = arithmetic_module!(
        arithmetic,
        ReduceByKey {
            sub_group_size: shape.sub_group,
            group_size: shape.group,
            rows: shape.items,
            tickets: shape.tickets.into(),
            prefetch_distance: shape.prefetch_distance,
            key_bytes: key.bytes as u32,
            key_fraction_bits: key.fraction_bits(),
            has_values: values.is_some().into(),
        }
    );
    let bytes = arithmetic.accumulator.bytes;
    let staged = shapes::staged(shape) * 16 / bytes;
    // With no keys, one tile still has the count to write.
    let tiles = keys.len.div_ceil(shape.tile() * 16 / bytes).max(1);

    let mut plan = Plan::default();
    let length = plan.length(planner, keys.len);
    let arguments = arguments![
        plan.read(keys).in_units_of(1),
        values.map(|(values, _)| plan.read(values).in_units_of(1)),
        plan.write(runs.keys).in_units_of(1),
        plan.write(runs.totals).in_units_of(1),
        plan.write(runs.count),
        plan.board(tiles, shapes::STATUS_WORDS),
        Argument::Epoch,
        planner.schedule.patience,
        length.count(),
        length.word(),
        Argument::Local(staged * bytes),
        Argument::Local(staged * size_of::<u16>()),
    ];
    let step = Step::new(Entry::BuiltIn(module, "reduce_runs"), tiles, shape.group, arguments);
    // SAFETY: each array has that many elements, and the board has a status for every tile.
    unsafe { plan.push(step.tiled(planner.schedule)) };
    Ok(plan)
}
