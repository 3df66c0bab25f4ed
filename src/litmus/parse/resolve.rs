//! From the syntax tree to a program: the locations, the threads and the condition.

use std::collections::HashSet;

use super::body::Body;
use super::diagnostic::{Lines, Parsed, Problem};
use super::placement::{self, thread_index};
use super::spelling::{did_you_mean, likely, suggestion};
use super::syntax::{self, Initial, InitialValues, Name, Test, Variable};
use super::{MAX_CELLS, MAX_THREADS};
use crate::litmus::program::{
    Condition, Location, LocationId, Observable, Operand, Program, Proposition, Quantifier, Space,
    Thread,
};

pub(super) fn program(name: String, test: &Test, source: &str, lines: &Lines) -> Parsed<Program> {
    check_thread_names(test)?;
    let locations = locations(test)?;
    let mut warnings = Vec::new();
    let mut threads = Vec::new();
    for (thread, (device, group)) in test.threads.iter().zip(placement::resolve(test)?) {
        let number = thread.name.number;
        let mut body = Body::new(&locations, volatile_names(test, thread)?, lines, &mut warnings);
        for entry in &test.initial {
            if entry.variable.thread.is_some_and(|owner| owner.number == number) {
                body.initialise(entry)?;
            }
        }
        let (registers, body) = body.finish(&thread.body)?;
        threads.push(Thread { number, device, group, registers, body });
    }

    let names = Names { test, locations: &locations, threads: &threads };
    let shown =
        test.shown.iter().map(|variable| names.observable(variable)).collect::<Parsed<Vec<_>>>();
    let mut shown = shown?;
    shown.sort();
    shown.dedup();
    let filter = test.filter.as_ref().map(|filter| names.proposition(filter)).transpose()?;
    let condition = match &test.condition {
        Some(condition) => Condition {
            quantifier: condition.quantifier,
            proposition: names.proposition(&condition.proposition)?,
            text: condition.text.split_whitespace().collect::<Vec<_>>().join(" "),
        },
        None => {
            warnings.push("the test has no condition, so every state meets it".into());
            let (quantifier, proposition) = (Quantifier::Exists, Proposition::All(Vec::new()));
            Condition { quantifier, proposition, text: "exists (true)".into() }
        }
    };
    let source = source.into();
    Ok(Program { name, source, locations, threads, condition, filter, shown, warnings })
}

fn check_thread_names(test: &Test) -> Parsed<()> {
    if let Some(extra) = test.threads.get(MAX_THREADS) {
        let message = format!("the test has more than the limit of {MAX_THREADS} threads");
        return Err(Problem::new(extra.name.at, message));
    }
    for (index, syntax::Thread { name, .. }) in test.threads.iter().enumerate() {
        if thread_index(test, *name)? != index {
            return Err(Problem::new(name.at, format!("P{} is defined twice", name.number)));
        }
    }
    let mut owners = test.initial.iter().filter_map(|entry| entry.variable.thread);
    owners.try_for_each(|owner| thread_index(test, owner).map(drop))
}

/// Every location that the initial state or a thread's parameters name.
fn locations(test: &Test) -> Parsed<Vec<Location>> {
    let mut locations = Vec::new();
    for entry in test.initial.iter().filter(|entry| entry.variable.thread.is_none()) {
        initialise(&mut locations, entry)?;
    }
    for parameter in test.threads.iter().flat_map(|thread| &thread.parameters) {
        let id = match find(&locations, parameter.name.text) {
            Some(id) => id,
            None => add(&mut locations, parameter.name, 1)?,
        };
        let declared = Type::read(&parameter.words)?;
        parameter.pointer_words.iter().try_for_each(check_pointer_word)?;
        locations[id].declared_atomic &= declared.atomic;
        set_space(&mut locations[id], declared.space, parameter.name)?;
    }
    Ok(locations)
}

