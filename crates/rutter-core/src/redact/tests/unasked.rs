//! Text that Rutter takes unasked, where looking like a secret is enough.

use fastrand::Rng;
use serde_json::json;

use super::ordinary::ORDINARY;
use super::{ALPHANUMERIC, HEX, MASK, Redactor, assert_none, draw};
use crate::redact::{Redacted, likely_secrets_in, secrets_in};

fn unasked(text: &str) -> String {
    Redactor::default().unasked(text).into_owned()
}

#[test]
fn a_random_literal_is_masked_in_places_that_no_pattern_knows() {
    let mut rng = Rng::with_seed(3);
    for template in [
        "§",
        "mc alias set s3 https://s3.example.com admin §",
        "tool --from-literal=signing=§ run",
        "curl 'https://example.com/api/run?code=§&page=2'",
        "curl https://example.com/hooks/§",
        "echo 'db:5432:app:app:§' >> ~/.pgpass",
        "bash: export: `§': not a valid identifier",
        "\x1b[31m§\x1b[0m",
        "I used **§**.",
        "キーは§です",
    ] {
        for _ in 0..100 {
            let secret = draw(&mut rng, ALPHANUMERIC, 32);
            assert_eq!(unasked(&template.replace('§', &secret)), template.replace('§', MASK));
        }
    }
}

#[test]
fn hexadecimal_digits_are_judged_by_the_words_near_them() {
    let mut rng = Rng::with_seed(4);
    for (template, len, is_masked) in [
        ("tool -k §", 32, true),
        ("tool -k §", 64, true),
        ("wandb login §", 40, true),
        ("§ is the access token", 40, true),
        ("It broke in §", 40, false),
        ("Fix the token check in commit §", 40, false),
        ("docker exec § sh", 12, false),
        ("docker pull a@sha256:§", 64, false),
        ("§  a.tar.gz", 64, false),
        ("trace_id=§", 32, false),
        ("cat /var/lib/docker/§/log", 64, false),
    ] {
        let text = template.replace('§', &draw(&mut rng, HEX, len));
        let expected = if is_masked { template.replace('§', MASK) } else { text.clone() };
        assert_eq!(unasked(&text), expected);
    }
}

#[test]
fn a_chosen_password_is_masked_by_its_shape_and_the_words_near_it() {
    for (template, password) in [
        ("use § there", "Falcon2013!"),
        ("lftp -u web,§ example.com", "guitar1015"),
        ("sqlplus hr/§@//db:1521/x", "violetPancake180"),
        ("it asks for a password, type §", "Will0w23"),
        ("La contraseña del servidor es §", "harbor9"),
        ("The zip is encrypted with §", "mango-tiger-violet-comet"),
        ("The passphrase for the disk: '§'", "guitar dragon pepper willow"),
    ] {
        assert_eq!(unasked(&template.replace('§', password)), template.replace('§', MASK));
    }
}

#[test]
fn names_paths_versions_and_ids_stay() {
    let harmless = [
        "cargo build --target x86_64-unknown-linux-musl -p xcodeproj2cmake",
        "conda activate python311 && npm i node@20 pydocstyle==6.3.0rc1",
        "The token comes from getEnvApiKey, through parseHTTPReplyV2WithRetry.",
        "ls /tmp/tmp.X8aB3kd9Qz/dist/index-BkD3x9QaZ7fj.js index-BkD3x9QaZ7fj.js",
        "kubectl logs token-service-7d9f8c6b54-x2lqp",
        "git diff d8a071d9~1..HEAD --format=%H%n%an%n%s; date +%Y%m%dT%H%M%SZ",
        "tool --id Zq8vLm3xTk9wB2nR toolu_01Zq8vLm3xTk9wB2nR PRRT_kwDOZq8vLm3xTk9w",
        "wanted sha512-cChvBLWqPB4NGol3mSM1v1KC5WdJHDxj",
        "job 01J1G142W0D2MVHC0G9E7E7CVD in 9380a556-ccd9-4a12-965c-542ee8867519",
        "echo ===DIFFSTAT=== #1258/#1260",
    ];
    let altered = ORDINARY.iter().chain(&harmless).filter(|text| unasked(text) != **text);
    assert_none(altered.map(|text| format!("{text}  =>  {}", unasked(text))));
}

#[test]
fn a_masked_value_spreads_unless_it_may_be_a_common_word() {
    for (text, value, spreads) in [
        ("curl -u app:swordfish example.com", "swordfish", true),
        ("run Zq8vLm3xTk9wB2nR", "Zq8vLm3xTk9wB2nR", true),
        ("RELEASE_TOKEN=github", "github", false),
        ("token = lexer_token", "lexer_token", false),
    ] {
        assert!(!unasked(text).contains(value), "{text}");
        let redactor = Redactor::with_fingerprints(secrets_in(text));
        assert_eq!(redactor.text(value) == MASK, spreads, "{text}");
    }
    assert_eq!(likely_secrets_in("Zq8vLm3xTk9wB2nR password='username'"), []);
}

#[test]
fn redacting_again_also_masks_what_normalising_left_of_a_value() {
    let redactor = Redactor::with_fingerprints(secrets_in("--password Hunter22"));
    let stored = json!({ "line": "no Hunter22", "signature": "make: no hunter0" });
    let masked = redactor.again(&stored).unwrap();
    assert_eq!(masked.as_str(), r#"{"line":"no [REDACTED]","signature":"make: no [REDACTED]"}"#);
    assert_eq!(redactor.again(&json!({ "line": "make" })), None);

    let line = masked.fitted(stored.to_string().len());
    assert_eq!(line.len(), stored.to_string().len());
    assert_eq!(Redacted::widened(&line).trim_end(), masked.as_str());
}
