//! A running client. It steps in physics ticks, where `move_and_slide` has a fixed length, and
//! draws in frames.

use std::collections::BTreeSet;
use std::time::Duration;

use godot::classes::Engine;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use hindsight_net::dynamic::Dynamic;
use hindsight_net::transport::{Conditioned, Link, LinkProfile, UdpTransport, route};
use hindsight_net::{
    Change, Client, ClientConfig, ClientEvent, Correction, Credential, EntityId, InputLatch,
    Interpolate, Smoothing,
};

use crate::clock::Clock;
use crate::declaration::{Declaration, Form, Group, Scenes};
use crate::error::{Error, complain};
use crate::movement::{PlayerKind, ScriptMovement, is_alive};
use crate::nodes::{HindsightCharacter, HindsightProperties};
use crate::payload;
use crate::replica::{Replica, Replicas};

const CORRECTION_FADE: Duration = Duration::from_millis(100);
/// A correction that moves the eye further, as a spawn does, is shown at once.
const LONGEST_FADED: f32 = 1.0;

pub struct Settings {
    pub address: String,
    pub name: String,
    pub password: String,
    pub version: u32,
    pub simulated_link: String,
}

pub struct Playing {
    node: Gd<Node>,
    net: Client<Dynamic, Dynamic>,
    declaration: Declaration,
    replicas: Replicas,
    clock: Clock,
    latch: InputLatch<Dynamic>,
    smoothing: Smoothing<3>,
    /// The scenes that are hidden because they have no position to be drawn at.
    hidden: BTreeSet<EntityId>,
    has_joined: bool,
    /// Since the input was last read, a frame has been drawn.
    has_drawn: bool,
}

impl Playing {
    pub fn start(node: Gd<Node>, scenes: Scenes, settings: Settings) -> Result<Playing, Error> {
        let declaration = Declaration::read(scenes)?;
        let mut config = ClientConfig::new(declaration.rules.clone());
        config.name = settings.name;
        config.version = settings.version.into();
        config.explain_corrections = true;
        if !settings.password.is_empty() {
            config.credential = Credential::password(settings.password);
        }
        let unreachable =
            |cause| Error::Socket(format!("cannot reach {}", settings.address), cause);
        let (local, server) = route(&settings.address).map_err(unreachable)?;
        let socket = UdpTransport::bind(local).map_err(unreachable)?;
        let net = match &*settings.simulated_link {
            "" => Client::new(socket, server, config),
            name => Client::new(
                Conditioned::new(socket, Link::new(name.parse::<LinkProfile>()?, 1)),
                server,
                config,
            ),
        };
        Ok(Playing {
            node,
            net,
            latch: InputLatch::dynamic(declaration.player.input, declaration.player.triggers),
            declaration,
            replicas: Replicas::default(),
            clock: Clock::new()?,
            smoothing: Smoothing::new(CORRECTION_FADE),
            hidden: BTreeSet::new(),
            has_joined: false,
            has_drawn: false,
        })
    }

    /// Why the connection is over, if it is.
    pub fn ended(&self) -> Option<String> {
        let (ours, theirs) =
            (self.clock.rate.hz(), self.net.tick_rate().unwrap_or(self.clock.rate).hz());
        let mismatch =
            || format!("the server has {theirs} physics ticks a second, and this game {ours}");
        self.net.ended().map(ToString::to_string).or_else(|| (ours != theirs).then(mismatch))
    }

    pub fn stats(&self) -> VarDictionary {
        let stats = self.net.stats();
        vdict! {
            "is_settled" => self.net.is_settled(),
            "rtt_ms" => stats.link.rtt.as_secs_f64() * 1000.0,
            "loss" => stats.link.loss,
            "moves" => stats.moves_sent as i64,
            "corrections" => stats.corrections as i64,
            "mispredictions" => stats.mispredictions as i64,
        }
    }

    fn player(&self) -> Option<Gd<HindsightCharacter>> {
        self.replicas.character(self.net.entity())
    }

