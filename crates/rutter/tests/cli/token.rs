//! The daemon's token: the one that it makes, who gets that, and one that cannot be read.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;

use crate::support::{Sandbox, assert_private, symlink};

const LIST: [&str; 3] = ["list", "--store", "daemon"];
const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];
const CONFIG: &str = "../home/.config/rutter/config.yaml";

#[test]
fn by_default_only_this_users_clients_get_in() {
    let owner = Sandbox::new();
    owner.remember("Private", &["--store", "user"]);
    let mut daemon = owner.serve();
    let file = owner.data_dir().join("tokens").join(daemon.address());
    assert_eq!(daemon.line(), format!("Its token is in {}", file.display()));
    assert_private(&file);

    for url in [daemon.url.clone(), daemon.address().replace("127.0.0.1", "localhost")] {
        assert_eq!(owner.with("RUTTER_DAEMON_URL", url).titles_of(&LIST), ["Private"]);
    }
    let stranger = Sandbox::new().with("RUTTER_DAEMON_URL", &daemon.url);
    assert!(stranger.rutter(&LIST).error().contains("token is missing or wrong"));
}

#[test]
fn a_token_that_was_made_goes_to_no_other_daemon() {
    let owner = Sandbox::new();
    let own = owner.serve();
    // This one would let the client in if it were sent that token.
    let host = Sandbox::new().with("RUTTER_DAEMON_TOKEN", &own.token);
    let other = host.serve();
    let client = owner.with("RUTTER_DAEMON_URL", &other.url);
    assert!(client.rutter(&LIST).error().contains("token is missing or wrong"));
}

#[test]
fn whoever_takes_the_port_of_a_dead_daemon_is_not_called() {
    let owner = Sandbox::new();
    let daemon = owner.serve();
    let address = daemon.address().to_owned();
    let first_token = daemon.token.clone();
    drop(daemon);

    let squatter = TcpListener::bind(&address).unwrap();
    squatter.set_nonblocking(true).unwrap();
    let client = owner.with("RUTTER_DAEMON_URL", &address);
    assert!(client.rutter(&LIST).error().contains("it is not running"));
    assert_eq!(squatter.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    drop(squatter);

    let again = owner.serve_with(&["--listen", &address]);
    assert_ne!(again.token, first_token);
    client.rutter(&LIST).ok();
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_token_that_cannot_be_read_stops_the_daemon() {
    let sandbox = Sandbox::without_git();
    for (yaml, cause) in [
        ("daemon: {token: 4815162342}", "daemon.token is not text"),
        ("daemon: {token: [4815162342]}", "daemon.token is not text"),
        ("daemon: token 4815162342", "daemon is not a mapping"),
        ("daemon: {token: '4815162342", "config.yaml"),
        ("daemon:\n  token: |\n    4815162342\n", "printable ASCII"),
    ] {
        sandbox.write(CONFIG, yaml);
        let error = sandbox.rutter(&SERVE).error();
        assert!(error.contains(cause) && !error.contains("4815162342"), "{yaml}: {error}");
    }

    fs::remove_file(sandbox.cwd.join(CONFIG)).unwrap();
    let not_utf8 = sandbox.through(r#"RUTTER_DAEMON_TOKEN=$(printf 'caf\351') exec "$@""#);
    assert!(not_utf8.rutter(&SERVE).error().contains("printable ASCII"));
    symlink("not-mounted", sandbox.cwd.join(CONFIG)).unwrap();
    assert!(sandbox.rutter(&SERVE).error().contains("it is not a file"));
}
