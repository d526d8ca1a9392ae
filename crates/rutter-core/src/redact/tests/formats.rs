//! Secrets that can be recognised by their format.

use fastrand::Rng;

use super::{ALPHANUMERIC, assert_none, draw, mistake};
use crate::redact::pattern::vendors::FORMATS;

const SURROUNDINGS: &[&str] = &["§", "saw § here", "(\"§\")", "é§é", "\x1b[1m§\x1b[0m"];

#[test]
fn every_vendor_format_is_masked_whole() {
    let mut rng = Rng::with_seed(3);
    for format in FORMATS {
        let alphabet: String =
            (0..128).filter(|&byte| format.alphabet.contains(byte)).map(char::from).collect();
        for surroundings in SURROUNDINGS {
            if format.before > 0 && surroundings.starts_with('\x1b') {
                continue;
            }
            let before = draw(&mut rng, &alphabet, format.before);
            let after = draw(&mut rng, &alphabet, format.after) + "A";
            let mistake = if format.marker.ends_with('/') {
                mistake(&surroundings.replace('§', &format!("{}§", format.marker)), &after)
            } else {
                mistake(surroundings, &format!("{before}{}{after}", format.marker))
            };
            assert_eq!(mistake, None, "{}", format.name);
        }
    }
}

#[test]
fn tokens_of_several_parts_are_masked_whole() {
    let mut rng = Rng::with_seed(4);
    let shapes: &[&[(&str, usize)]] = &[
        &[("eyJ", 33), (".eyJ", 60), (".", 43)],
        &[("M", 25), (".", 6), (".", 38)],
        &[("SG.", 22), (".", 43)],
        &[("github_pat_", 22), ("_", 59)],
        &[("xoxb-1234567890-1234567890-", 24)],
        &[("sk-ant-api03-", 40), ("_", 54)],
        &[("1234567890:AA", 33)],
    ];
    for parts in shapes {
        let token: String = parts
            .iter()
            .flat_map(|&(fixed, len)| [fixed.to_owned(), draw(&mut rng, ALPHANUMERIC, len)])
            .collect();
        assert_eq!(mistake("It was §.", &token), None);
    }
}

#[test]
fn private_keys_are_masked_however_they_arrive() {
    let mut rng = Rng::with_seed(5);
    let body = [64, 64, 64, 11].map(|len| draw(&mut rng, ALPHANUMERIC, len)).join("\n") + "=";
    for kind in ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED ", "PGP "] {
        let title = format!("{kind}PRIVATE KEY{}", if kind == "PGP " { " BLOCK" } else { "" });
        let begin = format!("-----BEGIN {title}-----");
        let end = format!("-----END {title}-----");
        let whole = format!("{begin}\n{body}\n{end}");
        let cases = [
            ("before\n§\nafter", whole.clone()),
            ("§", whole.replace('\n', "\r\n    ")),
            ("§", whole.replace('\n', " ")),
            (r#"{"pem": "§\n"}"#, whole.replace('\n', r"\n")),
            ("§", format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n{body}\n=abcd\n{end}")),
            ("§\nerror: cut off", format!("{begin}\n{body}")),
            ("§\nafter", format!("{body}\n{end}")),
            ("Private-Lines: 4\n§\n", body.clone()),
        ];
        assert_none(cases.iter().filter_map(|(template, key)| mistake(template, key)));
    }
}
