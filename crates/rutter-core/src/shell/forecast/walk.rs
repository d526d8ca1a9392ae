//! Following a syntax tree as the shell would, with its folder, variables and functions.

use std::collections::BTreeMap;
use std::path::Path;

use tree_sitter::Node;

use super::launch::{self, Launch};
use super::{Folder, Forecast, Invocation, MAX_PATH_BYTES};
use crate::path_text;
use crate::shell::Word;
use crate::shell::parse::{source, syntax_tree};
use crate::shell::programs::is_assignment;
use crate::text::file_name;

/// A longer script is not read. Cutting it could turn the text of a heredoc into commands.
const MAX_BYTES: usize = 256 << 10;

/// In a longer word, variables stay as they are written.
const MAX_EXPANDED_BYTES: usize = 1024;

/// How deep the walk goes. Each `&&` of a chain is one level.
const MAX_DEPTH: usize = 400;

/// How deep subshells and substitutions are followed. Each level reads its whole text again.
const MAX_NESTING: usize = 8;

/// How many scripts are read: the line, and those of `bash -c`, `eval`, functions and their like.
const MAX_SCRIPTS: usize = 64;

/// How many wrappers may stand before a program.
const MAX_WRAPPERS: usize = 16;

/// A variable with a longer value counts as unknown, so that a line cannot grow by doubling one.
const MAX_VALUE_BYTES: usize = 1024;

/// How many exported variables each later command is given.
const MAX_EXPORTS: usize = 64;

pub(super) fn read(line: &str, cwd: &Path, home: &Path) -> Forecast {
    let shell = Shell {
        folder: Folder::Known(cwd.to_owned()),
        previous_folder: Folder::Unknown,
        pushed_folders: Vec::new(),
        values: BTreeMap::from([("HOME".to_owned(), path_text::with_slashes(home))]),
        exports: Vec::new(),
        nesting: 0,
    };
    let mut walk = Walk {
        shell,
        functions: BTreeMap::new(),
        depth: 0,
        scripts: 0,
        forecast: Forecast::default(),
    };
    walk.script(line);
    walk.forecast
}

/// The state that ends with a subshell.
#[derive(Clone)]
struct Shell {
    folder: Folder,
    /// Where `cd -` leads.
    previous_folder: Folder,
    /// Where `popd` leads, the latest last.
    pushed_folders: Vec<Folder>,
    /// The variables whose values the line shows.
    values: BTreeMap<String, String>,
    exports: Vec<String>,
    /// How many subshells and substitutions are around it.
    nesting: usize,
}

struct Walk {
    shell: Shell,
    /// The body of each function. It runs only if the function is called.
    functions: BTreeMap<String, String>,
    depth: usize,
    scripts: usize,
    forecast: Forecast,
}

impl Walk {
    fn script(&mut self, text: &str) {
        self.scripts += 1;
        if self.scripts <= MAX_SCRIPTS
            && text.len() <= MAX_BYTES
            && let Some(tree) = syntax_tree(text)
        {
            let root = tree.root_node();
            self.node(root, &text[..trusted_length(root, text)]);
        }
    }

    /// Nodes that reach past the end of `text` are entered, but are not taken for commands.
    fn node(&mut self, node: Node<'_>, text: &str) {
        if self.depth == MAX_DEPTH || node.start_byte() >= text.len() {
            return;
        }
        self.depth += 1;
        let field = |name| node.child_by_field_name(name).map(|child| source(child, text));
        match node.kind() {
            "subshell" | "command_substitution" | "process_substitution" => {
                self.in_subshell(|walk| {
                    walk.shell.nesting += 1;
                    if walk.shell.nesting <= MAX_NESTING {
                        walk.children(node, text);
                    }
                });
            }
            "function_definition" => {
                if let (Some(name), Some(body)) = (field("name"), field("body")) {
                    self.functions.insert(name.to_owned(), body.to_owned());
                }
            }
            // The first round of a loop stands for all of them.
            "for_statement" => {
                self.assign(field("variable"), field("value"));
                self.children(node, text);
            }
            "variable_assignment" => {
                self.children(node, text);
                self.assignment(node, text);
            }
            "file_redirect" => {
                self.children(node, text);
                self.redirect(node, text);
            }
            "command" => {
                self.children(node, text);
                self.command(node, text);
            }
            _ => self.children(node, text),
        }
        self.depth -= 1;
    }

