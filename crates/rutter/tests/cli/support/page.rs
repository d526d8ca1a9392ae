use serde_json::{Value, json};
use ureq::http::{Request, Response};

use super::{Daemon, RUTTER, Sandbox};

/// A run of `rutter ui`, called as its page calls it.
pub(crate) struct Page {
    pub(crate) server: Daemon,
    pub(crate) origin: String,
    pub(crate) token: String,
    /// The path of the calls about the project that it was started in.
    pub(crate) project: String,
}

impl Sandbox {
    pub(crate) fn page(&self) -> Page {
        self.page_with(&["--no-open"])
    }

    pub(crate) fn page_with(&self, options: &[&str]) -> Page {
        let server = Daemon::start(self.command(RUTTER).arg("ui").args(options));
        let (origin, token) = server.url.split_once("/?token=").unwrap();
        let (origin, token) = (origin.to_owned(), token.to_owned());
        let mut page = Page { server, origin, token, project: "/api".into() };
        let id = page.get("setup")["projects"][0]["id"].take();
        page.project = format!("/api/projects/{}", id.as_str().unwrap());
        page
    }
}

impl Page {
    /// Sends a request with only these headers. With a body, it is a POST.
    pub(crate) fn send(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Response<String> {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let method = if body.is_empty() { "GET" } else { "POST" };
        let request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        let response = config.build().new_agent().run(request.body(body).unwrap()).unwrap();
        response.map(|mut body| body.read_to_string().unwrap())
    }

    /// Makes a call about the project.
    pub(crate) fn call(&self, path: &str, body: &str) -> Response<String> {
        let bearer = format!("Bearer {}", self.token);
        let headers = [("authorization", bearer.as_str()), ("content-type", "application/json")];
        self.send(&format!("{}/{path}", self.project), &headers, body)
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        let response = self.call(path, "");
        assert_eq!(response.status(), 200, "{}", response.body());
        serde_json::from_str(response.body()).unwrap()
    }

    /// The cards of one group of the inbox.
    pub(crate) fn waiting(&self, group: &str) -> Vec<Value> {
        let items = self.get("inbox?limit=50")["items"].as_array().unwrap().clone();
        items
            .into_iter()
            .filter(|item| item["group"] == group)
            .map(|it| it["card"].clone())
            .collect()
    }

    /// Decides about `card`, and returns the error if that fails.
    pub(crate) fn decide(&self, card: &Value, mut decision: Value) -> Result<(), String> {
        decision["id"] = card["memory"]["id"].clone();
        decision["seen"] = card["seen"].clone();
        let response = self.call("decisions", &json!([decision]).to_string());
        assert_eq!(response.status(), 200, "{}", response.body());
        let outcomes: Value = serde_json::from_str(response.body()).unwrap();
        outcomes[0]["failure"]["error"].as_str().map_or(Ok(()), |error| Err(error.to_owned()))
    }
}
