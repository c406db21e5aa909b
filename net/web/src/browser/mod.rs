//! A client's session, on the browser's own WebTransport.

mod bindings;

use std::cell::Cell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use bindings::{BrowserSession, Writer, object};
use hindsight_net::transport::PeerId;
use js_sys::{Array, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_time::Instant;

use crate::{CertificateHash, Error, SessionState, SessionWatch};

/// The browser's congestion control cannot be turned off. What it holds back for longer than this is
/// dropped, so `net` sees loss and not a growing queue.
const OUTGOING_MAX_AGE: Duration = Duration::from_millis(100);
const DATAGRAM_SETTINGS: [(&str, u32); 6] = [
    ("outgoingMaxAge", OUTGOING_MAX_AGE.as_millis() as u32),
    ("incomingMaxAge", 1000),
    // Room for what one frame sends, and for what arrives while the page is busy with one. Each has a
    // name in the standard, and an older one.
    ("outgoingMaxBufferedDatagrams", 32),
    ("outgoingHighWaterMark", 32),
    ("incomingMaxBufferedDatagrams", 256),
    ("incomingHighWaterMark", 256),
];
/// Some browsers never give up by themselves.
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);
/// Time for the last datagrams to leave, which say goodbye to the server. Closing drops them.
const LINGER: Duration = Duration::from_millis(200);

pub struct Connector {
    url: String,
    hashes: Vec<CertificateHash>,
    session: Option<(BrowserSession, Writer)>,
    /// Since when every write has found an earlier one still waiting.
    blocked_since: Option<Instant>,
}

impl Connector {
    pub fn new(server: &str, hashes: &[CertificateHash]) -> Result<Connector, Error> {
        let class = Reflect::get(&js_sys::global(), &"WebTransport".into());
        if !class.is_ok_and(|class| class.is_function()) {
            return Err(Error::Unsupported);
        }
        Ok(Connector {
            url: format!("https://{server}/"),
            hashes: hashes.to_vec(),
            session: None,
            blocked_since: None,
        })
    }

    pub fn open(&mut self, watch: SessionWatch) {
        match self.start() {
            Ok((session, writer)) => {
                self.session = Some((session.clone(), writer));
                spawn_local(async move {
                    let ending = receive(&session, &watch).await;
                    watch.set(closed(ending.err().unwrap_or_default()));
                });
            }
            Err(error) => watch.set(closed(error)),
        }
    }

    fn start(&self) -> Result<(BrowserSession, Writer), JsValue> {
        let hashes = self.hashes.iter().map(|hash| {
            object(&[
                ("algorithm", "sha-256".into()),
                ("value", Uint8Array::from(&hash.0[..]).into()),
            ])
        });
        let mut options = vec![("congestionControl", "low-latency".into())];
        if !self.hashes.is_empty() {
            options.push(("serverCertificateHashes", Array::from_iter(hashes).into()));
        }
        let session = BrowserSession::new(&self.url, &object(&options))?;
        bindings::ignore_failure(&session.closed());
        let datagrams = session.datagrams();
        for (name, value) in DATAGRAM_SETTINGS {
            bindings::set(&datagrams, name, &value.into());
        }
        // Chromium has only the older `writable`, and Safari only the standard's `createWritable`.
        let stream = datagrams.writable().map_or_else(|| datagrams.create_writable(), Ok)?;
        Ok((session, stream.get_writer()))
    }

    pub fn send(&mut self, datagram: &[u8]) {
        let Some((_, writer)) = &self.session else { return };
        // Writes wait in the stream until the browser takes them, and do not expire there. One frame's
        // are taken a moment later, so only a lasting wait means that the browser is holding back.
        let has_room = writer.desired_size().is_some_and(|room| room > 0.0);
        self.blocked_since = (!has_room).then(|| self.blocked_since.unwrap_or_else(Instant::now));
        if self.blocked_since.is_none_or(|since| since.elapsed() < OUTGOING_MAX_AGE) {
            bindings::ignore_failure(&writer.write(&Uint8Array::from(datagram)));
        }
    }

    /// A page is not told its own address.
    pub fn local_addr(&self) -> SocketAddr {
        PeerId(1).into()
    }
}

impl Drop for Connector {
    fn drop(&mut self) {
        if let Some((session, _)) = self.session.take() {
            bindings::after(LINGER, move || drop(session.close()));
        }
    }
}

/// Returns when the session has ended.
async fn receive(session: &BrowserSession, watch: &SessionWatch) -> Result<(), JsValue> {
    let opening = Rc::new(Cell::new(Some(session.clone())));
    let still_opening = opening.clone();
    bindings::after(OPEN_TIMEOUT, move || drop(still_opening.take().map(|it| it.close())));
    let opened = JsFuture::from(session.ready()).await;
    opening.take().ok_or_else(|| js_sys::Error::new("no answer"))?;
    opened?;
    watch.set(SessionState::Open);
    let reader = session.datagrams().readable().get_reader();
    loop {
        let read = JsFuture::from(reader.read()).await?;
        let Ok(datagram) = Reflect::get(&read, &"value".into())?.dyn_into::<Uint8Array>() else {
            return Ok(());
        };
        watch.inbox().push((), &datagram.to_vec(), Instant::now());
    }
}

fn closed(error: JsValue) -> SessionState {
    let message = error.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    SessionState::Closed(message.unwrap_or_else(|| "the server ended the session".into()))
}
