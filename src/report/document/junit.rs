//! Results as JUnit XML: a suite for each run, and a case for each result.

use std::io;

use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Document, family, printable};
use crate::report::{Report, Status, TestResult};

type Writer = quick_xml::Writer<Vec<u8>>;

/// What JUnit calls a case that did not pass.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Failure,
    Error,
    Skipped,
}

struct Case<'a> {
    name: &'a str,
    seconds: f64,
    mark: Option<Mark>,
    /// The status, or how the run ended.
    kind: String,
    message: String,
    output: String,
}

impl Document {
    /// It has a failure or an error exactly when the exit code is not 0. So a run that ended early,
    /// ran nothing or lacks a shard has a further case, and so has each refused file. If `strict`,
    /// an unproven or skipped test is a failure, and so is a CPU that stood in for a GPU.
    pub fn to_junit(&self, strict: bool) -> io::Result<String> {
        let suites: Vec<_> = self.runs.iter().map(|run| (run, cases(run, strict))).collect();
        let totals = totals(suites.iter().flat_map(|(_, cases)| cases));
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        writer
            .create_element("testsuites")
            .with_attribute(("name", "xesync"))
            .with_attributes(totals.iter().map(|(name, value)| (*name, value.as_str())))
            .write_inner_content(|writer| {
                suites.iter().zip(self.run_names()).try_for_each(|((run, cases), name)| {
                    write_suite(writer, run, &name, cases, suites.len() > 1)
                })
            })?;
        Ok(printable(&String::from_utf8_lossy(&writer.into_inner())) + "\n")
    }
}

impl<'a> Case<'a> {
    /// A case that stands for something wrong with a run, and not for a test.
    fn of_run(name: &'a str, mark: Mark, kind: &str, message: String) -> Case<'a> {
        let (mark, kind) = (Some(mark), kind.to_owned());
        Case { name, seconds: 0.0, mark, kind, message, output: String::new() }
    }
}

fn cases(run: &Report, strict: bool) -> Vec<Case<'_>> {
    let mut cases: Vec<Case<'_>> = run.results.iter().map(|result| case(result, strict)).collect();
    for refusal in &run.errors {
        cases.push(Case::of_run(&refusal.file, Mark::Error, "refused", refusal.error.clone()));
    }
    if let Some(message) = run.shortfall() {
        let kind = match (&run.error, run.interrupted) {
            (Some(_), _) => "device",
            (None, true) => "interrupted",
            (None, false) => "empty",
        };
        cases.push(Case::of_run("run/complete", Mark::Error, kind, message));
    }
    if !run.incomplete.is_empty() {
        let message = run.incomplete.join("\n");
        cases.push(Case::of_run("run/shards", Mark::Error, "incomplete", message));
    }
    if strict && run.cpu_stood_in {
        let message = "It ran on the CPU because there is no GPU, and no device was named.";
        cases.push(Case::of_run("run/device", Mark::Failure, "cpu_stood_in", message.to_owned()));
    }
    cases
}

fn case(result: &TestResult, strict: bool) -> Case<'_> {
    let mut message = result.reason.clone().unwrap_or_default();
    if result.status == Status::Unproven {
        message.insert_str(0, "unproven: ");
    }
    message.extend(result.repeat.iter().map(|command| format!("\nTo repeat it: {command}")));
    let summary = result.summary.iter().map(|summary| format!("{summary}\n"));
    Case {
        name: &result.name,
        seconds: result.seconds,
        mark: match result.status {
            Status::Pass => None,
            Status::Fail => Some(Mark::Failure),
            Status::Unproven | Status::Skipped if strict => Some(Mark::Failure),
            Status::Unproven | Status::Skipped | Status::Finding => Some(Mark::Skipped),
        },
        kind: result.status.to_string(),
        message,
        output: summary.chain(result.litmus.iter().map(|counts| counts.to_text())).collect(),
    }
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case<'a>> + Clone) -> [(&'static str, String); 5] {
    let count =
        |mark: Mark| cases.clone().filter(|case| case.mark == Some(mark)).count().to_string();
    [
        ("tests", cases.clone().count().to_string()),
        ("failures", count(Mark::Failure)),
        ("errors", count(Mark::Error)),
        ("skipped", count(Mark::Skipped)),
        ("time", format!("{:.3}", cases.clone().fold(0.0, |sum, case| sum + case.seconds))),
    ]
}

fn write_suite(
    writer: &mut Writer,
    run: &Report,
    name: &str,
    cases: &[Case<'_>],
    is_one_of_many: bool,
) -> io::Result<()> {
    let device = &run.device;
    let mut properties = vec![
        ("device", device.name.clone()),
        ("selector", run.selector()),
        ("driver_version", device.driver_version.clone()),
        ("kernel_format", device.kernel_format.to_string()),
        ("seed", run.seed.to_string()),
    ];
    properties.extend(device.pci_id.clone().map(|id| ("pci_id", id)));
    properties.extend(run.cpu_stood_in.then(|| ("cpu_stood_in", "true".to_owned())));
    properties.extend(run.origin.facts());
    properties.extend(run.shard_list().map(|list| ("shards", list)));
    if let Some(score) = run.mutation_score() {
        properties.push(("mutants", score.to_string()));
        properties.extend(score.mc_mutants.map(|subset| ("mc_mutants", subset.to_string())));
    }
    let class = if is_one_of_many { name.replace('.', "_") } else { "xesync".to_owned() };
    writer
        .create_element("testsuite")
        .with_attribute(("name", name))
        .with_attributes(totals(cases.iter()).iter().map(|(name, value)| (*name, value.as_str())))
        .write_inner_content(|writer| {
            writer.create_element("properties").write_inner_content(|writer| {
                properties.iter().try_for_each(|(name, value)| {
                    let property = writer.create_element("property");
                    property
                        .with_attributes([("name", *name), ("value", value)])
                        .write_empty()
                        .map(drop)
                })
            })?;
            cases.iter().try_for_each(|case| write_case(writer, &class, case))
        })
        .map(drop)
}

fn write_case(writer: &mut Writer, class: &str, case: &Case<'_>) -> io::Result<()> {
    let (class, time) = (format!("{class}.{}", family(case.name)), format!("{:.3}", case.seconds));
    writer
        .create_element("testcase")
        .with_attributes([("name", case.name), ("classname", &class), ("time", &time)])
        .write_inner_content(|writer| {
            if let Some(mark) = case.mark {
                let kind = ("type", case.kind.as_str());
                let element = match mark {
                    Mark::Failure => writer.create_element("failure").with_attribute(kind),
                    Mark::Error => writer.create_element("error").with_attribute(kind),
                    Mark::Skipped => writer.create_element("skipped"),
                };
                element
                    .with_attribute(("message", case.message.lines().next().unwrap_or_default()))
                    .write_text_content(BytesText::new(&case.message))?;
            }
            if !case.output.is_empty() {
                writer
                    .create_element("system-out")
                    .write_text_content(BytesText::new(&case.output))?;
            }
            Ok(())
        })
        .map(drop)
}
