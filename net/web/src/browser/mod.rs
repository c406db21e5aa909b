//! A client's session, on the browser's own WebTransport.

mod bindings;

use std::net::SocketAddr;

use bindings::{BrowserSession, Writer, object};
use hindsight_net::transport::PeerId;
use js_sys::{Array, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_time::Instant;

use crate::{CertificateHash, Error, SessionState, SessionWatch};

/// The browser's congestion control cannot be turned off. What it holds back for longer than this is
/// dropped, so `net` sees loss and not a growing queue.
const OUTGOING_MAX_AGE_MS: f64 = 100.0;
/// Room for the datagrams of one frame. With this many waiting to leave, further ones are dropped.
const MAX_OUTGOING: f64 = 32.0;
/// The browser drops what arrives beyond this while the page is busy with a frame. Its default is 1.
const MAX_INCOMING: f64 = 256.0;
const INCOMING_MAX_AGE_MS: f64 = 1000.0;

pub struct Connector {
    url: String,
    hashes: Vec<CertificateHash>,
    session: Option<(BrowserSession, Writer)>,
}

impl Connector {
    pub fn new(server: &str, hashes: &[CertificateHash]) -> Result<Connector, Error> {
        let class = Reflect::get(&js_sys::global(), &"WebTransport".into());
        if !class.is_ok_and(|class| class.is_function()) {
            return Err(Error::Unsupported);
        }
        Ok(Connector { url: format!("https://{server}/"), hashes: hashes.to_vec(), session: None })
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
        datagrams.set_outgoing_max_age(OUTGOING_MAX_AGE_MS);
        datagrams.set_outgoing_high_water_mark(MAX_OUTGOING);
        datagrams.set_incoming_max_age(INCOMING_MAX_AGE_MS);
        datagrams.set_incoming_high_water_mark(MAX_INCOMING);
        // Chromium has only the older `writable`, and Safari only the standard's `createWritable`.
        let stream = datagrams.writable().map_or_else(|| datagrams.create_writable(), Ok)?;
        Ok((session, stream.get_writer()))
    }

    pub fn send(&mut self, datagram: &[u8]) {
        let Some((_, writer)) = &self.session else { return };
        // The stream's own size is 1, whatever the browser is willing to hold beneath it.
        if writer.desired_size().is_some_and(|room| room > -MAX_OUTGOING) {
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
            bindings::close_soon(session);
        }
    }
}

/// Returns when the session has ended.
async fn receive(session: &BrowserSession, watch: &SessionWatch) -> Result<(), JsValue> {
    JsFuture::from(session.ready()).await?;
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
