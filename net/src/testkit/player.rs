//! One client in a rig, with its link and its machine's habits.

use std::time::Duration;

use super::Hooks;
use crate::transport::Link;
use crate::{Client, ClientEvent, Correction, Networked, StepEvent, WorldMovement};

/// One client in a [`Rig`](super::Rig). Change any field at any time.
pub struct Player<M: WorldMovement> {
    /// The client.
    pub client: Client<M::State, M::Input>,
    /// Its own copy of the movement.
    pub movement: M,
    /// What it holds down; nothing at first.
    pub input: M::Input,
    /// Its link, to change the weather or drop chosen datagrams. Times are the
    /// [rig's](super::Rig::now), and outgoing is towards the server.
    pub link: Link,
    /// Frames a second; 60 at first.
    pub fps: u32,
    /// How fast its clock runs: 0 is true, and 1,000,000 double speed.
    pub clock_ppm: i32,
    /// Whether the rig [finishes loading](Client::finish_loading) each level for it, once no download
    /// is on its way; true at first.
    pub loads_at_once: bool,
    corrections: Vec<Correction>,
    clock: Duration,
    last_frame: Duration,
    pub(super) next_frame: Duration,
}

impl<M: WorldMovement<State: Networked, Input: Networked>> Player<M> {
    pub(super) fn new(
        mut client: Client<M::State, M::Input>,
        movement: M,
        link: Link,
        first_frame: Duration,
    ) -> Self {
        client.step_event_log = Some(Vec::new());
        Player {
            input: client.idle_input(),
            client,
            movement,
            link,
            fps: 60,
            clock_ppm: 0,
            loads_at_once: true,
            corrections: Vec::new(),
            clock: Duration::ZERO,
            last_frame: first_frame,
            next_frame: first_frame,
        }
    }

    /// Freezes the client: its next frame comes `span` late. Its clock runs on.
    pub fn stall(&mut self, span: Duration) {
        self.next_frame += span;
    }

    /// Every correction so far, oldest first.
    pub fn corrections(&self) -> &[Correction] {
        &self.corrections
    }

    /// The corrections that the server did not cause. Each names the field at fault.
    pub fn mispredictions(&self) -> impl Iterator<Item = &Correction> {
        self.corrections.iter().filter(|correction| correction.is_misprediction)
    }

    /// Every stage of every [step event](crate::StepWorld::emit) so far, oldest first.
    pub fn step_events(&self) -> &[StepEvent] {
        self.client.step_event_log.as_deref().unwrap_or_default()
    }

    pub(super) fn frame(&mut self, index: usize, hooks: &mut impl Hooks<M>) {
        let elapsed = self.next_frame - std::mem::replace(&mut self.last_frame, self.next_frame);
        self.clock += elapsed.mul_f64((1.0 + f64::from(self.clock_ppm) / 1e6).max(0.0));
        self.next_frame += Duration::from_secs(1) / self.fps.max(1);

        self.client.receive(self.clock, &mut self.movement);
        self.corrections.extend(self.client.unread_events().filter_map(|event| match event {
            ClientEvent::Corrected(correction) => Some(correction.clone()),
            _ => None,
        }));
        hooks.client_frame(index, self);
        let is_ready = self.loads_at_once && self.client.download_progress().is_none();
        if let Some(level) = self.client.level().filter(|_| is_ready) {
            self.client.finish_loading(level);
        }
        self.client.make_due_moves(&mut self.movement, &self.input);
        self.client.send();
    }
}
