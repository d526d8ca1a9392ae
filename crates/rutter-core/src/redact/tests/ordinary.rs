//! Text that must not be masked, because it is the fix or names something.

use std::borrow::Cow;

use fastrand::Rng;

use super::{ALPHANUMERIC, HEX, Redactor, assert_none, draw, redact};

pub(super) const ORDINARY: &[&str] = &[
    "RUST_LOG=debug cargo test -p foo",
    "mkdir -p a/b && docker run -p 80:80 -u 1000:1000 app",
    "docker run --name mongo -p 27017:27017 mongo",
    "mysql -u root -p app",
    "TOKEN=$GH_TOKEN make",
    "tool --token \"$(gh auth token)\"",
    "token: ${{ secrets.DEPLOY }}",
    "API_KEY=<your-token> make",
    "API_KEY=... make",
    "TOKEN=`cat file`",
    "GITHUB_TOKEN= gh pr list",
    "echo ${TOKEN:+set} ${TOKEN:0:4} ${TOKEN:-}",
    "echo \"$PASS\" | docker login --password-stdin example.com",
    "curl -H \"Authorization: Bearer $TOKEN\" -u \"$USER:$PASS\" example.com",
    "postgres://app:${PASSWORD}@db/app",
    "TOKEN_FILE=/run/token PWD=/x SSH_KEY=~/.ssh/deploy",
    "max_tokens=100 TOKENIZERS_PARALLELISM=false CACHE_KEY=linux-v2",
    "git clone git@github.com:a/b ssh://git@example.com:22/a",
    "http://localhost:3000/@scope/name?key=title",
    "docker://alpine:3.20@sha256:abc",
    "grep -r \"token=\" src | grep \"x\"",
    "usage: tool --token TOKEN",
    "Pass the --token flag, or set API_TOKEN before running it.",
    "error: invalid token: expected ident",
    "unexpected token '}'",
    "password authentication failed for user \"app\"",
    "line 3: API_TOKEN: unbound variable",
    "API_TOKEN is not set",
    "--- PASS: TestRun_SSHDockerSync (0.01s)",
    "src/token.rs:12:5: auth::token::Error",
    "The password is hashed with argon2id; the token is base64url.",
    "Send a Bearer token in the Authorization: Bearer header.",
    "password:\n  type: string",
    "curl -b cookies.txt https://jane@example.com",
    "permissions:\n  id-token: write",
    "struct Login { password: String, token: Option<String> }",
    "let token = lexer.next();",
    "connect(user, password=password)",
    "api_key = os.environ[\"API_KEY\"]",
    "if token == expected {",
    "Keys start with -----BEGIN PRIVATE KEY----- and must be PKCS#8.",
    "All checks pass: `markdownlint`, so pass it to `LoadData`.",
    "openssl req -new -key server.key",
    "GIT_CONFIG_KEY_0=core.hooksPath git commit",
    // The names of secrets, and flags that take none.
    "docker build --secret id=npmrc,src=.npmrc .",
    "helm install db chart --set auth.existingSecret=db-login",
    "gcloud secrets versions access latest --secret=stripe-v2",
    "gcloud run deploy a --set-secrets=DB_PASSWORD=db-pass:latest",
    "ansible-playbook s.yml --ask-become-pass site2.yml",
    "ffmpeg -i a.mp4 -pass 2 -passlogfile ffmpeg2pass out.mp4",
    "./gradlew :auth:test :token:assemble",
    "apt-key adv --recv-keys 3B4FE6ACC0B21F32",
    // Stock values.
    "SECRET_KEY=dev OPENAI_API_KEY=dummy-key flask run",
    "DATABASE_URL=postgres://postgres:postgres@localhost:5433/test cargo test",
    "pip install sk-learn-compatible-estimator",
];

#[test]
fn commands_errors_prose_and_code_stay() {
    let altered = ORDINARY.iter().filter(|text| redact(text) != **text);
    assert_none(altered.map(|text| format!("{text}  =>  {}", redact(text))));
}

#[test]
fn hashes_and_ids_stay() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1000 {
        let uuid = [8, 4, 4, 4, 12].map(|len| draw(&mut rng, HEX, len)).join("-");
        let [commit, sha256] = [40, 64].map(|len| draw(&mut rng, HEX, len));
        let id = draw(&mut rng, "0123456789abcdefghijklmnopqrstuv", 26);
        let call = draw(&mut rng, ALPHANUMERIC, 22);
        let text = format!("{commit} sha256:{sha256} key={uuid} {id} toolu_01{call} call_12");
        assert_eq!(redact(&text), text);
    }
}

#[test]
fn clean_text_is_not_copied() {
    assert!(matches!(Redactor::default().text("cargo build"), Cow::Borrowed("cargo build")));
}
