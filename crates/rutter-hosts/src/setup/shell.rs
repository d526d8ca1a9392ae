//! The shells in which hosts run hooks, and how each is told to run a program.

/// PowerShell takes each of these for a single quote.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];

pub(super) const OR_TRUE: &str = "|| true";

/// Windows PowerShell 5 has no `||`.
pub(super) const EXIT_0: &str = "; exit 0";

/// What runs a hook's line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "PowerShell is the name of a product")]
pub(crate) enum Shell {
    /// `sh` and its kin.
    Posix,
    /// PowerShell, from version 5 on.
    PowerShell,
    /// Git Bash on Windows, or PowerShell where a host finds none. A line suits both.
    GitBash,
}

impl Shell {
    pub(super) const ALL: [Self; 3] = [Self::Posix, Self::PowerShell, Self::GitBash];

    /// The start of a line that runs the program at `path`.
    pub(super) fn call(self, path: &str) -> String {
        match self {
            Self::Posix => shlex::try_quote(path).expect("a path has no NUL").into_owned(),
            Self::GitBash => quoted_within(&path.replace('\\', "/")),
            Self::PowerShell => {
                let double = |c| std::iter::repeat_n(c, 1 + usize::from(is_powershell_quote(c)));
                format!("& '{}'", path.chars().flat_map(double).collect::<String>())
            }
        }
    }

    /// `command`, made to succeed even if its program is gone. A host would report that as an error
    /// with every event, and some would deny every call.
    pub(super) fn never_failing(self, command: &str) -> String {
        match self {
            Self::Posix => format!("{command} {OR_TRUE}"),
            Self::PowerShell | Self::GitBash => format!("{command}{EXIT_0}"),
        }
    }

    /// Whether `line` is written in this shell's syntax, as far as lines that run Rutter differ.
    pub(super) fn reads(self, line: &str) -> bool {
        match self {
            Self::Posix => !line.starts_with('&'),
            Self::GitBash => true,
            Self::PowerShell => !line.starts_with(['"', '\'']) && !line.ends_with(OR_TRUE),
        }
    }
}

/// Quotes only the parts of `path` that need it, as in `C:/Program' 'Files`. Bash and PowerShell both
/// run such a word, while PowerShell takes one that starts with a quote for a string to print.
fn quoted_within(path: &str) -> String {
    let quote_for = |&character: &char| match character {
        _ if character.is_alphanumeric() || "/:._-".contains(character) => "",
        _ if is_powershell_quote(character) => "\"",
        _ => "'",
    };
    let characters: Vec<_> = path.chars().collect();
    let mut word = String::new();
    for run in characters.chunk_by(|a, b| quote_for(a) == quote_for(b)) {
        let quote = quote_for(&run[0]);
        word.extend(quote.chars().chain(run.iter().copied()).chain(quote.chars()));
    }
    word
}

fn is_powershell_quote(character: char) -> bool {
    POWERSHELL_QUOTES.contains(&character)
}

/// The program that `call` names, in the syntax of any shell, if it is one word.
pub(super) fn program_in(call: &str) -> Option<String> {
    let Some(word) = call.strip_prefix('&').map(str::trim_start) else {
        // The backslashes of a bare word are those of a Windows path.
        let is_bare = !call.contains([' ', '\'', '"']);
        let words = if is_bare { vec![call.to_owned()] } else { shlex::split(call)? };
        return <[String; 1]>::try_from(words).ok().map(|[word]| word);
    };
    let Some(quoted) = word.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) else {
        return Some(word.trim_matches('"').to_owned());
    };
    let undouble =
        |text: String, quote| text.replace(&format!("{quote}{quote}"), &format!("{quote}"));
    Some(POWERSHELL_QUOTES.into_iter().fold(quoted.to_owned(), undouble))
}
