//! claude-memory-plugin: a Markdown file for each memory, and their links in `graph.json`.

use std::path::{Path, PathBuf};

use rutter_core::{Content, Link, State};
use rutter_store::{Project, real_path};
use serde::Deserialize;

use crate::markdown::{self, Document};
use crate::{Audience, Entry, Error, Item, Places, Source};

const FOLDERS: [&str; 3] = ["permanent", "archive", "temporary"];
const MAX_GRAPH_BYTES: u64 = 64 << 20;

#[derive(Default, Deserialize)]
struct Graph {
    #[serde(default)]
    edges: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    source: String,
    target: String,
    label: Option<String>,
    relation: Option<String>,
}

/// Finds the plugin's stores. `path` may be a store or a project that has one. Without a path, these
/// are the stores of the current project and the user's global store.
pub(crate) fn stores(places: &Places<'_>, path: Option<&Path>) -> Vec<(PathBuf, Audience)> {
    let is_store = |dir: &Path| FOLDERS.iter().any(|folder| dir.join(folder).is_dir());
    let global = places.claude_dir.join("memory");
    let candidates = match path {
        Some(path) => vec![path.join(".claude/memory"), path.join("memory"), path.to_owned()],
        None => vec![places.project.root().join(".claude/memory")],
    };
    let found = candidates.iter().find(|dir| is_store(dir) || is_store(&dir.join("local")));
    let dir = found.unwrap_or(&candidates[0]);
    let is_global = match (real_path(dir), real_path(&global)) {
        (Ok(dir), Ok(global)) => dir == global,
        _ => false,
    };

    let mut stores = Vec::new();
    if !is_global {
        stores.push((dir.clone(), Audience::Project));
        stores.push((dir.join("local"), Audience::Private));
    }
    if is_global || path.is_none() {
        stores.push((global, Audience::User));
    }
    stores.retain(|(dir, _)| is_store(dir));
    stores
}

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    let stores = stores(places, path);
    if stores.is_empty() {
        return Err(Source::MemoryPlugin.absent(path.unwrap_or(places.project.root())));
    }
    let mut items = Vec::new();
    for (store, audience) in stores {
        items.extend(read_store(places.project, &store, audience)?);
    }
    Ok(items)
}

fn read_store(project: &Project, store: &Path, audience: Audience) -> Result<Vec<Item>, Error> {
    let mut items = Vec::new();
    let base = package_folder(project, store).unwrap_or_default();
    let graph_path = store.join("graph.json");
    let graph = graph(&graph_path).unwrap_or_else(|problem| {
        items.push(Item { place: project.relative(&graph_path), entry: Err(problem) });
        Graph::default()
    });
    for name in FOLDERS {
        let folder = store.join(name);
        if !folder.is_dir() {
            continue;
        }
        if folder.is_symlink() {
            let place = format!("{}/{name}", project.relative(store));
            items.push(Item { place, entry: Err("it is a symbolic link".into()) });
            continue;
        }
        for file in markdown::files_in(&folder).map_err(|error| Error::Io(folder, error))? {
            let entry = match name {
                "temporary" => Err("it is temporary".to_owned()),
                "archive" => entry(&file, &graph, &base, audience, State::Retired),
                _ => entry(&file, &graph, &base, audience, State::Active),
            };
            items.push(Item { place: project.relative(&file), entry });
        }
    }
    Ok(items)
}

/// The folder inside the project that `store` belongs to. A package in a repository can have its own
/// store, and the paths in that store are relative to the package.
fn package_folder(project: &Project, store: &Path) -> Option<String> {
    let claude_dir = store.ancestors().find(|dir| dir.ends_with(".claude"))?;
    let folder = project.relative(claude_dir.parent()?);
    Path::new(&folder).is_relative().then_some(folder)
}

fn graph(path: &Path) -> Result<Graph, String> {
    if !path.exists() {
        return Ok(Graph::default());
    }
    let graph = serde_json::from_str(&markdown::read_text(path, MAX_GRAPH_BYTES)?);
    graph.map_err(|error| format!("its links cannot be read: {error}"))
}

fn entry(
    file: &Path,
    graph: &Graph,
    base: &str,
    audience: Audience,
    state: State,
) -> Result<Entry, String> {
    let Document { mut fields, body } = Document::read(file)?;
    let title = fields.text("title").ok_or("it has no title in a front matter")?;
    let name = markdown::stem(file);
    let created = fields.time("created");
    let tags = fields.list("tags");
    let names: Vec<_> = [name.clone()].into_iter().chain(fields.text("id")).collect();

    let edges = graph.edges.iter().filter(|edge| names.contains(&edge.source));
    let mut links: Vec<_> = edges
        .map(|edge| Link::named(&edge.target, edge.label.as_deref().or(edge.relation.as_deref())))
        .collect();
    for name in fields.list("links") {
        if links.iter().all(|link| link.name != name) {
            links.push(Link::named(&name, None));
        }
    }
    links.extend(fields.text("source").map(|source| Link::named(&source, Some("source"))));

    let severity = fields.lenient("severity", |word| word.as_str()?.parse().ok());
    let content = Content { title, body, tags, links, severity, state, ..Content::default() };
    // The name alone is not unique, because two stores can each have a memory of that name.
    // The creation time tells them apart, and an edit changes neither.
    let identity = created.map_or_else(|| content.title.clone(), |created| created.to_string());
    let mut entry = Entry::new(Source::MemoryPlugin, &format!("{name} {identity}"), content);
    entry.set_type(&fields.text("type").unwrap_or_default());
    entry.anchor_by_tags(base);
    // The plugin also keeps some personal memories in the project's store, marked by their scope.
    let is_private =
        fields.text("scope").is_some_and(|scope| !scope.eq_ignore_ascii_case("project"));
    entry.audience =
        if audience == Audience::Project && is_private { Audience::Private } else { audience };
    entry.names = names;
    entry.created = created;
    entry.updated = fields.time("updated");
    entry.ignored = fields.unread(&["project"]);
    entry.checked()
}