    pub fn tick(&mut self) {
        self.read_input();
        let now = self.clock.tick();
        // Steps overwrite the input properties, in which a script may be adding up the mouse's
        // motion.
        let held = self.player().map(|player| self.declaration.player.capture_input(&player));
        self.with_movement(|net, _, movement| net.receive(now, movement));
        self.restore_input(held);
        self.handle_events();

        let held = self.player().map(|player| self.declaration.player.capture_input(&player));
        self.with_movement(|net, latch, movement| net.predict_latched(movement, latch));
        self.restore_input(held);
        self.handle_events();
        self.replicas
            .take_calls(&self.declaration.kinds, |entity, call| self.net.call(entity, call));
        self.net.send();
    }

    pub fn draw(&mut self, delta_seconds: f64) {
        self.read_input();
        self.has_drawn = true;
        self.clock.catch_up();
        self.net
            .draw_earlier(1.0 - Engine::singleton().get_physics_interpolation_fraction() as f32);
        for (entity, replica) in self.replicas.iter() {
            for group in self.declaration.kinds[replica.kind]
                .groups
                .iter()
                .take_while(|_| is_alive(&replica.root))
            {
                let Form::Interpolated(fields) = &group.form else { continue };
                let value = self.net.interpolated_dynamic(entity, group.schema);
                if group.has_position && Some(entity) != self.net.entity() {
                    show(&mut self.hidden, entity, &replica.root, value.is_some());
                }
                value.inspect(|value| fields.apply(&replica.root, value));
            }
        }
        self.smoothing.advance(Duration::try_from_secs_f64(delta_seconds).unwrap_or_default());
        if let Some((mut player, (before, after, fraction))) =
            self.player().zip(self.net.between_moves())
        {
            player.bind_mut().correction_offset = Vector3::from_array(self.smoothing.offset());
            self.declaration.player.apply_state(&mut player, &before.interpolate(after, fraction));
        }
    }

    /// Once for each frame, before anything moves on from it, so the input is the answer to that
    /// picture.
    fn read_input(&mut self) {
        let Some(mut player) = self.player().filter(|_| std::mem::take(&mut self.has_drawn)) else {
            return;
        };
        if player.has_method("_read_input") {
            complain(player.try_call("_read_input", &[]).map(drop));
        }
        if is_alive(&player) {
            self.latch.record(self.declaration.player.capture_input(&player), self.net.view());
        }
    }

    fn restore_input(&self, held: Option<Dynamic>) {
        if let Some((mut player, held)) = self.player().zip(held) {
            self.declaration.player.apply_input(&mut player, &held);
        }
    }

    fn with_movement(
        &mut self,
        work: impl FnOnce(&mut Client<Dynamic, Dynamic>, &mut InputLatch<Dynamic>, &mut ScriptMovement),
    ) {
        let (kind, character) = (&self.declaration.player, self.player());
        let mut movement =
            ScriptMovement { kind, character, rate: self.clock.rate, shots: Vec::new() };
        work(&mut self.net, &mut self.latch, &mut movement);
    }

    fn handle_events(&mut self) {
        // The first state may come before the player's entity, and a step needs its node.
        if let Some(entity) = self.net.entity().filter(|_| self.net.state().is_some()) {
            self.spawn(entity, 0);
        }
        while let Some(event) = self.net.poll_event() {
            match event {
                ClientEvent::Spawned(entity) => {
                    let kind = self.net.get_dynamic(entity, self.declaration.kind_schema);
                    kind.and_then(|it| it.get::<u16>("index").ok())
                        .inspect(|&kind| self.spawn(entity, kind.into()));
                }
                ClientEvent::Despawned(entity) => {
                    if let Some(replica) = self.replicas.get(entity) {
                        self.node.emit_signal("despawned", vslice![replica.root]);
                    }
                    self.replicas.free(entity);
                    self.hidden.remove(&entity);
                }
                ClientEvent::Changed(change) => self.handle_change(&change),
                ClientEvent::Call(call) => self.replicas.deliver(&self.declaration, &call),
                ClientEvent::Step(event) => {
                    _ = self.player().inspect(|it| self.declaration.player.tell(it, &event))
                }
                ClientEvent::Corrected(correction) => self.handle_correction(&correction),
                ClientEvent::Mistake(error) => complain(Err(error)),
                _ => {}
            }
        }
        if let Some(player) =
            self.player().filter(|_| !std::mem::replace(&mut self.has_joined, true))
        {
            self.node.emit_signal("joined", vslice![player]);
        }
    }