    fn children(&mut self, node: Node<'_>, text: &str) {
        for child in node.named_children(&mut node.walk()) {
            // An assignment in front of a command holds for that command alone.
            if node.kind() == "command" && child.kind() == "variable_assignment" {
                self.children(child, text);
            } else {
                self.node(child, text);
            }
        }
        if node.kind() == "declaration_command" && source(node, text).starts_with("export") {
            let exported = self.assignments(node, text);
            self.shell.exports.extend(exported);
            self.shell.exports.truncate(MAX_EXPORTS);
        }
    }

    fn in_subshell(&mut self, work: impl FnOnce(&mut Self)) {
        let outer = self.shell.clone();
        work(self);
        self.shell = outer;
    }

    fn assignment(&mut self, node: Node<'_>, text: &str) {
        let field = |name| node.child_by_field_name(name).map(|child| source(child, text));
        self.assign(field("name"), field("value"));
    }

    fn assign(&mut self, name: Option<&str>, written: Option<&str>) {
        let Some(name) = name else { return };
        let value = written.map(|written| self.word(written).text);
        match value.filter(|value| value.len() <= MAX_VALUE_BYTES) {
            Some(value) => self.shell.values.insert(name.to_owned(), value),
            None => self.shell.values.remove(name),
        };
    }

    fn assignments(&self, node: Node<'_>, text: &str) -> Vec<String> {
        node.named_children(&mut node.walk())
            .filter(|child| child.kind() == "variable_assignment")
            .map(|child| self.word(source(child, text)).text)
            .collect()
    }

    fn redirect(&mut self, node: Node<'_>, text: &str) {
        let Some(target) = node.child_by_field_name("destination") else { return };
        let operator = text.get(node.start_byte()..target.start_byte()).unwrap_or_default();
        let path = self.word(source(target, text)).text;
        let is_descriptor = operator.trim_end().ends_with('&') && target.kind() == "number";
        if operator.contains('>') && !is_descriptor && target.kind() != "process_substitution" {
            self.forecast.redirected.extend(self.shell.folder.locate(&path));
        }
    }

    fn command(&mut self, node: Node<'_>, text: &str) {
        let name = node.child_by_field_name("name");
        let Some(name) = name.filter(|name| name.byte_range().len() <= MAX_PATH_BYTES) else {
            return;
        };
        let mut nodes = vec![name];
        nodes.extend(node.children_by_field_name("argument", &mut node.walk()));
        let mut input = None;
        for redirect in redirects_of(node) {
            // The grammar gives the arguments that follow a redirection to that redirection.
            let mut cursor = redirect.walk();
            nodes.extend(redirect.children_by_field_name("destination", &mut cursor).skip(1));
            input = input.or_else(|| input_text(redirect, text));
        }
        let words = nodes.into_iter().map(|word| self.word(source(word, text))).collect();
        let variables = [self.shell.exports.clone(), self.assignments(node, text)].concat();
        self.run(words, variables, input.as_deref(), 0);
    }

    /// Records the start of the program in `words`, and of whatever that program starts.
    fn run(&mut self, words: Vec<Word>, variables: Vec<String>, input: Option<&str>, level: usize) {
        let Some(program) = words.first().filter(|_| level <= MAX_WRAPPERS) else { return };
        if let Some(body) = self.functions.get(&program.text).cloned() {
            return self.script(&body);
        }
        self.change_folder(&words);
        let invocation = Invocation { words, variables, folder: self.shell.folder.clone() };
        for launch in launch::launches(&invocation, input) {
            let start = |walk: &mut Self| match &launch {
                Launch::Command(words) => {
                    let wrapper = &invocation.words[..invocation.words.len() - words.len()];
                    let assigned = wrapper.iter().map(|word| word.text.clone());
                    let mut variables = invocation.variables.clone();
                    variables.extend(assigned.filter(|word| is_assignment(word)));
                    walk.run(words.clone(), variables, input, level + 1);
                }
                Launch::Script(text) => {
                    walk.shell.exports.clone_from(&invocation.variables);
                    walk.script(text);
                }
            };
            if launch::shares_shell(invocation.name()) {
                start(self);
            } else {
                self.in_subshell(|walk| {
                    if launch::runs_elsewhere(invocation.name()) {
                        walk.shell.folder = Folder::Elsewhere;
                        walk.shell.previous_folder = Folder::Elsewhere;
                        walk.shell.pushed_folders.clear();
                    }
                    start(walk);
                });
            }
        }
        self.forecast.invocations.push(invocation);
    }

