//! QUIC's settings, for both native ends.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wtransport::Endpoint;
use wtransport::quinn::congestion::{Controller, ControllerFactory};
use wtransport::quinn::{IdleTimeout, TransportConfig, VarInt};

/// `net` sends at a rate that it has measured, and stops when acks stop, so it never has this much
/// unacknowledged. The window only bounds what is remembered for a peer that withholds QUIC's acks.
const WINDOW_BYTES: u64 = 1 << 20;
/// Room for what one tick hands over before the runtime's thread wakes. When it is full, the oldest
/// datagram is dropped.
const DATAGRAM_BUFFER_BYTES: usize = 256 << 10;
/// Longer than `net`'s own time-out, so that `net` decides when a connection is lost.
const IDLE_TIMEOUT: VarInt = VarInt::from_u32(15_000);
/// HTTP/3 needs three streams, and the session one. None carries the game's data.
const MAX_STREAMS: VarInt = VarInt::from_u32(4);
const STREAM_BUFFER_BYTES: VarInt = VarInt::from_u32(16 << 10);
/// Time for the last datagrams to leave before the connection closes, and for the close to leave.
const LINGER: Duration = Duration::from_millis(10);

pub fn transport_config() -> TransportConfig {
    let mut config = TransportConfig::default();
    config
        .congestion_controller_factory(Arc::new(FixedWindow))
        .datagram_send_buffer_size(DATAGRAM_BUFFER_BYTES)
        .datagram_receive_buffer_size(Some(DATAGRAM_BUFFER_BYTES))
        .max_idle_timeout(Some(IdleTimeout::from(IDLE_TIMEOUT)))
        .max_concurrent_bidi_streams(MAX_STREAMS)
        .max_concurrent_uni_streams(MAX_STREAMS)
        .stream_receive_window(STREAM_BUFFER_BYTES)
        // Every datagram fits QUIC's least size, so probes for a larger one would be wasted.
        .mtu_discovery_config(None);
    config
}

pub async fn close<Side>(endpoint: Arc<Endpoint<Side>>) {
    tokio::time::sleep(LINGER).await;
    endpoint.close(0_u32.into(), b"");
    tokio::time::sleep(LINGER).await;
}

/// Leaves congestion control to `net`. QUIC's usual controllers take random loss for congestion, and
/// then hold datagrams back. `net` would measure that wait as a queue on the path, and slow down too.
#[derive(Clone, Copy)]
struct FixedWindow;

impl Controller for FixedWindow {
    fn on_congestion_event(&mut self, _now: Instant, _sent: Instant, _lasting: bool, _lost: u64) {}

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        WINDOW_BYTES
    }

    fn initial_window(&self) -> u64 {
        WINDOW_BYTES
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(*self)
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for FixedWindow {
    fn build(self: Arc<Self>, _now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(*self)
    }
}
