//! Secrets that can be recognised only by the text around them.

use fastrand::Rng;

use super::{ALPHANUMERIC, HEX, assert_none, draw, mistake};

/// Places where any value is a secret.
const CERTAIN: &[&str] = &[
    "DB_PASSWORD=§ make migrate",
    "PGPASSWORD=§ psql -h db",
    "export API_KEY=\"§\" && make",
    "STRIPE_KEY=§",
    "SECRET_KEY_BASE=§",
    "DB_PASS_2='§'",
    "docker run -e MYSQL_PWD=§ -p 80:80 app",
    "PASSWORD=${DB_PASSWORD:-§}",
    "$env:API_TOKEN = \"§\"",
    "[Environment]::SetEnvironmentVariable('DB_PASSWORD','§')",
    "System.setProperty(\"db.password\", \"§\")",
    "$p = ConvertTo-SecureString -String '§' -AsPlainText -Force",
    "deploy.ps1 -Password (convertto-securestring \"§\" -AsPlainText -Force)",
    "'§' | ConvertTo-SecureString -AsPlainText -Force",
    "java -Ddb.password=§ -jar app.jar",
    "//registry.example/:_authToken=§",
    "db:\n  password: §\n  port: 5432",
    "password = §",
    "password:\n  §\nport: 1",
    "mysql --password \\\n  § app",
    "{user: app, password: §}",
    "- name: DB_PASSWORD\n  value: §",
    r#"{"client_secret": "§", "a": 1}"#,
    r#"{"body":"{\"accessToken\":\"§\"}"}"#,
    r#""A=1\nTOKEN=§\nB=2""#,
    r#"const API_KEY: &str = "§";"#,
    r#"static TOKEN: &'static str = "§";"#,
    r#"const password: string = "§";"#,
    "os.environ['GH_TOKEN'] = '§'",
    "'password' => '§',",
    "<password>§</password>",
    r#"<add key="ApiKey" value="§"/>"#,
    "Server=db;Password=§;User Id=sa",
    "CREATE USER app IDENTIFIED BY '§';",
    "alter user app identified with caching_sha2_password by '§';",
    "ALTER ROLE app WITH PASSWORD '§';",
    "machine example.com login app password §",
    "postgres://app:§@db:5432/app",
    "redis://:§@cache",
    "app:§@tcp(db:3306)/app",
    "https://example.com/?access_token=§&page=2",
    "curl -H 'Authorization: Bearer §' example.com",
    r#"{"Authorization": "Basic §"}"#,
    "curl -H \"X-Api-Key: §\" example.com",
    "curl --header 'PRIVATE-TOKEN: §'",
    "tool --password § --verbose",
    "tool --token=§",
    "tool --api-key \"§\"",
    "curl -s -u app:§ example.com",
    "curl https://example.com \\\n  --user 'app:§'",
    "mysql -u root -p§ app",
    "sshpass -p § ssh -p 2222 host",
    "docker login -u app -p § example.com",
    "/usr/bin/redis-cli -a § ping",
    "echo § | docker login -u app --password-stdin",
    "printf '%s' '§' | gh auth login --with-token",
    "docker login --password-stdin <<< §",
    "gh secret set DEPLOY --body §",
    "aws configure set aws_secret_access_key §",
    "npm config set //registry.example/:_authToken §",
];

/// Places where a value is a secret if it is random.
const LIKELY: &[&str] = &[
    "the password is §.",
    "sent Bearer § to the server",
    "use the API key § for staging",
    "Authorization: Custom §",
    "Authorization: §",
    "error: invalid token: § was revoked",
    "TOKEN_GITHUB=§",
    r#"{"auth": "§"}"#,
    "https://§@example.com/a/b.git",
    "curl -u §: example.com",
    "https://example.com/a?X-Amz-Credential=§&X-Amz-Expires=60&X-Amz-Signature=§",
    "https://example.com/a?X-Amz-Security-Token=§&X-Goog-Signature=§",
    "https://example.com/a?sv=2024-05-04&sig=§",
    "https://example.com/a?Expires=1&amp;Signature=§&amp;key=§",
];

#[test]
fn weak_passwords_are_masked_where_the_place_is_certain() {
    for secret in ["hunter2", "swordfish", "123456", "p@ss!w0rd", "pässwörd"] {
        assert_none(CERTAIN.iter().filter_map(|template| mistake(template, secret)));
    }
}

#[test]
fn ninety_nine_in_a_hundred_random_secrets_are_masked_in_each_place() {
    const DRAWS: usize = 400;
    let url_safe = format!("{ALPHANUMERIC}-_");
    let mut rng = Rng::with_seed(1);
    for template in CERTAIN.iter().chain(LIKELY) {
        let missed = (0..DRAWS).filter_map(|turn| {
            let len = rng.usize(24..=64);
            mistake(template, &draw(&mut rng, [ALPHANUMERIC, HEX, &url_safe][turn % 3], len))
        });
        let missed: Vec<_> = missed.collect();
        assert!(missed.len() <= DRAWS / 100, "{missed:#?}");
    }
}

#[test]
fn awkward_values_are_masked_to_their_end() {
    let cases = [
        ("export API_KEY=\"§\"; make", "a b"),
        ("PASSWORD=\"§\" make", r#"a\"b"#),
        ("PASSWORD='§' make", r"it'\''s"),
        ("PASSWORD=§ make", r"a\ b"),
        ("PASSWORD=§&& make", "a&b;c)d"),
        ("PASSWORD='§'", "$ecr3t!"),
        ("PASSWORD=\"§", "cut off"),
        ("PASSWORD=§", "x"),
        ("curl -b § example.com", "session=abc"),
        ("git clone https://§@example.com/a", "Zq8vLm3xTk9w"),
        ("PASSWORD=§", "пароль"),
        ("the password is §", "hunter2x"),
        ("postgres://app:§@db/app", "p@ss"),
        ("postgres://app:§@db/app", "a/b#c"),
        ("curl -H 'Cookie: §' example.com", "theme=dark; sid=abc"),
        ("Authorization: Digest §\nAccept: */*", r#"username="app", response="abc""#),
    ];
    assert_none(cases.iter().filter_map(|(template, secret)| mistake(template, secret)));
}
