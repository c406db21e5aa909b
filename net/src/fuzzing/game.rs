//! An honest game that uses every kind of rule, and reads all that its peers send.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::connection::Identity;
use crate::moves::{MoveAck, ServerState};
use crate::protocol::{SnapshotHead, Throttle, Welcome};
use crate::replicate::Table;
use crate::wire::bits::BitWriter;
use crate::wire::codec;
use crate::wire::message_kind::MessageKind;
use crate::{
    CheckedView, Client, ClientEvent, ClientId, EntityId, Field, Interest, Interpolate,
    LevelConfig, Located, Predicted, Quantised, Rpc, Rule, Rules, Server, ServerConfig, StepWorld,
    Tick, TickRate, WorldMovement,
};

pub(super) const START: Tick = Tick(u32::MAX - 20);

pub(super) type Input = (i8, f32);
pub(super) type Request = (Option<EntityId>, String, f32);

pub(super) struct Walk;

/// It reads, spawns, possesses and emits as its input says, so that a peer can reach all of that.
impl WorldMovement for Walk {
    type State = i32;
    type Input = Input;

    fn step_in(&mut self, x: &mut i32, input: &Input, world: &mut StepWorld) {
        assert!(input.1.is_finite());
        *x = x.wrapping_add(input.0.into());
        for (id, _) in world.near::<Ball>([*x as f32, 0.0, 0.0], input.1) {
            world.possess::<Ball>(id);
        }
        if input.0 % 32 == 5 {
            world.spawn(&Ball(*x as f32));
            world.emit(&input.1);
        }
        for (id, Ball(at)) in world.predicted() {
            world.set(id, &Ball(at + f32::from(world.input::<Ball>(id))));
            match input.0 % 8 {
                // It takes the ball again at once, so that released ones do not pile up.
                2 => {
                    world.release(id);
                    world.possess::<Ball>(id);
                }
                3.. => world.despawn(id),
                _ => {}
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Cart([f32; 2]);

impl Interpolate for Cart {
    fn interpolate(&self, next: &Cart, fraction: f32) -> Cart {
        assert!((0.0..=1.0).contains(&fraction));
        Cart(self.0.interpolate(&next.0, fraction))
    }
}

impl Quantised for Cart {
    const FIELDS: &[Field] = &[Field::changing_by(1), Field::changing_by(1).moved_by(0, 9.0)];

    fn to_fields(&self, fields: &mut [i32]) {
        fields.copy_from_slice(&self.0.map(|value| value as i32));
    }

    fn from_fields(fields: &[i32]) -> Cart {
        Cart([fields[0] as f32, fields[1] as f32])
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ball(pub f32);

impl Interpolate for Ball {
    fn interpolate(&self, next: &Ball, fraction: f32) -> Ball {
        Ball(self.0.interpolate(&next.0, fraction))
    }
}

impl Located for Ball {
    fn position(&self) -> [f32; 3] {
        [self.0, 0.0, 0.0]
    }
}

impl Predicted for Ball {
    type Input = i8;
}

pub(super) fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Cart>::everyone().quantised().interpolated().on_change())
        .state(Rule::<f32>::everyone().delay_despawn())
        .state(Rule::<String>::owner_only().on_change())
        .state(Rule::<u8>::initial_only())
        .state(Rule::<Ball>::everyone().predicted())
        .rpc(Rpc::<Request>::to_server())
        .rpc(Rpc::<Vec<EntityId>>::multicast())
}

pub(super) fn server_config() -> ServerConfig {
    ServerConfig {
        start_tick: START,
        max_spectators: 1,
        interest: Some(Interest::within(1e30)),
        level_files: level().files,
        ..ServerConfig::new(rules())
    }
}

pub(super) fn level() -> LevelConfig {
    LevelConfig { files: vec![vec![1; 10_000], Vec::new()], ..LevelConfig::new(0) }
}

pub(super) fn identity() -> Identity {
    Identity {
        version: 0,
        rules: Table::new(&rules(), TickRate::default()).fingerprint::<i32, Input>(),
        level: 0,
    }
}

pub(super) fn welcome() -> Vec<u8> {
    let tick_rate = TickRate::default();
    let welcome = Welcome {
        tick_rate,
        snapshot_rate: 60,
        history_ticks: 150,
        move_timeout_ticks: 15,
        reconnect_seconds: 0,
        game: Vec::new(),
    };
    codec::encode(&welcome).expect("whole numbers encode").into_vec()
}

/// A snapshot with no entity, which lets a client begin to play.
pub(super) fn first_snapshot() -> Vec<u8> {
    let state = ServerState { player: [0][..].into(), ..ServerState::default() };
    let move_ack = Some(MoveAck { ack: None, state: Some(state), arrival: None });
    let you = Some((ClientId::new(0, 0), Some(EntityId::new(0, 0))));
    let mut out = BitWriter::default();
    SnapshotHead { tick: START, you, throttle: Throttle::None, move_ack, world_part: None }
        .write(&mut out);
    out.flag(false);
    out.number(0, 0);
    out.bytes().to_vec()
}

/// A snapshot that gives the first entity a `String` that has been streamed since [`START`].
pub(super) fn streaming_snapshot() -> Vec<u8> {
    let mut out = BitWriter::default();
    let throttle = Throttle::None;
    SnapshotHead { tick: START + 1, you: None, throttle, move_ack: None, world_part: None }
        .write(&mut out);
    // A whole entry for slot 0, with the third of the six rules.
    out.flag(false);
    out.number(1, 0);
    out.write(0b010, 3);
    out.write(1 << 2, 6);
    // Its generation, its age in scope, and that it has no owner.
    out.number(0, 1);
    out.number(0, 3);
    out.flag(false);
    // The note, and the end of the list.
    out.write(0b01, 2);
    out.write(START.0.into(), 32);
    out.flag(false);
    out.number(0, 0);
    out.bytes().to_vec()
}

/// The message for a streamed value. Its `form` is 0 for a whole one, 1 for a patch and 2 to forget it.
pub(super) fn streamed(
    entity: EntityId,
    rule: u64,
    since: Tick,
    form: u64,
    tail: &[u8],
) -> Vec<u8> {
    let mut out = BitWriter::default();
    entity.write(&mut out);
    out.write(rule, 6);
    out.write(since.0.into(), 32);
    out.write(form, 2);
    MessageKind::Streamed.join(out.bytes(), tail)
}

/// Returns the views of the shots that it judged.
pub(super) fn server_tick(server: &mut Server<i32, Input>, now: Duration) -> Vec<CheckedView> {
    server.receive(now);
    let shots = server.simulate(&mut Walk);
    let views: Vec<_> =
        shots.iter().filter_map(|(client, shot)| server.check_view(*client, shot).ok()).collect();
    for client in server.clients() {
        let entity = server.entity_of(client).expect("it is connected");
        let x = *server.state(client).expect("it is connected") as f32;
        server.set_at(entity, &Cart([1.0, x]), server.state_time(client)).expect("it has a rule");
        for view in &views {
            let age = crate::Moment::from(server.tick()).since(view.time);
            assert!((0.0..=30.0).contains(&age), "{view:?} is outside the cap");
            server.rewind::<Cart>(view, entity);
            server.rewind::<Cart>(&view.later(server.tick().into()), entity);
        }
    }
    server.send();
    views
}

/// Counts of a client's events, which show how far a rogue's messages got.
#[derive(Debug, Default)]
pub(super) struct Seen {
    pub texts: usize,
    pub downloads: usize,
}

pub(super) fn client_frame(client: &mut Client<i32, Input>, now: Duration, seen: &mut Seen) {
    let made = client.update(now, &mut Walk, &(1, 0.0));
    assert!(made <= 240, "{made} moves in one frame");
    while let Some(event) = client.poll_event() {
        match event {
            ClientEvent::Changed(change) => {
                seen.texts += usize::from(change.of::<String>().is_some())
            }
            ClientEvent::Downloaded(..) => seen.downloads += 1,
            ClientEvent::LoadLevel(_) => {
                client
                    .level_files()
                    .to_vec()
                    .into_iter()
                    .for_each(|file| _ = client.download(file));
            }
            _ => {}
        }
    }
    if let Some(level) = client.level().filter(|_| client.download_progress().is_none()) {
        client.finish_loading(level);
    }
    client.between_moves();
    client.drawn::<f32>().for_each(drop);
    client.drawn::<Ball>().for_each(drop);
    for entity in client.entities() {
        client.interpolated::<Cart>(entity);
        client.interpolated::<f32>(entity);
        assert!(client.get::<f32>(entity).is_none_or(f32::is_finite));
    }
}
