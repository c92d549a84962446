//! A mock HTTP server on the loopback interface.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// The names are lowercase.
    pub headers: HashMap<String, String>,
    pub body: String,
    /// The number of requests that the server received before this one.
    pub index: usize,
}

impl Request {
    fn read(stream: &TcpStream) -> io::Result<Request> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().take_while(|line| !matches!(line.as_deref(), Ok("")));
        let lines = lines.collect::<io::Result<Vec<_>>>()?;
        let mut words = lines.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(String::from);
        let fields = lines.iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, String> = fields.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
        let body_length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let body = io::read_to_string(reader.take(body_length))?;
        Ok(Request { method: words.next().unwrap(), target: words.next().unwrap(), headers, body, index: 0 })
    }

    pub fn get_header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn get_path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub fn get_parameter(&self, name: &str) -> Option<&str> {
        self.target.split(['?', '&']).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    /// Returns the first offset of the `Range` header, or 0.
    pub fn get_range_start(&self) -> usize {
        self.get_header("range").map_or(0, |range| range["bytes=".len()..].split('-').next().unwrap().parse().unwrap())
    }
}

pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    is_chunked: bool,
    /// The number of body bytes after which the connection is closed.
    cut_offset: Option<usize>,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Reply {
        Reply { status, headers: Vec::new(), body: body.into(), is_chunked: false, cut_offset: None }
    }

    /// Serves the requested range of `file`, with an entity tag that depends on its content.
    pub fn from_file(request: &Request, file: &[u8]) -> Reply {
        let reply = match request.get_header("range") {
            None => Reply::new(200, file),
            Some(_) if request.get_range_start() >= file.len() => Reply::new(416, ""),
            Some(range) => {
                let first = request.get_range_start();
                let last = range.split_once('-').unwrap().1.parse().unwrap_or(usize::MAX).min(file.len() - 1);
                Reply::new(206, &file[first..=last])
                    .with_header("Content-Range", format!("bytes {first}-{last}/{}", file.len()))
            }
        };
        reply.with_header("ETag", format!("\"{:x}\"", crc_fast::crc32_iscsi(file)))
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Reply {
        self.headers.push((name, value.into()));
        self
    }

    pub fn with_chunked_encoding(self) -> Reply {
        Reply { is_chunked: true, ..self }
    }

    /// Closes the connection after `byte_count` bytes of the body, if it has more.
    pub fn cut_after(self, byte_count: usize) -> Reply {
        Reply { cut_offset: Some(byte_count).filter(|&offset| offset < self.body.len()), ..self }
    }

    fn write(self, mut stream: &TcpStream) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Mock\r\nConnection: close\r\n", self.status);
        self.headers.iter().for_each(|(name, value)| head += &format!("{name}: {value}\r\n"));
        let sent = &self.body[..self.cut_offset.unwrap_or(self.body.len())];
        if !self.is_chunked {
            return stream
                .write_all(&[format!("{head}Content-Length: {}\r\n\r\n", self.body.len()).as_bytes(), sent].concat());
        }
        stream.write_all(format!("{head}Transfer-Encoding: chunked\r\n\r\n").as_bytes())?;
        for chunk in sent.chunks(1000) {
            stream.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat())?;
        }
        stream.write_all(if self.cut_offset.is_some() { b"" } else { b"0\r\n\r\n" })
    }
}

type Handler = Box<dyn FnMut(&Request) -> Reply + Send>;

struct State {
    handler: Handler,
    requests: Vec<Request>,
}

/// Handles one connection at a time, so that a client with two open responses would block.
pub struct MockServer {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl MockServer {
    pub fn start(handler: impl FnMut(&Request) -> Reply + Send + 'static) -> MockServer {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { handler: Box::new(handler), requests: Vec::new() }));
        let thread_state = state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Ok(request) = Request::read(&stream) else { continue };
                let mut state = thread_state.lock().unwrap();
                let request = Request { index: state.requests.len(), ..request };
                let reply = (state.handler)(&request);
                state.requests.push(request);
                drop(state);
                // The client may close the connection before the end of the body.
                drop(reply.write(&stream));
            }
        });
        MockServer { url, state }
    }

    /// Replaces the handler and clears the request log.
    pub fn set_handler(&self, handler: impl FnMut(&Request) -> Reply + Send + 'static) {
        *self.state.lock().unwrap() = State { handler: Box::new(handler), requests: Vec::new() };
    }

    /// Returns the request log, and clears it.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}
