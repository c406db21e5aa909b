//! A stand-in for the Agones SDK, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[derive(Default)]
pub struct State {
    /// Such as `POST /ready {}`, in the order in which they came.
    pub calls: Vec<String>,
    pub is_allocated: bool,
    pub delay: Duration,
    /// How many of the first calls of each kind are answered with an error.
    pub errors: usize,
    /// Acts on the next call, and closes the connection with no answer.
    pub hangs_up: bool,
}

pub struct StandIn {
    pub port: u16,
    pub state: Arc<Mutex<State>>,
}

impl StandIn {
    pub fn start(state: State) -> StandIn {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        thread::spawn(move || {
            for stream in listener.incoming() {
                let state = shared.clone();
                thread::spawn(move || answer(&stream.ok()?, &state));
            }
        });
        StandIn { port, state }
    }

    /// Those that hold `text`.
    pub fn calls(&self, text: &str) -> Vec<String> {
        self.state
            .lock()
            .unwrap()
            .calls
            .iter()
            .filter(|call| call.contains(text))
            .cloned()
            .collect()
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = std::io::read_to_string(reader.take(length.unwrap_or(0))).ok()?;
    let kind = head.first()?.strip_suffix(" HTTP/1.1")?;

    let mut state = state.lock().unwrap();
    let is_error = state.calls.iter().filter(|call| call.starts_with(kind)).count() < state.errors;
    state.calls.push(format!("{kind} {body}"));
    if std::mem::take(&mut state.hangs_up) {
        return None;
    }
    let name = if state.is_allocated { "Allocated" } else { "Ready" };
    let delay = state.delay;
    drop(state);

    thread::sleep(delay);
    let status = if is_error { "500 Internal Server Error" } else { "200 OK" };
    let body = format!(r#"{{"status":{{"state":"{name}"}}}}"#);
    let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()
}
