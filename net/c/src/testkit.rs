//! For tests with no socket and no real time.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hindsight_net::check_replay;
use hindsight_net::transport::MemoryNetwork;

use crate::handles::{self, Object};
use crate::movement::CMovement;
use crate::pointers::{self, Out};
use crate::rules::Table;
use crate::status::{Failure, Fallible, guard};
use crate::{HsMovement, HsRules, HsStatus};

const MAX_CHECKED_MOVES: usize = 1 << 20;

/// A network in memory. Its clock is the latest `now_us` that a server or a client on it was given,
/// so a loop of yours plays a minute of a bad link in a moment, and one seed always plays out the
/// same way.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HsNetwork {
    /// Opaque.
    pub id: u64,
}

#[derive(Clone)]
pub(crate) struct Network {
    pub memory: MemoryNetwork,
    now: Arc<Mutex<Duration>>,
}

impl Object for Network {
    const NAME: &'static str = "network";
}

impl Network {
    /// `None` for a handle of zero.
    pub fn of(handle: HsNetwork) -> Fallible<Option<Network>> {
        let share = |id| handles::with(id, |network: &mut Network| Ok(network.clone()));
        Some(handle.id).filter(|&id| id != 0).map(share).transpose()
    }

    pub fn advance(&self, to: Duration) {
        let mut now = self.now.lock().unwrap_or_else(PoisonError::into_inner);
        *now = to.max(*now);
        self.memory.set_time(*now);
    }
}

/// Makes a test network.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_network_create(network: *mut HsNetwork) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::new(network, "network") }?;
        let network = Network { memory: MemoryNetwork::unencrypted(), now: Arc::default() };
        out.put(HsNetwork { id: handles::add(network) })
    })
}

/// Ends the handle. The network lasts as long as a server or a client is on it.
#[unsafe(no_mangle)]
pub extern "C" fn hs_network_destroy(network: HsNetwork) -> HsStatus {
    guard(|| handles::destroy(network.id, |_: &mut Network| Ok(())))
}

/// Runs an array of up to a million inputs from `state`, at 60 ticks a second. Then it rewinds to
/// every move and replays from there, which finds whatever a step remembers outside its state. It
/// returns `HS_ERROR_DIVERGED`, whose message names the move and the field, or else writes the
/// final `state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_check_replay(
    rules: HsRules,
    movement: *const HsMovement,
    state: *mut c_void,
    state_size: usize,
    inputs: *const c_void,
    input_size: usize,
    input_count: usize,
) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract, by which there are `input_count` inputs of `input_size`.
        let (mut movement, start, inputs) = unsafe {
            let movement = CMovement::new(movement, &Table::of(rules)?)?;
            let start = movement.state.read(state, state_size)?;
            movement.input.check_size(input_size)?;
            let mut offsets = (0..).step_by(input_size);
            let next = |_| {
                movement
                    .input
                    .read(inputs.wrapping_byte_add(offsets.next().unwrap_or(0)), input_size)
            };
            let inputs =
                pointers::each((inputs, input_count), ("inputs", MAX_CHECKED_MOVES), next)?;
            (movement, start, inputs)
        };
        let end = check_replay(&mut movement, start, inputs)
            .map_err(|it| Failure::Diverged(it.into()))?;
        // SAFETY: the header's contract.
        unsafe { movement.state.give(Some(&end), (state, state_size), std::ptr::null_mut()) }
    })
}
