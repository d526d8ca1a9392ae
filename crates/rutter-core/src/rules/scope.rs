//! Whether a rule applies here.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::settings::Settings;
use crate::text::listed;
use crate::{Content, HostId, Roster};

/// Each language, its aliases, and the extensions and file names that show that a project uses it.
const LANGUAGES: &[(&str, &str, &str)] = &[
    ("c", "", "c"),
    ("cpp", "c++ cxx", "cc cpp cxx hpp"),
    ("csharp", ".net c# cs dotnet", "cs csproj sln"),
    ("dart", "flutter", "dart pubspec.yaml"),
    ("docker", "", "Dockerfile compose.yaml docker-compose.yml"),
    ("elixir", "", "ex exs"),
    ("go", "golang", "go go.mod"),
    ("haskell", "", "cabal hs"),
    ("java", "", "build.gradle java pom.xml"),
    ("javascript", "js node node.js nodejs", "cjs js jsx mjs package.json"),
    ("kotlin", "", "kt kts"),
    ("lua", "", "lua"),
    ("php", "", "composer.json php"),
    ("python", "py", "Pipfile py pyproject.toml requirements.txt"),
    ("ruby", "rb", "Gemfile rb"),
    ("rust", "rs", "Cargo.toml rs"),
    ("scala", "", "sbt scala"),
    ("shell", "bash sh", "bash sh zsh"),
    ("sql", "", "sql"),
    ("swift", "", "swift"),
    ("terraform", "", "tf"),
    ("typescript", "ts", "ts tsconfig.json tsx"),
    ("zig", "", "zig"),
];

/// Shorter entries in [`LANGUAGES`] are extensions, so a file that is called `go` does not count.
const MIN_FILE_NAME_LEN: usize = 6;

/// The language that a file of this name shows a project to use.
pub fn language_of(file_name: &str) -> Option<&'static str> {
    let extension = file_name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let shows = |signs| {
        listed(signs, extension) || file_name.len() >= MIN_FILE_NAME_LEN && listed(signs, file_name)
    };
    LANGUAGES.iter().find(|(.., signs)| shows(signs)).map(|(language, ..)| *language)
}

/// One scope, by what it is matched against.
#[derive(Debug, PartialEq, Eq)]
enum Scope {
    Everywhere,
    Host(HostId),
    Subagent(String),
    Path,
    /// A language, or any word that a caller asks for.
    Topic(String),
}

impl Scope {
    fn of(scope: &str, roster: Roster) -> Self {
        let lower = scope.to_lowercase();
        let (label, name) = lower.split_once(':').unwrap_or(("", &lower));
        match (label, roster.identify(name)) {
            _ if as_path(scope).is_some() => Self::Path,
            ("", _) if matches!(name, "*" | "all" | "global") => Self::Everywhere,
            ("host", Ok(host)) => Self::Host(host),
            ("" | "agent", Ok(host)) if roster.profile(host).is_some() => Self::Host(host),
            ("agent", _) => Self::Subagent(name.to_owned()),
            ("lang" | "language", _) => Self::Topic(canonical(name)),
            _ => Self::Topic(canonical(&lower)),
        }
    }
}

/// The path that `scope` names, if it starts with `path:` or looks like a path. An alias such as
/// `node.js` is not one.
pub(crate) fn as_path(scope: &str) -> Option<&str> {
    let looks_like_one = scope != "*"
        && scope.contains(['/', '*', '.'])
        && !scope.contains(':')
        && canonical(&scope.to_lowercase()) == scope.to_lowercase();
    scope
        .strip_prefix("path:")
        .or(looks_like_one.then_some(scope))
        .map(|path| path.trim_start_matches("./"))
}

/// The scope that holds at `path`.
pub fn scope_for_path(path: &str) -> String {
    if as_path(path) == Some(path) { path.to_owned() } else { format!("path:{path}") }
}

fn canonical(topic: &str) -> String {
    let known = LANGUAGES.iter().find(|(_, aliases, _)| listed(aliases, topic));
    known.map_or(topic, |(language, ..)| language).to_owned()
}

/// Whether Rutter can tell by itself where `scope` holds.
pub fn is_known_scope(scope: &str, settings: &Settings) -> bool {
    match Scope::of(scope, settings.roster()) {
        Scope::Host(host) => settings.context_injection.tools.hosts().any(|known| known == host),
        Scope::Topic(topic) => LANGUAGES.iter().any(|(language, ..)| *language == topic),
        _ => true,
    }
}

/// The canonical spelling of a scope, which is the same for `py` and `lang:Python`. The global
/// scope is `*`.
pub fn scope_key(scope: &str, roster: Roster) -> String {
    match Scope::of(scope, roster) {
        Scope::Everywhere => "*".to_owned(),
        Scope::Host(host) => format!("host:{host}"),
        Scope::Subagent(name) => format!("agent:{name}"),
        Scope::Path => format!("path:{}", as_path(scope).unwrap_or(scope)),
        Scope::Topic(topic) => topic,
    }
}

/// The circumstances that scopes are matched against.
pub struct ScopeContext<'a> {
    roster: Roster,
    host: HostId,
    subagent: Option<String>,
    asked: BTreeSet<String>,
    /// The project's languages, which are looked up only if a rule has such a scope.
    languages: LazyCell<BTreeSet<&'static str>, Box<dyn FnOnce() -> BTreeSet<&'static str> + 'a>>,
}

impl<'a> ScopeContext<'a> {
    /// Creates the context of a host's main agent or of a type of subagent. `scopes` are further
    /// scopes that the caller says hold.
    pub fn new(
        roster: Roster,
        host: HostId,
        subagent: Option<&str>,
        scopes: &[String],
        languages: impl FnOnce() -> BTreeSet<&'static str> + 'a,
    ) -> Self {
        let asked = scopes.iter().map(|scope| canonical(&scope.to_lowercase())).collect();
        Self {
            roster,
            host,
            subagent: subagent.map(str::to_lowercase),
            asked,
            languages: LazyCell::new(Box::new(languages)),
        }
    }

    /// Whether the rule applies, ignoring its paths. For each sort of scope that it has, at least
    /// one scope must hold.
    pub fn admits(&self, content: &Content) -> bool {
        content.rule.as_ref().is_none_or(|rule| self.admits_scopes(&rule.scopes))
    }

    pub(crate) fn admits_scopes(&self, scopes: &[String]) -> bool {
        let scopes = scopes.iter().map(|scope| Scope::of(scope, self.roster));
        let results: Vec<_> =
            scopes.map(|scope| (std::mem::discriminant(&scope), self.holds(&scope))).collect();
        results.iter().all(|(sort, _)| results.contains(&(*sort, true)))
    }

    fn holds(&self, scope: &Scope) -> bool {
        match scope {
            Scope::Everywhere | Scope::Path => true,
            Scope::Host(HostId::OTHER) => self.roster.0.iter().all(|host| host.id != self.host),
            Scope::Host(host) => *host == self.host,
            Scope::Subagent(name) => self.subagent.as_ref() == Some(name),
            Scope::Topic(topic) => {
                self.asked.contains(topic) || self.languages.contains(topic.as_str())
            }
        }
    }
}
