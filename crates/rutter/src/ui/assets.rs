//! The page's files, which are built into the binary.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse};

macro_rules! files {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = files![
    "api.js",
    "app.js",
    "chart.js",
    "dom.js",
    "editor.js",
    "form.js",
    "format.js",
    "icon.svg",
    "keys.js",
    "parts.js",
    "route.js",
    "shell.js",
    "split.js",
    "style.css",
    "toast.js",
    "verbs.js",
    "views/effect.js",
    "views/handoff.js",
    "views/history.js",
    "views/inbox.js",
    "views/item.js",
    "views/memories.js",
    "views/memory.js",
    "views/opening.js",
];

pub(super) async fn page() -> Html<&'static str> {
    Html(include_str!("page/index.html"))
}

pub(super) async fn asset(Path(name): Path<String>) -> Result<impl IntoResponse, StatusCode> {
    let (_, text) = ASSETS.iter().find(|(known, _)| *known == name).ok_or(StatusCode::NOT_FOUND)?;
    let content_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(([(CONTENT_TYPE, content_type)], *text))
}
