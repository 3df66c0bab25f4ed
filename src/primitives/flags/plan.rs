//! The one launch that writes head flags, tail flags or both.

use super::Compare;
use crate::plan::{Argument, Array, Class, Entry, PLAIN_GROUP, Plan, Planner, Step, arguments};
use crate::runtime::modules;
use crate::{Architecture, Error, Result};

pub(crate) const TILE: usize = 16 * PLAIN_GROUP as usize;

/// Marks where the runs of `input` begin in `heads`, and where they end in `tails`.
pub fn flags<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    compare: Compare,
    heads: Option<Array<'a>>,
    tails: Option<Array<'a>>,
) -> Result<Plan<'a>> {
    let number = input.number("input")?;
    number.check_arithmetic(planner.device)?;
    if heads.is_none() && tails.is_none() {
        return Err(Error::InvalidArgument("give `heads`, `tails` or both".into()));
    }
    for (name, flags) in [("heads", heads), ("tails", tails)] {
        let Some(flags) = flags else { continue };
        flags.check_integers(name, 8)?;
        Error::check_len("the array of flags", input.len, flags.len)?;
    }

    let is_ordering = !matches!(compare, Compare::NotEqual | Compare::Equal);
    let constants = modules::Flags {
        sub_group_size: match planner.device.architecture {
            // Sixteen lanes of sixteen such elements would spill.
            Architecture::Alchemist | Architecture::MeteorLake if number.bytes == 8 => 8,
            _ => planner.target().default_sub_group,
        },
        group_size: PLAIN_GROUP,
        comparison: compare as u32,
        is_signed: (is_ordering && number.class == Class::Signed).into(),
        half_fraction: number.half_fraction_bits(),
        wants_heads: heads.is_some().into(),
        wants_tails: tails.is_some().into(),
    };
    let entry = Entry::BuiltIn(constants.module(number.variant()), "flags");

    let mut plan = Plan::default();
    let length = plan.length(planner, input.len);
    let elements = plan.read(input);
    let [heads, tails] = [heads, tails].map(|flags| flags.map(|it| plan.write(it)));
    let edges = Argument::Local(2 * PLAIN_GROUP as usize * number.bytes);
    let arguments = arguments![elements, heads, tails, length.count(), length.word(), edges];
    let step = Step::new(entry, input.len.div_ceil(TILE), PLAIN_GROUP, arguments);
    // SAFETY: each range has that many elements.
    unsafe { plan.push(step.tiled(planner.schedule)) };
    Ok(plan)
}
