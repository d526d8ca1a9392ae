//! Ollama's HTTP API. All that is sent has been through the redactor.

use std::time::Duration;

use rutter_core::recall::vector::Vector;
use rutter_core::redact::Redactor;
use rutter_core::text;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::address;
use crate::{Workspace, http};

/// Ollama could not help.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No model is configured for the job.
    #[error("{0} is not set")]
    Unset(&'static str),
    /// It gave no answer in time.
    #[error("Ollama at {0} did not help: timeout")]
    Slow(String),
    /// It answers, but had no time to embed every memory that a search needs.
    #[error("Ollama has not embedded every memory yet, so this search did without it")]
    Behind,
    /// It is not running, or refused the request.
    #[error("Ollama at {host} did not help: {problem}")]
    Failed {
        /// Where it was asked.
        host: String,
        /// What went wrong.
        problem: String,
    },
}

pub(super) struct Client {
    host: String,
    redactor: Redactor,
}

impl Client {
    pub(super) fn new(workspace: &Workspace) -> Self {
        let configured = workspace.settings().ollama_host.as_deref();
        let inherited = workspace.env().variables.get("OLLAMA_HOST").map(String::as_str);
        let host = address::url(configured.or(inherited).unwrap_or_default());
        Self { host, redactor: workspace.redactor() }
    }

    /// One vector for each of `texts`.
    pub(super) fn embed(
        &self,
        model: &str,
        texts: &[&str],
        wait: Duration,
    ) -> Result<Vec<Vector>, Error> {
        #[derive(Deserialize)]
        struct Reply {
            embeddings: Vec<Vec<f32>>,
        }
        let reply: Reply = self.post("embed", &json!({ "model": model, "input": texts }), wait)?;
        let vectors: Vec<_> = reply
            .embeddings
            .iter()
            .filter_map(|values| Some(Vector::quantised(values)?.0))
            .collect();
        if vectors.len() == texts.len() {
            Ok(vectors)
        } else {
            Err(self.failed("it gave too few vectors"))
        }
    }

    /// The reply of `model` to `prompt`, in at most this many `tokens`. It can be empty, as when
    /// a model spends them all on thinking.
    pub(super) fn chat(
        &self,
        model: &str,
        instruction: &str,
        prompt: &str,
        tokens: u32,
        wait: Duration,
    ) -> Result<String, Error> {
        let messages = [
            json!({ "role": "system", "content": instruction }),
            json!({ "role": "user", "content": prompt }),
        ];
        let options = json!({ "temperature": 0, "num_predict": tokens });
        let request = json!({ "model": model, "messages": messages, "stream": false, "think": false, "options": options });
        let reply: Value = self.post("chat", &request, wait)?;
        Ok(reply["message"]["content"].as_str().unwrap_or_default().trim().to_owned())
    }

    fn post<T: DeserializeOwned>(
        &self,
        call: &str,
        request: &Value,
        wait: Duration,
    ) -> Result<T, Error> {
        let client = http::client()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(wait));
        let post = client
            .build()
            .new_agent()
            .post(format!("{}/api/{call}", self.host))
            .content_type("application/json");
        let unanswered = |error: ureq::Error| match error {
            ureq::Error::Timeout(_) => Error::Slow(self.shown_host()),
            other => self.failed(http::cause(other)),
        };
        let mut response = post.send(self.redactor.json(request).as_str()).map_err(unanswered)?;
        let body = response.body_mut().read_to_string().map_err(unanswered)?;
        if !response.status().is_success() {
            return Err(self.failed(format!(
                "{} {}",
                response.status(),
                text::clip(body.trim(), 200)
            )));
        }
        serde_json::from_str(&body).map_err(|error| self.failed(error))
    }

    pub(super) fn failed(&self, problem: impl std::fmt::Display) -> Error {
        Error::Failed { host: self.shown_host(), problem: problem.to_string() }
    }

    fn shown_host(&self) -> String {
        self.redactor.text(&http::shown(&self.host)).into_owned()
    }
}
