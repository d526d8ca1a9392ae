//! The cmdlets that write files or change the folder, and the POSIX programs that do the same.

use super::lexer::Word;

/// A cmdlet with its aliases, the program that does the same, and how many of its operands are paths.
const CMDLETS: &[(&str, &str, usize)] = &[
    ("Add-Content ac", "touch", 1),
    ("Clear-Content clc", "touch", 1),
    ("Copy-Item copy cp cpi", "cp", usize::MAX),
    ("Move-Item mi move mv", "mv", usize::MAX),
    ("New-Item ni", "touch", 1),
    ("Out-File", "touch", 1),
    ("Pop-Location", "popd", 0),
    ("Push-Location", "pushd", 1),
    ("Remove-Item del erase rd ri rm rmdir", "rm", usize::MAX),
    ("Rename-Item ren rni", "touch", 1),
    ("Set-Content", "touch", 1),
    ("Set-Location chdir sl", "cd", 1),
    ("Tee-Object tee", "touch", 1),
];

#[derive(Clone, Copy)]
enum Parameter {
    /// It takes no value, and may be this flag of `rm` and `cp`.
    Switch(Option<&'static str>),
    Path,
    Destination,
    /// It takes a value that is no path.
    Other,
}

/// A parameter can be shortened to any start of its name. The first that fits is taken.
const PARAMETERS: &[(&str, Parameter)] = &[
    ("Append", Parameter::Switch(None)),
    ("Confirm", Parameter::Switch(None)),
    ("Destination", Parameter::Destination),
    ("EA", Parameter::Other),
    ("Encoding", Parameter::Other),
    ("ErrorAction", Parameter::Other),
    ("Exclude", Parameter::Other),
    ("Force", Parameter::Switch(Some("-f"))),
    ("FilePath", Parameter::Path),
    ("Filter", Parameter::Other),
    ("Include", Parameter::Other),
    ("InputObject", Parameter::Other),
    ("ItemType", Parameter::Other),
    ("LiteralPath", Parameter::Path),
    ("NewName", Parameter::Other),
    ("NoClobber", Parameter::Switch(None)),
    ("NoNewline", Parameter::Switch(None)),
    ("Path", Parameter::Path),
    ("PassThru", Parameter::Switch(None)),
    ("Recurse", Parameter::Switch(Some("-r"))),
    ("Type", Parameter::Other),
    ("Value", Parameter::Other),
    ("Verbose", Parameter::Switch(None)),
    ("WhatIf", Parameter::Switch(Some("--dry-run"))),
];

/// The commands that stand for `command`: a known cmdlet by its full names and as a POSIX program,
/// and anything else as it is.
pub(super) fn equivalents(command: Vec<Word>) -> Vec<Vec<Word>> {
    translated(&command).map_or_else(|| vec![command], Vec::from)
}

/// An unknown parameter gives `None`, since outside Windows `rm -rf` is the real program.
fn translated(command: &[Word]) -> Option<[Vec<Word>; 2]> {
    let (written, arguments) = command.split_first()?;
    let is_named = |names: &str| names.split(' ').any(|it| it.eq_ignore_ascii_case(&written.text));
    let &(names, program, max_paths) = CMDLETS.iter().find(|(names, ..)| is_named(names))?;
    let mut cmdlet = vec![Word::bare(names.split(' ').next()?)];
    let mut posix = vec![Word::bare(program)];
    let mut paths = Vec::new();
    let mut operands = Vec::new();
    let mut destination = None;

    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let Some((start, joined)) = argument.as_parameter() else {
            operands.push(argument.clone());
            continue;
        };
        let fits =
            |name: &str| name.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
        let &(name, parameter) = PARAMETERS.iter().find(|(name, _)| fits(name))?;
        cmdlet.push(Word::bare(&format!("-{name}")));
        let mut value = || joined.map(Word::bare).or_else(|| arguments.next().cloned());
        match parameter {
            Parameter::Switch(flag) => {
                posix.extend(flag.filter(|_| joined != Some("$false")).map(Word::bare));
            }
            Parameter::Path => paths.extend(value()),
            Parameter::Destination => destination = value(),
            Parameter::Other => drop(value()),
        }
    }

    paths.append(&mut operands);
    paths.truncate(max_paths);
    let listed = paths.iter().chain(&destination).flat_map(|list| list.text.split(','));
    let paths: Vec<_> = listed.filter(|path| !path.is_empty()).map(Word::bare).collect();
    cmdlet.extend(posix.iter().find(|flag| flag.text == "--dry-run").cloned());
    Some([[cmdlet, paths.clone()].concat(), [posix, paths].concat()])
}
