//! The manual's relative links lead to files and headings that exist, and its contents are complete.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages_below(folder: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            pages.extend(pages_below(&path));
        } else if path.extension().is_some_and(|ending| ending == "md") {
            pages.push(path.canonicalize().unwrap());
        }
    }
    pages
}

/// The page without its fenced code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The targets of the page's links, but for those to other sites.
fn links(page: &Path) -> Vec<String> {
    let text = prose(page);
    let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    targets.filter(|target| !target.contains("://")).map(String::from).collect()
}

/// The anchors that GitHub gives the page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let mut title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        title
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// The file that a link on `page` leads to, or `None` if that or its heading is missing.
fn follow(page: &Path, link: &str) -> Option<PathBuf> {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = if path.is_empty() { page.to_owned() } else { page.parent()?.join(path) };
    let file = file.canonicalize().ok()?;
    (anchor.is_empty() || anchors(&file).iter().any(|it| it == anchor)).then_some(file)
}

#[test]
fn every_link_leads_somewhere() {
    let mut pages = pages_below(&root().join("docs"));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| root().join(name)));
    let mut broken = Vec::new();
    for page in &pages {
        let dead_ends = links(page).into_iter().filter(|link| follow(page, link).is_none());
        broken.extend(dead_ends.map(|link| format!("{}: {link}", page.display())));
    }
    assert!(broken.is_empty(), "these links are broken:\n{}", broken.join("\n"));
}

#[test]
fn the_contents_list_every_page() {
    let contents = root().join("docs/README.md").canonicalize().unwrap();
    let listed: Vec<_> = links(&contents).iter().filter_map(|it| follow(&contents, it)).collect();
    let mut unlisted = pages_below(&root().join("docs"));
    unlisted.retain(|page| *page != contents && !listed.contains(page));
    assert!(unlisted.is_empty(), "add these pages to docs/README.md: {unlisted:#?}");
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let page = root().join("README.md");
    assert!(follow(&page, "#licence").is_some());
    for link in ["#no-such-heading", "docs/no-such-page.md", "docs/README.md#licence"] {
        assert_eq!(follow(&page, link), None);
    }
}
