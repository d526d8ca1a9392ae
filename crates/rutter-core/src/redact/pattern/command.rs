//! Secrets on a command line: after a flag, or piped to a program that reads one.
//!
//! Commands turn up quoted in prose, JSON and logs, where a shell parser would give up, so this
//! reads words and remembers the last program it saw.

use memchr::memchr;

use self::Shape::{Attached, Pair, Whole};
use crate::redact::bytes::{is_any, is_blank, is_name, leading, skip_blanks};
use crate::redact::label::Label;
use crate::redact::value::Value;
use crate::redact::{Span, looks};

/// Flags that carry a secret only for some programs.
struct Usage {
    /// Programs, or a subcommand that many share.
    programs: &'static [&'static str],
    flags: &'static [&'static str],
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// `-p secret` or `-psecret`
    Whole,
    /// Only `-psecret`, because with a space after the flag the program prompts for it.
    Attached,
    /// `-u user:secret`, with this separator.
    Pair(u8),
}

const USAGES: &[Usage] = &[
    usage(&["curl"], &["-u", "-U", "--user", "--proxy-user"], Pair(b':')),
    usage(&["http", "https", "xh"], &["-a", "--auth"], Pair(b':')),
    usage(&["smbclient", "rpcclient"], &["-U", "--user"], Pair(b'%')),
    usage(&["mysql", "mysqladmin", "mysqldump", "mysqlimport"], &["-p"], Attached),
    usage(&["mariadb", "mariadb-admin", "mariadb-dump", "7z", "7za", "unrar"], &["-p"], Attached),
    usage(&["login", "sshpass", "twine", "cqlsh", "cypher-shell"], &["-p"], Whole),
    usage(&["mongo", "mongosh", "mongodump", "mongorestore", "mongoimport"], &["-p"], Whole),
    usage(&["redis-cli", "valkey-cli"], &["-a"], Whole),
    usage(&["sqlcmd", "bcp", "mosquitto_pub", "mosquitto_sub", "zip", "unzip"], &["-P"], Whole),
    usage(&["ldapsearch", "ldapadd", "ldapmodify", "add-generic-password"], &["-w"], Whole),
    usage(&["openssl"], &["-k", "-passin", "-passout"], Whole),
    usage(&["ssh-keygen"], &["-N", "-P"], Whole),
    usage(&["secret"], &["-b", "--body", "--value"], Whole),
];

const fn usage(
    programs: &'static [&'static str],
    flags: &'static [&'static str],
    shape: Shape,
) -> Usage {
    Usage { programs, flags, shape }
}

/// Words that make a command read a secret from its standard input.
const READS_SECRET: &[&str] =
    &["--password-stdin", "--passphrase-fd", "--with-token", "chpasswd", "login", "secret"];

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    let mut line = CommandLine::default();
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let mut end = at + 1;
        match byte {
            b'\n' if text[..at].ends_with(b"\\") => {}
            b'\n' | b';' | b'&' => line = CommandLine::default(),
            b'|' => line = CommandLine { input: line.echoed, ..CommandLine::default() },
            b'<' if text[at..].starts_with(b"<<<") => {
                line.input = Some(Value::at(text, skip_blanks(text, at + "<<<".len())));
            }
            // Skip a terminal colour, so that its final `m` is not read as a part of the next word.
            0x1b if text[end..].starts_with(b"[") => {
                let parameters = end + 1;
                let colour_end = parameters
                    + leading(&text[parameters..], |byte| byte.is_ascii_digit() || byte == b';');
                end = colour_end + usize::from(text[colour_end..].starts_with(b"m"));
            }
            _ if is_name(byte) => {
                end = at + leading(&text[at..], is_name);
                if let Some(secret) = line.read(text, at..end) {
                    end = end.max(secret.end);
                    found.push(secret);
                }
            }
            _ => {}
        }
        if line.reads_secret
            && let Some(input) = line.input.take().filter(|input| input.is_literal())
        {
            let secret = input.span();
            end = end.max(secret.end);
            found.push(secret);
        }
        at = end;
    }
}

/// What is known about the current command from its words so far.
#[derive(Default)]
struct CommandLine<'a> {
    usage: Option<&'static Usage>,
    /// What it prints, if it is `echo` or `printf`.
    echoed: Option<Value<'a>>,
    /// What it is given through a pipe or a here-string.
    input: Option<Value<'a>>,
    reads_secret: bool,
}

