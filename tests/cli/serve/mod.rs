//! `aixq serve`, on an ephemeral loopback port.

mod access;
mod api;
mod lichess;
mod load;
mod openapi;
mod output;
mod page;
mod preparation;
mod requests;
mod tablebase;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
    time::Duration,
};

use serde_json::Value;

use crate::support::Sandbox;

struct Server {
    child: Child,
    address: String,
    sandbox: Sandbox,
}

#[derive(Debug)]
struct Response {
    status: u16,
    head: String,
    body: String,
}

impl Response {
    fn read(mut stream: TcpStream) -> Response {
        let mut text = String::new();
        // A server that rejects a request body may reset the connection after its response.
        drop(stream.read_to_string(&mut text));
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Response { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn get_header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    fn expect_json(&self, expected_status: u16) -> Value {
        assert_eq!(self.status, expected_status, "{self:#?}");
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Server {
    fn with_classics(flags: &[&str]) -> Server {
        Server::start(Sandbox::with_classics(), "games.aixq", flags)
    }

    fn from_pgn(pgn: &str) -> Server {
        let sandbox = Sandbox::new();
        sandbox.write_file("games.pgn", pgn);
        sandbox.run(&["index", "games.pgn"]).assert_success();
        Server::start(sandbox, "games.aixq", &[])
    }

    fn start(sandbox: Sandbox, index: &str, flags: &[&str]) -> Server {
        let mut command = sandbox.build_command(&["serve", index, "--listen", "127.0.0.1:0"]);
        let mut child =
            command.args(flags).env("TMPDIR", sandbox.resolve_path("")).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let address = lines.find_map(|line| Some(line.ok()?.split_once("http://")?.1.to_owned())).unwrap();
        Server { child, address, sandbox }
    }

    /// Sends a request and returns the stream without reading the response.
    fn send(&self, request_line: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut head = format!("{request_line} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n", body.len());
        if !headers.iter().any(|header| header.starts_with("host:")) {
            head += &format!("host: {}\r\n", self.address);
        }
        head.extend(headers.iter().flat_map(|header| [header, "\r\n"]));
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        drop(stream.write_all(format!("{head}\r\n{body}").as_bytes()));
        stream
    }

    fn get(&self, path: &str) -> Response {
        Response::read(self.send(&format!("GET {path}"), &[], ""))
    }

    fn post(&self, path: &str, body: Value) -> Response {
        Response::read(self.send(&format!("POST {path}"), &[], &body.to_string()))
    }

    /// Polls `/api/info` until the value at the JSON pointer `pointer` equals `expected`.
    #[track_caller]
    fn wait_until(&self, pointer: &str, expected: u64) {
        let has_expected_value = |_| {
            std::thread::sleep(Duration::from_millis(20));
            // On an overloaded machine even this request may be classified as slow and rejected with 503.
            let response = self.get("/api/info");
            response.status != 503 && response.expect_json(200).pointer(pointer).unwrap() == expected
        };
        assert!((0..3000).any(has_expected_value), "timeout: {pointer} did not become {expected}");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// Returns the property `name` of each object in the array `objects`.
fn extract_column(objects: &Value, name: &str) -> Value {
    objects.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}
