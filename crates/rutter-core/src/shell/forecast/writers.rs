//! The files that well-known programs write. Flags go by their first spelling in the packs.

use std::path::Path;

use super::{Extent, Folder, Invocation, Write, launch};
use crate::shell::Arguments;

/// What `invocation` creates, changes or removes.
pub(super) fn writes(invocation: &Invocation, is_dir: &dyn Fn(&Path) -> bool) -> Vec<Write> {
    let arguments = invocation.arguments();
    if arguments.is_rehearsal() {
        return Vec::new();
    }
    let folder = invocation.working_folder(&arguments);
    let writer = Writer { arguments: &arguments, folder, is_dir };
    let contents = |paths: &[&str]| writer.each(paths, Extent::Contents);
    let values_of = |flag| contents(&arguments.values(flag).collect::<Vec<_>>());
    match (invocation.name(), arguments.operand_texts().as_slice()) {
        ("git", ["rm", ..]) if arguments.has("--cached") => Vec::new(),
        ("git", ["restore", ..]) if arguments.has("--staged") && !arguments.has("--worktree") => {
            Vec::new()
        }
        ("tee" | "touch" | "truncate" | "shred" | "sponge", paths)
        | ("git", ["restore", paths @ ..]) => contents(paths),
        ("git", ["checkout", ..]) => contents(
            &invocation.texts().skip_while(|word| *word != "--").skip(1).collect::<Vec<_>>(),
        ),
        ("rm" | "rmdir" | "unlink", paths) | ("git", ["rm", paths @ ..]) => writer
            .each(paths, if arguments.has("--recursive") { Extent::Tree } else { Extent::Name }),
        ("mv", paths) | ("git", ["mv", paths @ ..]) => {
            let sources = writer.sources_and_target(paths).map(|(sources, _)| sources);
            [writer.each(sources.unwrap_or_default(), Extent::Tree), writer.copies(paths)].concat()
        }
        ("cp" | "install" | "ln" | "rsync", paths) => writer.copies(paths),
        ("sed" | "perl", operands) if arguments.has("--in-place") || arguments.has("-i") => {
            // The `-i ''` of BSD's sed leaves an empty operand in front of the script.
            let operands = operands.strip_prefix(&[""]).unwrap_or(operands);
            let has_script = ["--expression", "--file", "-e"].iter().any(|it| arguments.has(it));
            contents(operands.get(usize::from(!has_script)..).unwrap_or_default())
        }
        ("dd", operands) => {
            contents(&operands.iter().filter_map(|it| it.strip_prefix("of=")).collect::<Vec<_>>())
        }
        ("curl" | "sort" | "wget", _) => values_of("--output"),
        ("find", _) if arguments.has("-delete") => {
            writer.each(&launch::searched_folders(invocation).collect::<Vec<_>>(), Extent::Name)
        }
        _ => Vec::new(),
    }
}

struct Writer<'a> {
    arguments: &'a Arguments,
    folder: Folder,
    is_dir: &'a dyn Fn(&Path) -> bool,
}

impl<'a> Writer<'a> {
    fn each(&self, paths: &[&str], extent: Extent) -> Vec<Write> {
        let located = paths.iter().filter_map(|path| self.folder.locate(path));
        located.map(|path| Write { path, extent }).collect()
    }

    fn sources_and_target(&self, paths: &'a [&'a str]) -> Option<(&'a [&'a str], &'a str)> {
        match self.arguments.values("--target-directory").next() {
            Some(target) => Some((paths, target)),
            None => paths.split_last().map(|(target, sources)| (sources, *target)),
        }
    }

    /// The files that a program like `cp` makes of its `paths`.
    fn copies(&self, paths: &'a [&'a str]) -> Vec<Write> {
        let Some((sources @ [_, ..], written)) = self.sources_and_target(paths) else {
            return Vec::new();
        };
        let Some(target) = self.folder.locate(written) else { return Vec::new() };
        let is_folder = sources.len() > 1 || written.ends_with('/') || (self.is_dir)(&target);
        let copy = |source: &&str| {
            let name = Path::new(source).file_name().filter(|_| is_folder);
            let path = name.map_or_else(|| target.clone(), |name| target.join(name));
            Write { path, extent: Extent::Contents }
        };
        sources.iter().map(copy).collect()
    }
}
