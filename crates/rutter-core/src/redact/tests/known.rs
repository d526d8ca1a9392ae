//! Values learnt from secret files.

use std::fmt::Write;

use crate::redact::{Fingerprint, MASK, Redactor, fingerprints, is_secret_file};

#[test]
fn secret_files_are_recognised_by_their_paths() {
    let secret = r".env a/.ENV.local prod.env .envrc .npmrc .netrc .pgpass .ssh/id_rsa tls/a.pem
        example.com.key ~/.aws/credentials secrets.yaml .kube/config C:\Users\a\.docker\config.json";
    let public = ".env.example .env.sample .env.template id_rsa.pub credentials.go src/env.rs
        config.json secrets.md .env.d.ts monkey environment.yml";
    for path in secret.split_whitespace() {
        assert!(is_secret_file(path), "{path}");
    }
    for path in public.split_whitespace() {
        assert!(!is_secret_file(path), "{path}");
    }
}

#[test]
fn a_value_is_learnt_from_any_format_and_listing() {
    let lines = [
        "ANYTHING=§",
        "export A=\"§\" # comment",
        "A='§'\r",
        "A=§ # comment",
        "# OLD=§",
        "name = §",
        "  name: §",
        "  - §",
        r#"  "name": "§","#,
        r#"{"a":{"b":"§"},"c":1}"#,
        "machine example.com login app password §",
        "db:5432:*:app:§",
        "URL=postgres://app:§@db/app",
        "§",
    ];
    for prefix in ["", "\u{feff}", "     7\t", "7:", ".env:7:", "  7→"] {
        for line in lines {
            let content = format!("{prefix}{}\n", line.replace('§', "plum-orchard"));
            let redactor = Redactor::with_fingerprints(fingerprints(&content));
            assert_eq!(redactor.text("xplum-orchardx"), format!("x{MASK}x"), "{content:?}");
        }
    }
}

#[test]
fn ordinary_values_are_not_learnt() {
    let content = "# A comment\n[default]\nA=true\nB=8080\nC=debug\nD=development\nE=localhost\n\
        F=http://localhost:3000/api\nG=/var/lib/app\nH=\nI=$OTHER\nJ=30s\nK=info,hyper=warn\n\
        POSTGRES_DB=shopapp\nAWS_REGION=eu-west-1\nexport TZ=Europe/Berlin\nNODE_OPTIONS=--max-old-space-size=4096\nlist:\n";
    assert_eq!(fingerprints(content), []);
}

#[test]
fn a_short_value_is_masked_only_as_a_whole_word() {
    let redactor = Redactor::with_fingerprints(fingerprints("A=shop"));
    assert_eq!(redactor.text("shop workshop"), format!("{MASK} workshop"));
}

#[test]
fn the_number_of_values_is_bounded() {
    let mut content = String::new();
    for number in 0..1000 {
        writeln!(content, "A=value-{number}").unwrap();
    }
    assert_eq!(fingerprints(&content).len(), 256);
}

#[test]
fn damaged_fingerprints_are_ignored() {
    let json = r#"[{"sieve":99999,"len":8,"digest":1},{"sieve":1,"len":0,"digest":1}]"#;
    let damaged: Vec<Fingerprint> = serde_json::from_str(json).unwrap();
    assert_eq!(Redactor::with_fingerprints(damaged).text("cargo build"), "cargo build");
}
