//! Which files hold secrets, going by their paths.

/// Whole file names, with as much of the directory as it takes to be sure.
#[rustfmt::skip]
const PATHS: &[&str] = &[
    ".aws/config", ".dev.vars", ".docker/config.json", ".dockercfg", ".dockerconfigjson", ".envrc",
    ".flaskenv", ".git-credentials", ".htpasswd", ".kube/config", ".m2/settings.xml", ".my.cnf",
    ".netrc", ".npmrc", ".pgpass", ".pypirc", ".s3cfg", ".terraformrc", ".vault-token",
    ".vault_pass", "_netrc", "age/keys.txt", "auth.json", "gh/hosts.yml", "kubeconfig",
    "pgpass.conf", "rclone.conf",
];

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "env", "jks", "key", "keystore", "kubeconfig", "p12", "p8", "pem", "pfx", "ppk", "secret",
    "secrets", "tfstate", "tfvars", "token",
];

const KEY_PREFIXES: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];

/// Words that mark a data file, as in `secrets.yaml` and `client_secret_1.json`.
const WORDS: &[&str] = &["credentials", "secret", "secrets"];
const DATA_EXTENSIONS: &[&str] =
    &["cfg", "conf", "csv", "ini", "json", "properties", "toml", "txt", "xml", "yaml", "yml"];

/// Words that mark a copy meant to be committed.
const PUBLIC_WORDS: &[&str] = &["dist", "example", "sample", "schema", "template", "tmpl", "tpl"];

/// Public halves of keys, and code or prose about secrets, such as `.env.d.ts`.
const PUBLIC_EXTENSIONS: &[&str] = &["go", "js", "md", "mjs", "pub", "py", "rb", "rs", "ts"];

/// Whether the file at `path` exists to hold secrets: `.env`, a private key, a tool's credentials.
pub fn is_secret_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace('\\', "/");
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let has_extension = |list: &[&str]| extension.is_some_and(|it| list.contains(&it));
    let has_word = |list: &[&str]| name.split(['.', '-', '_']).any(|word| list.contains(&word));

    // The `example` of `example.com.key` is a host.
    let is_copy = has_word(PUBLIC_WORDS) && !has_extension(&["key", "pem"]);
    if is_copy || has_extension(PUBLIC_EXTENSIONS) {
        return false;
    }
    let is_listed = |listed: &&str| {
        path.strip_suffix(listed).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    let is_data = has_extension(DATA_EXTENSIONS) || !name.trim_start_matches('.').contains('.');
    PATHS.iter().any(is_listed)
        || has_extension(EXTENSIONS)
        || [".env.", ".env-", ".env_", ".envrc."].iter().any(|prefix| name.starts_with(prefix))
        || KEY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (is_data && (has_word(WORDS) || name.replace('_', "-").contains("service-account")))
        || directory.ends_with("/run/secrets")
}
