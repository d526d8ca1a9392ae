//! What a person has typed into a form.

use rutter_core::{Authority, Content, Kind};
use serde::Deserialize;

use crate::{Result, Workspace};

/// The fields of a memory that were changed. The others stay as they are, even if someone else has
/// changed them since the form was opened.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    title: Option<String>,
    body: Option<String>,
    kind: Option<Kind>,
    tags: Option<Vec<String>>,
    /// From the project's root, or absolute.
    paths: Option<Vec<String>>,
    authority: Option<Authority>,
}

impl Draft {
    /// `old` with the changes, if that can be stored.
    pub fn applied_to(&self, old: Content, workspace: &Workspace) -> Result<Content> {
        let Self { title, body, kind, tags, paths, authority } = self.clone();
        let anchor = |path: &String| workspace.anchor(workspace.project().root(), path);
        let mut content = Content {
            title: title.unwrap_or(old.title),
            body: body.unwrap_or(old.body),
            kind: kind.unwrap_or(old.kind),
            tags: tags.unwrap_or(old.tags),
            paths: paths.map_or(old.paths, |paths| paths.iter().map(anchor).collect()),
            ..old
        };
        if content.kind != Kind::Rule {
            content.rule = None;
        } else if let Some(authority) = authority {
            content.rule.get_or_insert_default().authority = authority;
        }
        Ok(content.checked()?)
    }
}
