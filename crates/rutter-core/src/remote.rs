//! Deriving one id for a repository from any form of its remote's URL.

/// The host and path of a git remote, in lower case: `github.com/acme/app` for both
/// `git@github.com:Acme/app.git` and `https://user:token@github.com/acme/app`.
pub fn project_id(url: &str) -> String {
    let (authority, path) = match (url.split_once("://"), url.split_once(':')) {
        (Some((_, rest)), _) => rest.split_once('/').unwrap_or((rest, "")),
        (None, Some((host, path))) if !host.contains('/') => (host, path),
        (None, _) => ("", url),
    };
    let host = authority.rsplit('@').next().unwrap_or_default();
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(host, |(host, _)| host);
    let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
    format!("{host}/{path}").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_a_repository_gives_one_id_without_credentials() {
        for url in [
            "git@Example.com:Acme/app.git",
            "example.com:/acme/app",
            "ssh://git@example.com:2222/acme/app.git",
            "https://user:p@ss@example.com/acme/app/",
            "https://example.com/acme/app.git?token=1",
        ] {
            assert_eq!(project_id(url), "example.com/acme/app", "{url}");
        }
        assert_eq!(project_id("/srv/app.git"), project_id("file:///srv/app"));
        assert_eq!(project_id("/srv/app/.git"), project_id("/srv/app"));
    }
}
