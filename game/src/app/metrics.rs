//! The Prometheus endpoint. A fixed number of threads each answer one request at a time, from the
//! statistics that the server last published.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::clock::Clock;
use super::failure::Failure;
use super::server_stats::{ServerStats, SharedStats, TICK_BUCKETS_US};

const THREADS: usize = 4;
const MAX_REQUEST_BYTES: usize = 8192;
const MAX_HEADERS: usize = 64;
/// Applies to the whole request, so that a client cannot hold a thread by sending a byte at a time.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

/// Answers until the process ends.
pub fn serve(listener: TcpListener, shared_stats: &SharedStats) -> Result<(), Failure> {
    let listener = Arc::new(listener);
    for _ in 0..THREADS {
        let listener = listener.clone();
        let shared_stats = shared_stats.clone();
        let accept = move || {
            for stream in listener.incoming() {
                match stream.map(|stream| answer(stream, &shared_stats)) {
                    Ok(Ok(())) => {}
                    Ok(Err(error)) => tracing::debug!(%error, "a request for metrics failed"),
                    Err(_) => thread::sleep(PAUSE_AFTER_ERROR),
                }
            }
        };
        let thread = thread::Builder::new().name("metrics".into()).spawn(accept);
        thread.map_err(Failure::cannot("start a thread"))?;
    }
    Ok(())
}

fn answer(mut stream: TcpStream, shared_stats: &SharedStats) -> io::Result<()> {
    let (status, body) = match read_request(&mut stream)? {
        None => ("400 Bad Request", String::new()),
        Some((method, _)) if method != "GET" => ("405 Method Not Allowed", String::new()),
        Some((_, path)) if path.split('?').next() == Some("/metrics") => {
            ("200 OK", prometheus_text(&shared_stats.read()))
        }
        Some(_) => ("404 Not Found", "The metrics are at /metrics\n".into()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nAllow: GET\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    stream.set_write_timeout(Some(REQUEST_TIMEOUT))?;
    stream.write_all(response.as_bytes())
}

/// The method and the path; `None` for a request that is malformed or too long.
fn read_request(stream: &mut TcpStream) -> io::Result<Option<(String, String)>> {
    let clock = Clock::start();
    let mut bytes = [0; MAX_REQUEST_BYTES];
    let mut filled = 0;
    loop {
        let left = REQUEST_TIMEOUT.checked_sub(clock.now()).ok_or(io::ErrorKind::TimedOut)?;
        stream.set_read_timeout(Some(left))?;
        let count = stream.read(&mut bytes[filled..])?;
        filled += count;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&bytes[..filled]) {
            Ok(httparse::Status::Complete(_)) => {
                return Ok(request.method.map(String::from).zip(request.path.map(String::from)));
            }
            Ok(httparse::Status::Partial) if count > 0 && filled < bytes.len() => {}
            _ => return Ok(None),
        }
    }
}

fn prometheus_text(stats: &ServerStats) -> String {
    let mut text = String::new();
    let counters = [
        ("players_joined_total", "Players who have joined.", stats.players_joined),
        ("packets_rejected_total", "Junk, forged or repeated datagrams.", stats.packets_rejected),
        ("corrections_total", "Predictions that the server corrected.", stats.corrections),
        ("shots_accepted_total", "Shots that were judged.", stats.shots_accepted),
        ("shots_clamped_total", "Shots judged at another time than claimed.", stats.shots_clamped),
        ("shots_refused_total", "Shots that were not judged.", stats.shots_refused),
    ];
    for (name, help, count) in counters {
        text += &format!("{}hindsight_{name} {count}\n", heading(name, "counter", help));
    }
    let worst_off_bandwidth = stats.worst_off.map_or(0, |(_, link)| link.bandwidth);
    let gauges = [
        ("players", "Players connected, with bots and the host.", stats.players as f32),
        ("loss_ratio", "Recent loss on the way to players: the mean.", stats.mean_loss),
        ("worst_loss_ratio", "Recent loss on the way to players: the worst.", stats.worst_loss),
        ("players_congested", "Players whose link is too narrow.", stats.players_congested as f32),
        (
            "worst_bandwidth_bytes_per_second",
            "The estimate of the path to the worst-off player.",
            worst_off_bandwidth as f32,
        ),
        (
            "worst_queue_delay_seconds",
            "The longest queue on the way to a player.",
            stats.worst_queue_delay.as_secs_f32(),
        ),
    ];
    for (name, help, value) in gauges {
        text += &format!("{}hindsight_{name} {value}\n", heading(name, "gauge", help));
    }
    text += &heading("tick_seconds", "histogram", "The time that a tick takes.");
    for (bound, count) in TICK_BUCKETS_US.into_iter().zip(stats.ticks_within) {
        let seconds = bound as f64 / 1e6;
        text += &format!("hindsight_tick_seconds_bucket{{le=\"{seconds}\"}} {count}\n");
    }
    let count = stats.ticks;
    let sum = stats.tick_time.as_secs_f64();
    text + &format!(
        "hindsight_tick_seconds_bucket{{le=\"+Inf\"}} {count}\n\
         hindsight_tick_seconds_sum {sum}\nhindsight_tick_seconds_count {count}\n"
    )
}

fn heading(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP hindsight_{name} {help}\n# TYPE hindsight_{name} {kind}\n")
}
