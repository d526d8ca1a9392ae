//! Instruction files such as `CLAUDE.md`, each of whose instructions becomes a rule.

mod find;
mod loaded;
mod read;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rutter_core::instructions::{Instruction, Wording};
use rutter_core::redact::Redactor;
use rutter_core::rules::{self, Rule};
use rutter_core::{Content, Kind};
use rutter_store::real_path;

pub(crate) use self::find::in_folder;
pub use self::loaded::Loaded;
use crate::{Audience, Entry, Error, Item, Places, Source};

/// Reads the file at `path`, or else all instruction files in the folder `path` or in the project.
pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    let project = places.project;
    let given = path.unwrap_or(project.root());
    let real = real_path(given).map_err(|_| Source::Instructions.absent(given))?;
    let files = if real.is_dir() { find::below(&real, project) } else { vec![real.clone()] };
    if files.is_empty() {
        return Err(Source::Instructions.absent(given));
    }
    // A link or an import that came with a clone could point at any private file.
    let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
    let root = if real.starts_with(project.root()) { project.root() } else { folder };
    let is_allowed = |file: &Path| file.starts_with(root);

    let mut collector = Collector::default();
    let mut seen = HashSet::new();
    for path in files {
        let base = find::base_of(&path);
        let base = base.strip_prefix(root).map(|_| project.relative(base)).unwrap_or_default();
        let base = if Path::new(&base).is_absolute() { "" } else { &base };
        let audience = if find::is_private(&path) { Audience::Private } else { Audience::Project };
        let mut scopes = None;
        for (real_path, file) in
            read::with_imports(&path, usize::MAX, None, &is_allowed, &is_allowed)
        {
            let place = project.relative(&real_path);
            let file = match file {
                Ok(file) => file,
                Err(reason) => {
                    let place = real_path.strip_prefix(root).unwrap_or(&real_path).display();
                    collector.skipped.push(Item { place: place.to_string(), entry: Err(reason) });
                    continue;
                }
            };
            // An imported file applies wherever the file that imports it does.
            let scopes: &Vec<_> = scopes.get_or_insert_with(|| scopes_of(base, &file.globs));
            if !seen.insert((real_path, scopes.clone())) {
                continue;
            }
            for instruction in file.instructions() {
                let place = place.clone();
                collector.add(Found { instruction, place, scopes: scopes.clone(), audience });
            }
        }
    }
    Ok(collector.into_items())
}

/// The scopes of a file that has `globs` and applies in the folder `base`.
fn scopes_of(base: &str, globs: &[String]) -> Vec<String> {
    let from_root = |glob: &String| match base {
        "" => glob.clone(),
        _ if glob.trim_end_matches('/').contains('/') => format!("{base}/{glob}"),
        _ => format!("{base}/**/{glob}"),
    };
    let whole_folder = (globs.is_empty() && !base.is_empty()).then(|| format!("{base}/"));
    globs
        .iter()
        .map(from_root)
        .chain(whole_folder)
        .map(|path| rules::scope_for_path(&path))
        .collect()
}

/// An instruction, and where it applies.
struct Found {
    instruction: Instruction,
    place: String,
    /// With none, it applies everywhere.
    scopes: Vec<String>,
    audience: Audience,
}

impl Found {
    /// Whether `other`, which has the same words, is the same rule. In one file, or for other paths,
    /// the same words under another heading are about something else.
    fn is_same_rule(&self, other: &Self) -> bool {
        let covers = self.scopes.is_empty() || self.scopes == other.scopes;
        self.instruction.context == other.instruction.context || covers && self.place != other.place
    }

    fn absorb(&mut self, other: Self) {
        if self.scopes.is_empty() || other.scopes.is_empty() {
            self.scopes.clear();
        } else {
            self.scopes.extend(other.scopes);
        }
        if other.audience == Audience::Project {
            self.audience = Audience::Project;
        }
    }
}

/// Gathers instructions so that each counts once.
#[derive(Default)]
struct Collector {
    /// Each rule with its identity, in the order of the files.
    rules: Vec<(String, Found)>,
    /// The positions in `rules` of those that have the same words.
    positions: HashMap<String, Vec<usize>>,
    skipped: Vec<Item>,
}

impl Collector {
    /// A rule's identity is its words, so that it is recognised after it has moved to another
    /// heading or file.
    fn add(&mut self, found: Found) {
        let words = Wording::of(&Redactor::default().text(&found.instruction.text())).to_line();
        let words = if found.instruction.is_negated() { format!("not\n{words}") } else { words };
        let positions = self.positions.entry(words.clone()).or_default();
        if let Some(&same) = positions.iter().find(|&&at| self.rules[at].1.is_same_rule(&found)) {
            self.rules[same].1.absorb(found);
            return;
        }
        let identity = format!("{words}\n{}", positions.len());
        positions.push(self.rules.len());
        self.rules.push((identity, found));
    }

    fn into_items(self) -> Vec<Item> {
        let item = |(identity, found): (String, Found)| {
            let Found { instruction, place, scopes, audience } = found;
            let rule = Some(Rule { scopes, ..Rule::default() });
            let content = Content { kind: Kind::Rule, rule, ..instruction.content() };
            let entry = Entry { audience, ..Entry::new(Source::Instructions, &identity, content) };
            Item { place, entry: entry.checked() }
        };
        self.rules.into_iter().map(item).chain(self.skipped).collect()
    }
}
