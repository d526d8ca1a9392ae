//! From tree-sitter's syntax tree to a [`Script`].

use std::path::Path;

use tree_sitter::{Node, Parser, Tree};

use super::{Command, Script, Word};
use crate::path_text;

/// How many levels of `bash -c '...'` and of substitution are parsed.
const MAX_NESTING: usize = 2;

pub(super) fn script(text: &str) -> Script {
    let mut reader = Reader::default();
    reader.read(text, 0);
    Script { source: text.to_owned(), ..reader.script }
}

pub(super) fn syntax_tree(text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("a compatible grammar");
    parser.parse(as_ascii(text), None)
}

#[derive(Default)]
struct Reader {
    script: Script,
}

impl Reader {
    fn read(&mut self, text: &str, nesting: usize) {
        let Some(tree) = syntax_tree(text) else { return };
        if nesting < MAX_NESTING && text.contains(['(', '`']) {
            self.read_substitutions(tree.root_node(), text, nesting);
        }
        let mut pending = vec![(tree.root_node(), Surroundings::default())];
        // A `cd` in a subshell holds up to that subshell's last byte.
        let mut outer_dirs: Vec<(usize, Option<String>)> = Vec::new();
        while let Some((node, surroundings)) = pending.pop() {
            while let Some((_, dir)) = outer_dirs.pop_if(|(end, _)| *end <= node.start_byte()) {
                self.script.dir = dir;
            }
            if node.kind() == "subshell" {
                outer_dirs.push((node.end_byte(), self.script.dir.clone()));
            }
            match node.kind() {
                "command" => self.command(node, surroundings, text, nesting),
                "declaration_command" if source(node, text).starts_with("export") => {
                    self.script.exports.extend(assignments(node, text));
                }
                "variable_assignment"
                | "declaration_command"
                | "comment"
                | "heredoc_body"
                | "function_definition"
                | "command_substitution"
                | "test_command" => {}
                _ => {
                    self.script.masks_failure |= masks_failure(node);
                    let children: Vec<_> = node.named_children(&mut node.walk()).collect();
                    for (index, child) in children.into_iter().enumerate().rev() {
                        pending.push((child, surroundings.within(node, index, text)));
                    }
                }
            }
        }
        if let Some((_, dir)) = outer_dirs.into_iter().next() {
            self.script.dir = dir;
        }
    }

    fn read_substitutions(&mut self, root: Node<'_>, text: &str, nesting: usize) {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if !matches!(node.kind(), "command_substitution" | "process_substitution") {
                pending.extend(node.named_children(&mut node.walk()));
                continue;
            }
            let inner = source(node, text).trim_start_matches(['$', '<', '>']);
            let mut reader = Self::default();
            reader.read(inner.trim_matches('`'), nesting + 1);
            self.script.substituted.append(&mut reader.script.commands);
            self.script.substituted.append(&mut reader.script.substituted);
            // The line goes on even if the substituted command fails.
            self.script.masks_failure = true;
        }
    }

    fn command(&mut self, node: Node<'_>, surroundings: Surroundings, text: &str, nesting: usize) {
        let Some(name) = node.child_by_field_name("name") else { return };
        let mut cursor = node.walk();
        let arguments = node.children_by_field_name("argument", &mut cursor);
        let words = [name].into_iter().chain(arguments).map(|word| Word::new(source(word, text)));
        let mut words: Vec<_> = words.collect();
        // The Bash grammar parses a PowerShell assignment as a command.
        if let [name, sign, value, ..] = words.as_slice()
            && name.written.starts_with('$')
            && sign.text == "="
        {
            if let Some(name) = name.written.strip_prefix("$env:") {
                return self.script.exports.push(format!("{name}={}", value.written));
            }
            words.drain(..2);
        }
        if let Some(assignment) =
            words[0].written.strip_prefix("$env:").filter(|it| it.contains('='))
        {
            return self.script.exports.push(assignment.to_owned());
        }
        let mut variables = self.script.exports.clone();
        variables.extend(assignments(node, text));
        let Some(mut command) = Command::new(variables, words) else { return };
        command.statement = match self.script.commands.last() {
            Some(previous) if surroundings.is_filter => previous.statement.clone(),
            _ => {
                let end = surroundings.end.max(node.end_byte());
                text.get(node.start_byte()..end).unwrap_or_default().to_owned()
            }
        };
        if matches!(command.name(), "cd" | "pushd" | "Set-Location") {
            let target = command.arguments().first().map(folder_name);
            self.script.dir = target.map(|target| joined(self.script.dir.as_deref(), &target));
        } else if let Some(index) = command.inline_script().filter(|_| nesting < MAX_NESTING) {
            let first = self.script.commands.len();
            // The inner shell's folder ends with it.
            let dir = self.script.dir.clone();
            self.read(&command.words()[index].text, nesting + 1);
            self.script.dir = dir;
            for inner in &mut self.script.commands[first..] {
                inner.nest_in(&command, index);
            }
        } else {
            command.dir.clone_from(&self.script.dir);
            command.is_filter = surroundings.is_filter;
            command.role = command.work_out_role(surroundings.writes_file);
            self.script.commands.push(command);
        }
    }
}