impl<'a> CommandLine<'a> {
    /// Reads the word at `span`, and returns the secret that it introduces.
    fn read(&mut self, text: &'a [u8], span: Span) -> Option<Span> {
        let word = &text[span.clone()];
        let has = |list: &[&str]| list.iter().any(|entry| entry.as_bytes() == word);
        self.reads_secret |=
            has(READS_SECRET) || (word == b"sudo" && text[span.end..].starts_with(b" -S"));
        if word.starts_with(b"-") {
            return self.program_flag(text, span.start).or_else(|| named_flag(text, span));
        }
        if !text.get(span.end).copied().is_some_and(is_blank) {
            return None;
        }
        match word {
            b"echo" | b"printf" => self.echoed = Some(echoed(text, span.end)),
            // These programs have their own `-p`, which is not that of the `sshpass` that runs
            // them.
            b"ssh" | b"scp" | b"sftp" | b"rsync" => self.usage = None,
            _ => self.usage = USAGES.iter().find(|usage| has(usage.programs)).or(self.usage),
        }
        None
    }

    fn program_flag(&self, text: &[u8], at: usize) -> Option<Span> {
        let Usage { programs, flags, shape } = *self.usage?;
        // `curl -b` takes either cookies or the name of a cookie file. Only cookies contain `=`.
        if programs == ["curl"] && text[at..].starts_with(b"-b ") {
            let value = Value::at(text, skip_blanks(text, at + 2));
            return (value.is_literal() && value.preview.contains(&b'=')).then(|| value.span());
        }
        let flag = flags.iter().find(|flag| text[at..].starts_with(flag.as_bytes()))?;
        let end = at + flag.len();
        let start = match text.get(end)? {
            b' ' if shape == Attached => return None,
            b' ' => skip_blanks(text, end),
            b'=' => end + 1,
            // OpenSSL's long flags have one dash, as `-key` does.
            _ if programs == ["openssl"] => return None,
            _ if flag.len() == 2 && !text[end..].starts_with(b"assword") => end,
            _ => return None,
        };
        let value = Value::at(text, start);
        if let Pair(separator) = shape {
            return pair_secret(value, separator);
        }
        // In `docker run --name mongo -p 27017:27017`, the value is a port mapping.
        let is_ports = value.preview.contains(&b':')
            && value.preview.iter().all(|byte| byte.is_ascii_digit() || b":.".contains(byte));
        (is_argument(value) && !is_ports).then(|| value.span())
    }
}

/// The password of `user:password`, or the user if that is a key and the password is empty.
fn pair_secret(value: Value, separator: u8) -> Option<Span> {
    let Some(user_len) = memchr(separator, value.preview) else {
        return (value.is_literal() && looks::like_random(value.preview)).then(|| value.span());
    };
    let user = &value.preview[..user_len];
    let password = &value.preview[user_len + 1..];
    if looks::like_random(user) && !looks::like_placeholder(user) {
        Some(value.span())
    } else {
        (!looks::like_placeholder(password)).then(|| value.start + user_len + 1..value.span().end)
    }
}

/// The argument of a flag whose name suggests a secret, such as `--api-key`.
fn named_flag(text: &[u8], flag: Span) -> Option<Span> {
    /// What follows a flag in prose about it.
    #[rustfmt::skip]
    const PROSE: &[&str] = &[
        "and", "argument", "flag", "for", "if", "in", "instead", "is", "must", "option", "or", "to",
        "was", "when", "with",
    ];
    let start = skip_blanks(text, flag.end);
    let label = Label::of(&text[flag.clone()]).filter(|_| start > flag.end)?;
    let value = Value::at(text, start);
    let is_secret = match label {
        Label::Cookie if value.preview.contains(&b'=') => true,
        Label::Password | Label::Token => !is_any(value.preview, PROSE) && !is_metavariable(value),
        _ => looks::like_random(value.preview) && !looks::like_identifier(value.preview),
    };
    (is_secret && is_argument(value)).then(|| value.span())
}

/// Whether the value is a placeholder in a usage message, such as the `TOKEN` of `--token TOKEN`.
fn is_metavariable(value: Value) -> bool {
    value.preview.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
        && Label::of(value.preview).is_some()
}

/// Whether the value is a literal argument, as opposed to the next flag, a redirection or an expression.
fn is_argument(value: Value) -> bool {
    let is_syntax = matches!(value.preview, [b'-' | b'<' | b'>' | b'(', ..] | [b'2', b'>', ..]);
    value.is_literal() && (value.is_quoted() || !is_syntax || looks::like_random(value.preview))
}

/// The first argument of `echo` or `printf` that is not an option or a format.
fn echoed(text: &[u8], at: usize) -> Value<'_> {
    let first = Value::at(text, skip_blanks(text, at));
    if matches!(first.preview, b"-n" | b"-e" | b"%s" | br"%s\n") {
        Value::at(text, skip_blanks(text, text.len() - first.after().len()))
    } else {
        first
    }
}
