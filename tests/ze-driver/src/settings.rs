//! The `ZE_TEST_DRIVER_*` variables, read once.

use std::num::NonZeroU32;
use std::sync::LazyLock;

use level_zero_sys::{ZE_API_VERSION_1_0, ZE_API_VERSION_CURRENT, ze_api_version_t};

use crate::card::{CARDS, Card};
use crate::fault::Fault;

pub struct Settings {
    pub cards: Vec<&'static Card>,
    pub api: ze_api_version_t,
    /// The cores that are not fused off, if the cards are to promise as Intel's driver does.
    pub cores: Option<NonZeroU32>,
    pub fault: Option<Fault>,
    /// Whether making memory resident succeeds without taking any.
    pub residency_is_untried: bool,
    /// Whether to leave out the rules that SYCL's own adapters break.
    pub allows_sycl: bool,
    pub ignore_leaks: bool,
    /// One message for each variable that could not be read. Initialisation fails if there is any.
    pub problems: Vec<String>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let mut problems = Vec::new();
    let cards = read("CARD", parse_cards, &mut problems);
    let api = read("API", parse_api, &mut problems);
    let cores = read("CORES", |count| count.parse().ok(), &mut problems);
    let fault = read("FAULT", Fault::parse, &mut problems);
    let residency = read("RESIDENCY", |v| (v == "untried").then_some(()), &mut problems);
    let rules = read("RULES", |v| (v == "sycl").then_some(()), &mut problems);
    let leaks = read("LEAKS", |v| (v == "ignore").then_some(()), &mut problems);
    Settings {
        cards: cards.unwrap_or(vec![&CARDS[1]]),
        api: api.unwrap_or(ZE_API_VERSION_CURRENT),
        cores,
        fault,
        residency_is_untried: residency.is_some(),
        allows_sycl: rules.is_some(),
        ignore_leaks: leaks.is_some(),
        problems,
    }
});

fn read<T>(name: &str, parse: fn(&str) -> Option<T>, problems: &mut Vec<String>) -> Option<T> {
    let name = format!("ZE_TEST_DRIVER_{name}");
    let value = std::env::var_os(&name).filter(|value| !value.is_empty())?;
    let parsed = value.to_str().and_then(parse);
    if parsed.is_none() {
        problems.push(format!("{name} cannot be {value:?}; see docs/contributing/test-driver.md"));
    }
    parsed
}

fn parse_cards(list: &str) -> Option<Vec<&'static Card>> {
    list.split(',').map(|key| CARDS.iter().find(|card| card.key == key)).collect()
}

fn parse_api(version: &str) -> Option<ze_api_version_t> {
    let minor: u16 = version.strip_prefix("1.")?.parse().ok()?;
    Some(ZE_API_VERSION_1_0 + u32::from(minor)).filter(|&api| api <= ZE_API_VERSION_CURRENT)
}
