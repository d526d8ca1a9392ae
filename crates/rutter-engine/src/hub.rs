//! Downloading from Hugging Face or a mirror of it, under the variables that its own client reads.

use std::io::{self, Read};
use std::time::Duration;

use ureq::Error::StatusCode;
use ureq::config::RedirectAuthHeaders;

use crate::http;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";

/// How long the hub may be silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` allows more.
const MIN_WAIT_SECONDS: u32 = 30;

pub(crate) struct Hub<'a> {
    pub(crate) endpoint: String,
    variable: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Hub<'a> {
    pub(crate) fn new(variable: &'a dyn Fn(&str) -> Option<String>) -> Self {
        let endpoint = variable("HF_ENDPOINT");
        let endpoint = endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT).trim().trim_end_matches('/');
        Self { endpoint: endpoint.to_owned(), variable }
    }

    /// Starts the download of one `file` of `model`. A mirror that lacks the `revision` is asked for
    /// the main branch, so the caller has to check what arrives.
    pub(crate) fn open(&self, model: &str, revision: &str, file: &str) -> io::Result<impl Read> {
        if self.is_on("HF_HUB_OFFLINE") {
            return Err(io::Error::other("HF_HUB_OFFLINE is set"));
        }
        let agent = self.agent()?;
        let token = (self.variable)("HF_TOKEN");
        let token = token.filter(|_| !self.is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"));
        let get = |revision: &str| {
            let url = format!("{}/{model}/resolve/{revision}/{file}", self.endpoint);
            let Some(token) = &token else { return agent.get(&url).call() };
            let bearer = format!("Bearer {}", token.trim());
            match agent.get(&url).header("Authorization", bearer).call() {
                // The hub refuses an expired token even for a public model.
                Err(StatusCode(401)) => agent.get(&url).call(),
                response => response,
            }
        };
        let response = match get(revision) {
            Err(StatusCode(404)) => get("main"),
            response => response,
        };
        Ok(response.map_err(http::cause)?.into_body().into_reader())
    }

    fn agent(&self) -> io::Result<ureq::Agent> {
        let allowed = (self.variable)("HF_HUB_DOWNLOAD_TIMEOUT");
        let allowed: u32 = allowed.and_then(|text| text.trim().parse().ok()).unwrap_or_default();
        let wait = Some(Duration::from_secs(allowed.max(MIN_WAIT_SECONDS).into()));
        let config = http::client()
            .proxy(http::proxy_for(&self.endpoint, self.variable)?)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_recv_response(wait)
            .timeout_per_read(wait);
        Ok(config.build().new_agent())
    }

    fn is_on(&self, name: &str) -> bool {
        let value = (self.variable)(name).unwrap_or_default().to_lowercase();
        matches!(value.trim(), "1" | "on" | "true" | "yes")
    }
}
