//! The caller's step, and the events that it emits.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError};

use hindsight_net::dynamic::Dynamic;
use hindsight_net::{StepWorld, TickRate, WorldMovement};

use crate::callbacks::{self, User};
use crate::pointers::{self, Sized32, sized};
use crate::rules::{Role, Table, Types};
use crate::status::{Fallible, guard, refuse};
use crate::types::{CType, Lent};
use crate::{HS_NO_ID, HsStatus};

/// As many as one move may emit.
const MAX_EVENTS: usize = 16;

/// What a step may know besides its state and its input.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsStep {
    /// The size of this struct in the library.
    pub size: u32,
    /// The tick that this move completes: the same on the client, in a replay and on the server.
    pub tick: u32,
    /// The length of a tick.
    pub dt_seconds: f32,
    /// Whose move it is; `HS_NO_ID` in `hs_check_replay`.
    pub client: u64,
}

/// Advances `state` by one tick, and returns 0. It must give the same result wherever and however
/// often it runs. If it returns below zero, the state stays as it was.
pub type HsStepFn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        state: *mut c_void,
        input: *const c_void,
        step: *const HsStep,
    ) -> i32,
>;

/// Writes three floats to `eye`: where the shots of a player in this state start. Returns 0.
pub type HsEyeFn =
    Option<unsafe extern "C" fn(user: *mut c_void, state: *const c_void, eye: *mut f32) -> i32>;

/// How a player moves. The server and its clients need the same.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsMovement {
    /// `sizeof(HsMovement)`
    pub size: u32,
    /// One tick of movement.
    pub step: HsStepFn,
    /// It may be null in a game with no shots.
    pub eye: HsEyeFn,
    /// For both.
    pub user: *mut c_void,
    /// A float of the state that is within this of the server's needs no correction. 0 is exact.
    pub tolerance: f64,
}

sized!(HsStep, HsMovement);

/// The step that is running on this thread, and what it has emitted.
struct Stepping {
    types: Arc<Types>,
    /// Each with whether its move's input caused it.
    events: Vec<(Dynamic, bool)>,
}

thread_local! {
    static STEPPING: RefCell<Option<Stepping>> = const { RefCell::new(None) };
}

pub(crate) struct CMovement {
    step: unsafe extern "C" fn(*mut c_void, *mut c_void, *const c_void, *const HsStep) -> i32,
    eye: HsEyeFn,
    user: User,
    tolerance: f64,
    pub types: Arc<Types>,
    pub state: CType,
    pub input: CType,
    lent: [Lent; 2],
    pub rate: TickRate,
    pub client: u64,
}

impl CMovement {
    pub unsafe fn new(movement: *const HsMovement, table: &Table) -> Fallible<CMovement> {
        // SAFETY: our caller's promise.
        let HsMovement { step, eye, user, tolerance, .. } = unsafe { pointers::read(movement) }?;
        let Some(step) = step else { return refuse!("the movement's `step` is null") };
        if !(0.0..f64::INFINITY).contains(&tolerance) {
            return refuse!("the tolerance must be finite and 0 or more, not {tolerance}");
        }
        let [state, input] = table.player()?;
        Ok(CMovement {
            step,
            eye,
            user: User::new(user),
            tolerance,
            types: Arc::new(table.types.clone()),
            state,
            input,
            lent: Default::default(),
            rate: TickRate::default(),
            client: HS_NO_ID,
        })
    }

    /// `None` if the caller gave no such callback.
    pub fn eye_of(&self) -> Option<impl Fn(&Dynamic) -> [f32; 3] + Send + Sync + use<>> {
        let eye_of = self.eye?;
        let (user, of_type) = (self.user, self.state.clone());
        let lent = Mutex::new(Lent::default());
        Some(move |state: &Dynamic| {
            let mut lent = lent.lock().unwrap_or_else(PoisonError::into_inner);
            let mut eye = [0.0; 3];
            // SAFETY: the caller gave this function for these arguments, which outlive the call.
            let code =
                unsafe { eye_of(user.pointer(), lent.fill(&of_type, state).0, eye.as_mut_ptr()) };
            // A shot from an eye that is not finite is refused.
            callbacks::checked("eye", code).map_or([f32::NAN; 3], |_| eye)
        })
    }
}

impl WorldMovement for CMovement {
    type State = Dynamic;
    type Input = Dynamic;

    fn step_in(&mut self, state: &mut Dynamic, input: &Dynamic, world: &mut StepWorld) {
        let context = HsStep {
            size: HsStep::SIZE,
            tick: world.tick().0,
            dt_seconds: self.rate.dt_seconds(),
            client: self.client,
        };
        let (lent_state, _) = self.lent[0].fill(&self.state, state);
        let (lent_input, _) = self.lent[1].fill(&self.input, input);
        let outer =
            STEPPING.replace(Some(Stepping { types: self.types.clone(), events: Vec::new() }));
        // SAFETY: the caller gave this function for these arguments, which outlive the call.
        let code = unsafe { (self.step)(self.user.pointer(), lent_state, lent_input, &context) };
        let emitted = STEPPING.replace(outer).map(|stepping| stepping.events);

        let stepped = callbacks::checked("step", code).and(self.lent[0].read(&self.state).ok());
        let Some(stepped) = stepped else { return };
        *state = stepped;
        for (event, is_for_input) in emitted.into_iter().flatten() {
            if is_for_input { world.emit_for_input(&event) } else { world.emit(&event) }
        }
    }

    fn is_close(&self, predicted: &Dynamic, server: &Dynamic) -> bool {
        predicted.is_close(server, self.tolerance)
    }
}

/// Inside a step, also in a replay: says that something happened. The client gets an
/// `HS_EVENT_STEP` to play, once, and the server gets one too. Give `is_for_input` as 1 if this
/// move's input caused it, as with a shot, so that no correction can shift it to another move.
///
/// A move may emit 16 events, of 700 bytes together, counting 11 more for each. Passing the second
/// limit is an `HS_EVENT_MISTAKE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_emit(
    of_type: u32,
    value: *const c_void,
    size: usize,
    is_for_input: u8,
) -> HsStatus {
    guard(|| {
        STEPPING.with_borrow_mut(|stepping| {
            let Some(Stepping { types, events }) = stepping else {
                return refuse!("only a step can emit an event");
            };
            if events.len() == MAX_EVENTS {
                return refuse!("a move may emit {MAX_EVENTS} events");
            }
            // SAFETY: the header's contract.
            let event = unsafe { types.get(Role::StepEvent, of_type)?.read(value, size) }?;
            events.push((event, is_for_input != 0));
            Ok(())
        })
    })
}
