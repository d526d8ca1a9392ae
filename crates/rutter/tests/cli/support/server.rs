use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

/// An HTTP server on loopback, for answers that a real one cannot be made to give.
pub(crate) struct Server {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<String>>>,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Answers each request's path and body with a status and a body.
    pub(crate) fn start(answer: impl Fn(&str, &str) -> (u16, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
            heads: Arc::default(),
        };
        let requests = Arc::clone(&server.requests);
        let heads = Arc::clone(&server.heads);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(BufReader::new) {
                let head: Vec<_> = (&mut stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let length = head.iter().find_map(|line| {
                    line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()
                });
                let mut body = String::new();
                (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
                let path = head[0].split(' ').nth(1).unwrap();
                requests.lock().unwrap().push(format!("{path} {body}"));
                heads.lock().unwrap().push(head.join("\n"));
                let (status, body) = answer(path, &body);
                let head = format!(
                    "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}",
                    body.len()
                );
                let _ = write!(stream.get_mut(), "{head}\r\n\r\n{body}");
            }
        });
        server
    }

    /// An address on loopback that was free a moment ago.
    pub(crate) fn free_address() -> String {
        TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
    }

    /// The first line and the headers of each request so far.
    pub(crate) fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }

    /// The path and body of each request so far.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}
