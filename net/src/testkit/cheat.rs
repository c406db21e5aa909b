//! What a dishonest client would do, to show that the server does not fall for it.

use crate::{Client, Networked, View};

/// In ticks: beyond any cap, and short of where the timeline wraps round.
const FURTHEST: f64 = 100_000.0;

/// From now on the client makes moves by its own clock, whatever the server asks. Call it once the
/// client [has settled](Client::is_settled).
pub fn ignore_pacing<S: Networked, I: Networked>(client: &mut Client<S, I>) {
    client.ignore_pacing();
}

/// From now on each move that has read replicated entities claims the view that `forge` makes of its
/// true one, or none at all.
pub fn forge_read_views<S: Networked, I: Networked>(
    client: &mut Client<S, I>,
    forge: impl FnMut(View) -> Option<View> + Send + Sync + 'static,
) {
    client.forge_read_views(Box::new(forge));
}

/// The view, claiming to have drawn others `ticks` earlier; later if negative.
pub fn older_view(view: View, ticks: f64) -> View {
    View { time: view.time.offset(-ticks.clamp(-FURTHEST, FURTHEST)), ..view }
}

/// The view, denying that it had the `count` datagrams before its newest, up to 63.
pub fn view_with_gap(mut view: View, count: u32) -> View {
    view.applied.mask &= !(((1 << count.min(63)) - 1) << 1);
    view
}