/// The locations that `thread` sees as volatile, by its parameters or by the initial state.
fn volatile_names<'a>(test: &Test<'a>, thread: &syntax::Thread<'a>) -> Parsed<HashSet<&'a str>> {
    let shared = test.initial.iter().filter(|entry| entry.variable.thread.is_none());
    let declarations = (shared.map(|entry| (&entry.words, entry.variable.name)))
        .chain(thread.parameters.iter().map(|parameter| (&parameter.words, parameter.name)));
    let mut names = HashSet::new();
    for (words, name) in declarations {
        names.extend(Type::read(words)?.volatile.then_some(name.text));
    }
    Ok(names)
}

/// In `int* global x`, the word would not qualify the location, which would have no space.
fn check_pointer_word(word: &Name) -> Parsed<()> {
    match word.text.trim_matches('_') {
        "const" | "restrict" | "volatile" | "private" => Ok(()),
        "global" | "local" => {
            Err(Problem::new(word.at, format!("`{}` belongs before the `*`", word.text)))
        }
        _ => Err(Problem::new(word.at, format!("expected `,` or `)` after `{}`", word.text))),
    }
}

fn initialise(locations: &mut Vec<Location>, entry: &Initial) -> Parsed<()> {
    let Variable { name, index, .. } = entry.variable;
    let problem = |what: &str| Err(Problem::new(name.at, format!("`{}` {what}", name.text)));
    let values = match (&entry.values, index) {
        (None, _) => &[][..],
        (Some(InitialValues::List(values)), _) => values,
        (Some(InitialValues::One(value)), None) => std::slice::from_ref(value),
        (Some(InitialValues::One(_)), Some(_)) => {
            return problem("is an array, so give its values as a list, as in `y[2] = {0, 1}`");
        }
    };
    let length = index.map_or(values.len().max(1), |length| length as usize);
    if find(locations, name.text).is_some() {
        return problem("is initialised twice");
    }
    if length < values.len().max(1) {
        return problem(&format!("has {length} elements, which is too few"));
    }
    let id = add(locations, name, length)?;
    locations[id].initial[..values.len()].copy_from_slice(values);
    set_space(&mut locations[id], Type::read(&entry.words)?.space, name)
}

fn add(locations: &mut Vec<Location>, name: Name, length: usize) -> Parsed<LocationId> {
    let cells: usize = locations.iter().map(|location| location.initial.len()).sum();
    if length > MAX_CELLS - cells {
        let message = format!("the test has more than the limit of {MAX_CELLS} memory cells");
        return Err(Problem::new(name.at, message));
    }
    let (name, initial) = (name.text.into(), vec![0; length]);
    locations.push(Location { name, space: Space::Unqualified, declared_atomic: true, initial });
    Ok(locations.len() - 1)
}

fn set_space(location: &mut Location, space: Space, name: Name) -> Parsed<()> {
    if location.space == Space::Unqualified {
        location.space = space;
    } else if space != Space::Unqualified && space != location.space {
        let message = format!("`{}` is declared both global and local; choose one", name.text);
        return Err(Problem::new(name.at, message));
    }
    Ok(())
}

pub(super) fn find(locations: &[Location], name: &str) -> Option<LocationId> {
    locations.iter().position(|location| location.name == name)
}

/// What the words before a name say.
pub(super) struct Type {
    pub space: Space,
    pub atomic: bool,
    pub volatile: bool,
}

impl Type {
    pub fn read(words: &[Name]) -> Parsed<Type> {
        let mut read = Type { space: Space::Unqualified, atomic: false, volatile: false };
        for word in words {
            match word.text.trim_start_matches("__") {
                "global" | "global_fga" | "global_fgb" if read.space != Space::Local => {
                    read.space = Space::Global;
                }
                "local" if read.space != Space::Global => read.space = Space::Local,
                "global" | "global_fga" | "global_fgb" | "local" => {
                    return Err(Problem::new(word.at, "this is both global and local; choose one"));
                }
                "volatile" => read.volatile = true,
                "atomic_int" | "_Atomic" => read.atomic = true,
                "int" | "const" | "generic" | "private" => {}
                _ => {
                    let known = "`int` or `atomic_int`, with `global`, `local` or `volatile`";
                    // Another type, such as `atomic_uint`, is no slip for one of these.
                    let is_type =
                        ["uint", "long", "float"].iter().any(|it| word.text.ends_with(it));
                    let words = ["int", "atomic_int", "global", "local", "volatile"];
                    let hint = suggestion(word.text, words.into_iter().filter(|_| !is_type));
                    let message = format!("expected {known}, found `{}`{hint}", word.text);
                    return Err(Problem::new(word.at, message));
                }
            }
        }
        Ok(read)
    }
}

