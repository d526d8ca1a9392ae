//! How much redaction catches, on credentials that are generated from their issuers' formats and not
//! from Rutter's table. `cargo test --test cli redaction -- --nocapture` prints the figure.

use serde_json::json;

use crate::support::Sandbox;

const SAMPLES: usize = 25;

/// `{X20}` is 20 random characters: `a` alphanumeric, `h` hex, `d` digits, `U` upper case and digits,
/// `b` base64, `u` URL-safe base64, `p` those of a password. The longest random part is the secret.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    // Known by their form.
    "AKIA{U16}", "ghp_{a36}", "gho_{a36}", "ghs_{a36}", "github_pat_{a22}_{a59}", "glpat-{u20}", "glrt-{u20}",
    "xoxb-{d12}-{d13}-{a24}", "xoxp-{d12}-{d12}-{d13}-{h32}", "xapp-1-{U11}-{d13}-{h64}", "https://hooks.slack.com/services/T{U9}/B{U10}/{a24}",
    "sk_live_{a24}", "rk_live_{a99}", "whsec_{a32}", "sk-ant-api03-{u93}AA", "sk-proj-{u74}T3BlbkFJ{u74}", "sk-{a20}T3BlbkFJ{a20}",
    "AIza{u35}", "GOCSPX-{u28}", "ya29.{u120}", "npm_{a36}", "pypi-AgEIcHlwaS5vcmc{u90}", "rubygems_{h48}", "hf_{a34}", "gsk_{a52}",
    "r8_{a37}", "pplx-{a48}", "SG.{u22}.{u43}", "key-{h32}", "shpat_{h32}", "sq0atp-{u22}", "dop_v1_{h64}", "dapi{h32}", "dckr_pat_{u27}",
    "hvs.{u95}", "dp.pt.{a43}", "lin_api_{a40}", "ntn_{d11}{a35}", "PMAK-{h24}-{h34}", "pul-{h40}", "glsa_{a32}_{h8}", "sntryu_{h64}",
    "tskey-auth-{a12}CNTRL-{a32}", "pscale_tkn_{u43}", "sbp_{h40}", "ATATT3xFfGF0{u170}={U8}", "{a14}.atlasv1.{a67}", "AGE-SECRET-KEY-1{U58}",
    "{d10}:AA{u33}", "https://discord.com/api/webhooks/{d19}/{u68}", "eyJhbGciOiJIUzI1NiJ9.eyJ{u60}.{u43}",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n{b70}\n{b70}\n-----END OPENSSH PRIVATE KEY-----",
    // Known by what stands beside them.
    "aws_secret_access_key = {b40}", "export AWS_SESSION_TOKEN={b200}", "AccountName=app;AccountKey={b86}==", "https://app.blob.core.windows.net/x?sv=2024&sig={a43}%3D",
    "TWILIO_AUTH_TOKEN={h32}", "DD_API_KEY={h32}", "HEROKU_API_KEY={h8}-{h4}-{h4}-{h4}-{h12}", "postgres://app:{a16}@db:5432/app",
    "mongodb+srv://app:{a16}@cluster.example.com", "redis://:{a24}@cache:6379", "Server=db;User Id=sa;Password={a14};", "DB_PASSWORD='{p16}'",
    "curl -H 'Authorization: Bearer {u40}' https://example.com", "curl -H 'Authorization: Basic {b28}' https://example.com",
    "curl -u admin:{a12} https://example.com", "curl -H 'X-Api-Key: {h32}' https://example.com", "Cookie: sessionid={a32}",
    "mysql -u root -p{a12} app", "docker login -u me -p {a20}", "sshpass -p '{p12}' ssh host", "{\"client_secret\": \"{u40}\"}",
    "password: \"{p14}\"", "//registry.example.com/:_authToken={h8}-{h4}-{h4}-{h4}-{h12}", "CREATE USER app WITH PASSWORD '{a14}';",
];

const SURROUNDINGS: [&str; 5] = [
    "§",
    "It failed with § in the log.",
    "step 3: §\nstep 4: done",
    "```\n§\n```",
    "\x1b[31m§\x1b[0m",
];

/// A text of `kind`, and its secret.
fn generate(kind: &str, random: &mut fastrand::Rng) -> (String, String) {
    const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    let mut parts = kind.split('{');
    let (mut text, mut secret) = (parts.next().unwrap().to_owned(), String::new());
    for part in parts {
        let (class, rest) = part.split_at(1);
        let Some((Ok(length), rest)) =
            rest.split_once('}').map(|(length, rest)| (length.parse(), rest))
        else {
            text.extend(["{", part]);
            continue;
        };
        let alphabet = match class {
            "h" => "0123456789abcdef".to_owned(),
            "d" => "0123456789".to_owned(),
            "U" => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".to_owned(),
            "b" => format!("{ALPHANUMERIC}+/"),
            "u" => format!("{ALPHANUMERIC}-_"),
            "p" => format!("{ALPHANUMERIC}!#$%&*+-@^_"),
            _ => ALPHANUMERIC.to_owned(),
        };
        let drawn: String = (0..length)
            .map(|_: usize| char::from(random.choice(alphabet.bytes()).unwrap()))
            .collect();
        text.extend([&drawn, rest]);
        secret = std::cmp::max_by_key(secret, drawn, String::len);
    }
    (text, secret)
}

#[test]
fn every_generated_credential_is_caught() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let samples: Vec<_> = KINDS
        .iter()
        .flat_map(|kind| [kind; SAMPLES])
        .map(|kind| (kind, generate(kind, &mut random)))
        .collect();
    sandbox.import(samples.iter().enumerate().map(|(number, (_, (text, _)))| {
        json!({ "title": number.to_string(), "body": SURROUNDINGS[number % SURROUNDINGS.len()].replace('§', text) })
    }));
    let stored = sandbox.json(&["list"]);
    let stored = stored.as_array().unwrap();
    assert_eq!(stored.len(), samples.len());
    let miss = |memory: &serde_json::Value| {
        let (kind, (_, secret)) =
            &samples[memory["title"].as_str().unwrap().parse::<usize>().unwrap()];
        let body = memory["body"].as_str().unwrap();
        // Eight characters in a row are a leak.
        (8..=secret.len())
            .any(|end| body.contains(&secret[end - 8..end]))
            .then(|| format!("{kind:?}: {body:?}"))
    };
    let missed: Vec<_> = stored.iter().filter_map(miss).collect();
    println!(
        "{} of {} caught, of {} kinds\n{}",
        samples.len() - missed.len(),
        samples.len(),
        KINDS.len(),
        missed.join("\n")
    );
    assert!(missed.is_empty());
}
