//! The table, JUnit and HTML. `ci/test/browser` looks at the page in a browser.

use roxmltree::{Document, Node};

use crate::{Folder, ODD_NAME};

fn totals(node: Node<'_, '_>) -> [usize; 4] {
    ["tests", "failures", "errors", "skipped"]
        .map(|it| node.attribute(it).unwrap().parse().unwrap())
}

/// The first element within the case called `name`.
fn mark<'a>(xml: &'a Document<'_>, name: &str) -> Node<'a, 'a> {
    let case = xml.descendants().find(|node| node.attribute("name") == Some(name));
    case.unwrap().first_element_child().unwrap()
}

#[test]
fn the_table_has_histograms_and_the_mutation_score() {
    Folder::new().run("report v1.json --histograms").expect(1, "failed: litmus/").shows(&[
        "Test litmus/mp Histogram (3 states) 600000 :> 1:r0=0; 1:r1=0; sequentially consistent",
        "3 *> 1:r0=1; 1:r1=0; forbidden Observation Sometimes 3 999997",
        "Control no-fence: 70 of 500000, repeats with chance 100.0%",
        "Mutants: 3 of 4 killed (75.0%) MC Mutants subset: 2 of 3 killed (66.7%)",
        "survived: litmus/mp-local no-fence (MC Mutants)",
        "10 pass, 1 unproven, 1 fail, 1 skipped",
    ]);
}

#[test]
fn junit_gives_each_status_its_element() {
    let folder = Folder::new();
    let run = folder.run("report v1.json --format junit");
    let xml = Document::parse(&run.stdout).unwrap();
    assert_eq!(totals(xml.root_element()), [13, 1, 0, 2]);
    assert!(mark(&xml, "litmus/mp").has_tag_name("system-out"));
    assert!(mark(&xml, "litmus/mp-local").has_tag_name("skipped"));
    let failure = mark(&xml, ODD_NAME);
    assert!(failure.has_tag_name("failure"));
    assert!(failure.text().unwrap().contains("\n<img src=x> \u{2407}\nTo repeat it: xesync"));

    let run = folder.run("report v1.json --format junit --strict");
    let xml = Document::parse(&run.stdout).unwrap();
    assert_eq!(totals(xml.root_element()), [13, 3, 0, 0]);
    assert_eq!(mark(&xml, "litmus/mp-local").attribute("type"), Some("unproven"));
}

#[test]
fn a_run_that_ended_early_is_a_junit_error() {
    let folder = Folder::new();
    folder.write_changed("lost.json", |json| json["error"] = "sort: the device was lost".into());
    let run = folder.run("report lost.json --format junit").expect(3, "the device was lost");
    let xml = Document::parse(&run.stdout).unwrap();
    assert_eq!(totals(xml.root_element()), [14, 1, 1, 2]);
    assert!(mark(&xml, "run/complete").attribute("message").unwrap().contains("was lost"));
}

#[test]
fn text_stays_text_in_every_format() {
    let folder = Folder::new();
    let nasty: String = ('\0'..='\u{a0}').chain(['\u{fffe}', '\u{ffff}']).collect();
    folder.write_changed("nasty.json", |json| {
        json["device"]["name"] = nasty.as_str().into();
        for field in ["name", "summary", "reason", "source", "repeat"] {
            json["results"][2][field] = nasty.as_str().into();
        }
    });
    for format in ["table", "junit", "html"] {
        let run = folder.run(&format!("report nasty.json --format {format}")).expect(1, "failed");
        let is_plain = |c: char| !c.is_control() || c == '\n' || c == '\t';
        assert!(run.stdout.chars().chain(run.stderr.chars()).all(is_plain), "{format}");
    }
    Document::parse(&folder.run("report nasty.json --format junit").stdout).unwrap();
    let page = folder.run("report v1.json --format html").stdout;
    assert!(["<script", "<img", "<b>\"odd"].iter().all(|markup| !page.contains(markup)));
    assert!(page.contains("&lt;script&gt;") && page.contains("{{ 6*7 }}"));
}

#[test]
fn junit_takes_any_time_and_keeps_words_apart() {
    let folder = Folder::new();
    folder.write_changed("odd.json", |json| {
        for (index, seconds) in [-1.0, 1e300, 1e19, 1e19].into_iter().enumerate() {
            json["results"][index]["seconds"] = seconds.into();
        }
        json["results"][0]["summary"] = "one\ttwo \u{1b}[31mthree".into();
    });
    let run = folder.run("report odd.json --format junit").expect(1, "failed");
    let xml = Document::parse(&run.stdout).unwrap();
    assert!(mark(&xml, "litmus/mp").text().unwrap().starts_with("one two \u{241b}[31mthree"));
}

#[test]
fn the_plot_leaves_out_what_a_logarithmic_scale_cannot_show() {
    let folder = Folder::new();
    folder.write_changed("odd.json", |json| {
        json["results"][4]["timing"]["items_per_second"] = 0.into();
        json["results"][5]["timing"]["items_per_second"] = 1e300.into();
        json["results"][7]["name"] = "scan/u64/2^999".into();
    });
    let points = |file: &str| {
        let page = folder.run(&format!("report {file} --format html")).expect(1, "failed").stdout;
        page.matches("<circle").count()
    };
    assert_eq!((points("v1.json"), points("odd.json")), (9, 6));
}

#[test]
fn check_and_bench_give_junit_and_html() {
    let folder = Folder::new();
    let run = folder.run("check scan/fallback --format junit").expect(0, "");
    assert_eq!(totals(Document::parse(&run.stdout).unwrap().root_element()), [1, 0, 0, 0]);
    let run = folder.run("bench scan/u32/2^12 --format html").expect(0, "");
    run.shows(&["Throughput by size", "<circle"]);
}

#[test]
fn other_commands_refuse_those_formats_before_any_work() {
    for command in ["devices", "litmus model missing.litmus", "compare missing.json v1.json"] {
        for format in ["junit", "html"] {
            let run = Folder::new().run(&format!("{command} --format {format}"));
            let run = run.expect(2, "takes --format table or json");
            assert!(run.stdout.is_empty() && !run.stderr.contains("missing"));
        }
    }
}