    fn change_folder(&mut self, words: &[Word]) {
        let Shell { folder, previous_folder, pushed_folders, values, .. } = &mut self.shell;
        let target = words[1..].iter().find(|word| !word.is_flag()).map(|word| word.text.as_str());
        let next = match (file_name(&words[0].text), target) {
            ("cd", Some("-")) => previous_folder.clone(),
            ("cd", None) => folder.entering(values.get("HOME").map_or("", String::as_str)),
            ("cd", Some(target)) => folder.entering(target),
            ("pushd", Some(target)) => {
                pushed_folders.push(folder.clone());
                folder.entering(target)
            }
            ("popd", _) => pushed_folders.pop().unwrap_or_else(|| folder.clone()),
            _ => return,
        };
        *previous_folder = std::mem::replace(folder, next);
    }

    /// `written` without its quotes, and with the values that are known in place of variables.
    fn word(&self, written: &str) -> Word {
        let mut word = Word::new(written);
        if written == "~" || written.starts_with("~/") || written.starts_with(r"~\") {
            word.text = word.text.replacen('~', self.value_of("HOME").unwrap_or("~"), 1);
        }
        if written.len() <= MAX_EXPANDED_BYTES && !written.contains(['\'', '\\']) {
            word.text = self.expanded(&word.text);
        }
        word
    }

    fn expanded(&self, text: &str) -> String {
        let mut parts = text.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            let bare = part.split_at(part.find(|letter| !is_name(letter)).unwrap_or(part.len()));
            let braced = part.strip_prefix('{').and_then(|part| part.split_once('}'));
            let (name, rest) = braced.unwrap_or(bare);
            expanded.extend(self.value_of(name).map_or(["$", part], |value| [value, rest]));
        }
        expanded
    }

    fn value_of(&self, name: &str) -> Option<&str> {
        match &self.shell.folder {
            Folder::Known(folder) if name == "PWD" => folder.to_str(),
            _ => self.shell.values.get(name).map(String::as_str),
        }
    }
}

/// How much of `text` can be believed. After an error, the grammar can take a string or a heredoc
/// for commands, so the walk ends where one of those could begin.
fn trusted_length(root: Node<'_>, text: &str) -> usize {
    if !root.has_error() {
        return text.len();
    }
    let mut error = root;
    while !error.is_error()
        && let Some(child) = error.children(&mut error.walk()).find(Node::has_error)
    {
        error = child;
    }
    let start = text.floor_char_boundary(error.start_byte());
    let line_end = |at: usize| text[at..].find('\n').map_or(text.len(), |length| at + length);
    let heredoc = text.find("<<").map(|at| line_end(at).max(start));
    let open_quote = text[start..]
        .find(['"', '\''])
        .filter(|_| shlex::split(text).is_none())
        .map(|at| start + at);
    heredoc.into_iter().chain(open_quote).min().unwrap_or(text.len())
}

/// The redirections of `command`. The grammar hangs those of `a && b > file` on the whole list.
fn redirects_of(command: Node<'_>) -> Vec<Node<'_>> {
    let ends_with_it = |outer: &Node<'_>| {
        matches!(outer.kind(), "list" | "pipeline") && outer.end_byte() == command.end_byte()
    };
    let statement = std::iter::successors(command.parent(), Node::parent)
        .find(|outer| !ends_with_it(outer))
        .filter(|outer| outer.kind() == "redirected_statement");
    let mut redirects = Vec::new();
    for owner in [command].into_iter().chain(statement) {
        let mut cursor = owner.walk();
        let children = owner.named_children(&mut cursor);
        redirects.extend(children.filter(|child| child.kind().ends_with("_redirect")));
    }
    redirects
}

/// The text that a heredoc or a `<<<` gives to its command.
fn input_text(redirect: Node<'_>, text: &str) -> Option<String> {
    let mut cursor = redirect.walk();
    let mut children = redirect.named_children(&mut cursor);
    match redirect.kind() {
        "heredoc_redirect" => {
            Some(source(children.find(|child| child.kind() == "heredoc_body")?, text).to_owned())
        }
        "herestring_redirect" => Some(Word::new(source(children.last()?, text)).text),
        _ => None,
    }
}