    fn spawn(&mut self, entity: EntityId, index: usize) {
        let kind =
            self.declaration.kinds.get(index).filter(|_| !self.replicas.0.contains_key(&entity));
        let Some((kind, mut root)) = kind.and_then(|kind| Some((kind, kind.scene.instantiate()?)))
        else {
            return;
        };
        // It is drawn between samples already, and Godot's own interpolation would draw it later
        // still.
        root.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        let is_local = Some(entity) == self.net.entity();
        if let Ok(mut character) = root.clone().try_cast::<HindsightCharacter>() {
            character.bind_mut().is_local = is_local;
        }
        // Before it enters the tree, so that `_ready` sees the values.
        for group in &kind.groups {
            self.net
                .get_dynamic(entity, group.schema)
                .inspect(|value| apply_plain(&root, group, value));
        }
        if !root.is_instance_valid() {
            return;
        }
        self.replicas.add(&mut self.node, entity, Replica { root: root.clone(), kind: index });
        if is_alive(&root) {
            self.node.emit_signal("spawned", vslice![root]);
        }
    }

    fn handle_change(&self, change: &Change) {
        let Some((replica, (old, new))) =
            self.replicas.get(change.entity()).zip(change.of::<Dynamic>())
        else {
            return;
        };
        let schema = old.or(new).map(Dynamic::schema);
        let groups = &self.declaration.kinds[replica.kind].groups;
        let Some(group) = groups.iter().find(|group| Some(group.schema) == schema) else { return };
        // The newest, because a scene that was spawned in this tick has that already.
        match self.net.get_dynamic(change.entity(), group.schema) {
            Some(newest) => apply_plain(&replica.root, group, &newest),
            None if new.is_none() => {
                let node = replica.root.try_get_node_as::<HindsightProperties>(&group.node);
                node.inspect(|node| node.signals().lost().emit());
            }
            None => {}
        }
    }

    fn handle_correction(&mut self, correction: &Correction) {
        if let Some(states) = correction.newest.as_ref().and_then(|pair| pair.player::<Dynamic>()) {
            let [was, is] = states.each_ref().map(PlayerKind::eye).map(Vector3::from_array);
            match was - is {
                error if error.length() <= LONGEST_FADED => self.smoothing.absorb(error.to_array()),
                _ => self.smoothing.clear(),
            }
        }
        let field = correction.difference.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        self.node.emit_signal(
            "corrected",
            vslice![format!("{}{field}", correction.cause), correction.is_misprediction],
        );
    }
}

/// It shows only what it has hidden itself, so that a script's own choice stands.
fn show(hidden: &mut BTreeSet<EntityId>, entity: EntityId, root: &Gd<Node>, is_shown: bool) {
    let changes = match is_shown {
        true => hidden.remove(&entity),
        false => root.get("visible").booleanize() && hidden.insert(entity),
    };
    if changes {
        root.clone().set("visible", &is_shown.to_variant());
    }
}

/// Sets the properties that differ, and emits the group's signal for each.
fn apply_plain(root: &Gd<Node>, group: &Group, value: &Dynamic) {
    let Form::Plain(properties) = &group.form else { return };
    let Some(values) = payload::decode(value) else { return };
    for (property, new) in
        properties.iter().zip(values.iter_shared()).take_while(|_| root.is_instance_valid())
    {
        let old = property.get(root);
        if old.get_type() != new.get_type() || old != new {
            property.set(root, &new);
            let node =
                is_alive(root).then(|| root.try_get_node_as::<HindsightProperties>(&group.node));
            node.flatten().inspect(|it| {
                it.signals().changed().emit(&GString::from(&property.name), &old, &new)
            });
        }
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        self.net.disconnect();
        while let Some((&entity, _)) = self.replicas.0.first_key_value() {
            self.replicas.free(entity);
        }
    }
}