/// In a path of Windows a backslash separates folders, and does not escape the next letter.
fn folder_name(word: &Word) -> String {
    let mut after_backslashes = word.written.split('\\').skip(1);
    if after_backslashes.any(|rest| rest.starts_with(char::is_alphanumeric)) {
        return word.written.trim_matches(['"', '\'']).replace('\\', "/");
    }
    word.text.clone()
}

/// The folder that `cd target` leads to from `dir`.
fn joined(dir: Option<&str>, target: &str) -> String {
    match dir {
        Some(dir) if !target.starts_with(['~', '$', '-']) && !target.contains(':') => {
            path_text::with_slashes(&Path::new(dir).join(target))
        }
        _ => target.to_owned(),
    }
}

/// What the syntax around a command shows about it.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    is_filter: bool,
    writes_file: bool,
    /// Where the pipes and redirections that follow the command end, or 0 if none does.
    end: usize,
}

impl Surroundings {
    fn within(self, parent: Node<'_>, index: usize, text: &str) -> Self {
        let end = self.end.max(parent.end_byte());
        match parent.kind() {
            "pipeline" => Self { is_filter: self.is_filter || index > 0, end, ..self },
            "redirected_statement" => Self { writes_file: writes_file(parent, text), end, ..self },
            // The grammar hangs the redirections of `a && b > file` on the whole list.
            "list" if index + 1 == parent.named_child_count() => self,
            "list" => Self { writes_file: false, end: 0, ..self },
            _ => Self { end: 0, ..self },
        }
    }
}

fn writes_file(statement: Node<'_>, text: &str) -> bool {
    statement.named_children(&mut statement.walk()).any(|redirect| {
        let redirect = source(redirect, text).lines().next().unwrap_or_default();
        let Some((before, target)) = redirect.rsplit_once('>') else { return false };
        (before.is_empty() || before == ">" || before.starts_with("<<"))
            && !["&", "/dev/", "/tmp/"].iter().any(|sink| target.trim_start().starts_with(sink))
    })
}

fn masks_failure(node: Node<'_>) -> bool {
    match node.kind() {
        "pipeline" | "for_statement" | "while_statement" | "if_statement" => true,
        "list" => node.child(1).is_some_and(|operator| operator.kind() == "||"),
        "program" | "subshell" | "compound_statement" => {
            node.named_children(&mut node.walk()).filter(|n| n.kind() != "comment").count() > 1
        }
        _ => false,
    }
}

fn assignments(node: Node<'_>, text: &str) -> Vec<String> {
    node.named_children(&mut node.walk())
        .filter(|child| child.kind() == "variable_assignment")
        .map(|child| source(child, text).to_owned())
        .collect()
}

pub(super) fn source<'a>(node: Node<'_>, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

/// Replaces each non-ASCII byte with `x`, which keeps all offsets. The grammar's C scanner passes
/// whole code points to `isdigit`, which reads past its table for large ones.
fn as_ascii(text: &str) -> Vec<u8> {
    text.bytes().map(|byte| if byte.is_ascii() { byte } else { b'x' }).collect()
}
