//! claude-memory-plugin: a Markdown file for each memory, and their links in `graph.json`.

use std::path::{Path, PathBuf};

use rutter_core::{Content, Link, State};
use serde::Deserialize;

use crate::markdown::{self, Document};
use crate::{Entry, Error, Item, Places, Reach, Source};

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

/// The stores at `path`, which may also be their project, or else the project's and the user's.
pub(crate) fn stores(places: &Places<'_>, path: Option<&Path>) -> Vec<(PathBuf, Reach)> {
    let is_store = |dir: &Path| FOLDERS.iter().any(|folder| dir.join(folder).is_dir());
    let (base, global) = (path.unwrap_or(places.project.root()), places.claude_dir.join("memory"));
    let tried = [base.join(".claude/memory"), base.join("memory"), base.to_owned()];
    let tried = &tried[..if path.is_some() { 3 } else { 1 }];
    let own =
        tried.iter().find(|dir| is_store(dir) || is_store(&dir.join("local"))).unwrap_or(&tried[0]);
    let mut stores = vec![(own.clone(), Reach::Project), (own.join("local"), Reach::Private)];
    if own.canonicalize().is_ok_and(|own| global.canonicalize().is_ok_and(|global| own == global)) {
        stores = vec![(global, Reach::User)];
    } else if path.is_none() {
        stores.push((global, Reach::User));
    }
    stores.retain(|(dir, _)| is_store(dir));
    stores
}

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    let (stores, mut items) = (stores(places, path), Vec::new());
    if stores.is_empty() {
        return Err(Source::MemoryPlugin.absent(path.unwrap_or(places.project.root())));
    }
    for (store, reach) in stores {
        // A package within a repository can have a store of its own.
        let owner = store.ancestors().find(|dir| dir.ends_with(".claude")).and_then(Path::parent);
        let base = owner
            .map(|owner| places.project.relative(owner))
            .filter(|base| Path::new(base).is_relative())
            .unwrap_or_default();
        let graph = graph(&store.join("graph.json")).unwrap_or_else(|problem| {
            items.push(Item {
                place: places.project.relative(&store.join("graph.json")),
                entry: Err(problem),
            });
            Graph::default()
        });
        for (name, folder) in FOLDERS
            .map(|name| (name, store.join(name)))
            .into_iter()
            .filter(|(_, folder)| folder.is_dir())
        {
            if folder.is_symlink() {
                items.push(Item {
                    place: places.project.relative(&store) + "/" + name,
                    entry: Err("it is a symbolic link".into()),
                });
                continue;
            }
            for file in markdown::files_in(&folder).map_err(|error| Error::Io(folder, error))? {
                let entry = match name {
                    "temporary" => Err("it is temporary".to_owned()),
                    "archive" => entry(&file, &graph, &base, reach, State::Retired),
                    _ => entry(&file, &graph, &base, reach, State::Active),
                };
                items.push(Item { place: places.project.relative(&file), entry });
            }
        }
    }
    Ok(items)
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
    reach: Reach,
    state: State,
) -> Result<Entry, String> {
    let Document { mut fields, body } = Document::read(file)?;
    let title = fields.text("title").ok_or("it has no title in a front matter")?;
    let (name, created, tags) = (markdown::stem(file), fields.time("created"), fields.list("tags"));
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
    // Two stores can each have a memory of one name. An edit changes neither its name nor its date.
    let identity = created.map_or_else(|| content.title.clone(), |created| created.to_string());
    let mut entry = Entry::new(Source::MemoryPlugin, &format!("{name} {identity}"), content);
    entry.set_type(&fields.text("type").unwrap_or_default());
    entry.anchor_by_tags(base);
    // The plugin keeps some memories that are one person's among the project's.
    let is_private =
        fields.text("scope").is_some_and(|scope| !scope.eq_ignore_ascii_case("project"));
    let reach = if reach == Reach::Project && is_private { Reach::Private } else { reach };
    Entry {
        names,
        reach,
        created,
        updated: fields.time("updated"),
        ignored: fields.rest(&["project"]),
        ..entry
    }
    .checked()
}