/// Resolves the names in the clauses after the threads.
struct Names<'a> {
    test: &'a Test<'a>,
    locations: &'a [Location],
    threads: &'a [Thread],
}

impl Names<'_> {
    fn proposition(&self, proposition: &syntax::Proposition) -> Parsed<Proposition> {
        let each = |parts: &[syntax::Proposition]| {
            parts.iter().map(|part| self.proposition(part)).collect::<Parsed<Vec<_>>>()
        };
        Ok(match proposition {
            syntax::Proposition::Compare(operator, a, b) => {
                Proposition::Compare(*operator, self.operand(a)?, self.operand(b)?)
            }
            syntax::Proposition::Not(inner) => Proposition::Not(self.proposition(inner)?.into()),
            syntax::Proposition::All(parts) | syntax::Proposition::Any(parts)
                if parts.len() == 1 =>
            {
                self.proposition(&parts[0])?
            }
            syntax::Proposition::All(parts) => Proposition::All(each(parts)?),
            syntax::Proposition::Any(parts) => Proposition::Any(each(parts)?),
        })
    }

    fn operand(&self, operand: &syntax::Operand) -> Parsed<Operand> {
        match operand {
            syntax::Operand::Number(value) => Ok(Operand::Constant(*value)),
            syntax::Operand::Variable(variable) => {
                self.observable(variable).map(Operand::Observable)
            }
        }
    }

    /// Such as `1:r0`, for the first thread that has a register of this name.
    fn register_called(&self, name: &str) -> Option<String> {
        let owner = self.threads.iter().find(|it| it.register_names().any(|own| own == name))?;
        Some(format!("{}:{name}", owner.number))
    }

    fn observable(&self, variable: &Variable) -> Parsed<Observable> {
        let Name { at, text } = variable.name;
        let location = find(self.locations, text);
        if let Some(owner) = variable.thread {
            let thread = thread_index(self.test, owner)?;
            let mut names = self.threads[thread].registers.iter().map(|r| r.name.as_deref());
            if let Some(register) = names.position(|name| name == Some(text)) {
                return Ok(Observable::Register { thread, register });
            }
            // Otherwise `0:x` is P0's parameter, and stands for the location.
            if location.is_none() {
                let hint = match self.register_called(text) {
                    Some(elsewhere) => did_you_mean(&elsewhere),
                    None => suggestion(text, self.threads[thread].register_names()),
                };
                let message = format!("P{} has no register `{text}`{hint}", owner.number);
                return Err(Problem::new(at, message));
            }
        }
        let location = location.ok_or_else(|| {
            let names = self.locations.iter().map(|location| location.name.as_str());
            let hint = match self.register_called(text).as_deref().or(likely(text, names)) {
                Some(meant) => did_you_mean(meant),
                None => format!("; a register needs its thread, as in `0:{text}`"),
            };
            Problem::new(at, format!("there is no location `{text}`{hint}"))
        })?;
        let index = variable.index.unwrap_or(0) as usize;
        check_index(&self.locations[location], index as i64, at)?;
        Ok(Observable::Memory { location, index })
    }
}

pub(super) fn check_index(location: &Location, index: i64, at: usize) -> Parsed<()> {
    let (name, last) = (&location.name, location.initial.len() as i64 - 1);
    if (0..=last).contains(&index) {
        return Ok(());
    }
    let hint = "an array gets its length in the initial state, as in `int y[2];`";
    Err(Problem::new(
        at,
        format!("`{name}` ends at index {last}, so it has no index {index}; {hint}"),
    ))
}
