//! Ollama's HTTP API. All that is sent has been through the redactor.

use std::time::Duration;

use rutter_core::recall::vector::Vector;
use rutter_core::redact::Redactor;
use rutter_core::text;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Workspace, http};

const DEFAULT_HOST: &str = "http://localhost:11434";
const DEFAULT_PORT: u16 = 11434;

/// Ollama could not help.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No model is configured for the job.
    #[error("{0} is not set")]
    Unset(&'static str),
    /// It is not running, was too slow, or refused the request.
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
        let host = configured.unwrap_or(DEFAULT_HOST).trim_end_matches('/');
        // As in Ollama's own `OLLAMA_HOST`, the scheme and the port may be left out.
        let host = match (host.contains("://"), host.contains(':')) {
            (true, _) => host.to_owned(),
            (false, true) => format!("http://{host}"),
            (false, false) => format!("http://{host}:{DEFAULT_PORT}"),
        };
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

    /// The reply of `model` to `prompt`, in at most this many `tokens`.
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
        match reply["message"]["content"].as_str().unwrap_or_default().trim() {
            "" => Err(self.failed("it said nothing")),
            answer => Ok(answer.to_owned()),
        }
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
        let mut response =
            post.send(self.redactor.json(request).as_str()).map_err(|error| self.failed(error))?;
        let body = response.body_mut().read_to_string().map_err(|error| self.failed(error))?;
        if !response.status().is_success() {
            return Err(self.failed(format!(
                "{} {}",
                response.status(),
                text::clip(body.trim(), 200)
            )));
        }
        serde_json::from_str(&body).map_err(|error| self.failed(error))
    }

    fn failed(&self, problem: impl std::fmt::Display) -> Error {
        Error::Failed {
            host: self.redactor.text(&self.host).into_owned(),
            problem: problem.to_string(),
        }
    }
}
