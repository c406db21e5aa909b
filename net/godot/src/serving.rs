//! A running server, and its tick.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::sync::PoisonError;
use std::time::Duration;

use godot::classes::ProjectSettings;
use godot::prelude::*;
use hindsight_net::dynamic::Dynamic;
use hindsight_net::shots::{Scene, Shot};
use hindsight_net::transport::UdpTransport;
use hindsight_net::{
    Access, ClientId, EntityId, Interest, Move, Server, ServerConfig, ServerEvent, WorldMovement,
};

use crate::clock::Clock;
use crate::declaration::{Allowed, Declaration, Form, Group, Scenes};
use crate::error::{Error, complain};
use crate::hitboxes::NodeScene;
use crate::movement::{PlayerKind, ScriptMovement, is_alive};
use crate::nodes::{HindsightCharacter, HindsightProperties, HindsightVerdict};
use crate::payload;
use crate::replica::{Replica, Replicas};

pub struct Settings {
    pub address: String,
    pub password: String,
    pub version: u32,
    pub max_clients: u32,
    pub max_rewind_ms: u32,
    pub interest_distance: f32,
    pub level_mask: u32,
    pub shot_log: GString,
}

/// What a script has asked for.
pub enum Request {
    Kick(InstanceId),
    Give(InstanceId, Option<InstanceId>),
    Teleport(InstanceId),
}

struct Player {
    entity: EntityId,
    /// Its node's state as the last step left it. Any difference is a script's doing.
    stepped: Option<Dynamic>,
}

pub struct Serving {
    pub clock: Clock,
    node: Gd<Node>,
    net: Server<Dynamic, Dynamic>,
    declaration: Declaration,
    replicas: Replicas,
    players: BTreeMap<ClientId, Player>,
    level_mask: u32,
}

impl Serving {
    pub fn start(node: Gd<Node>, scenes: Scenes, settings: Settings) -> Result<Serving, Error> {
        let clock = Clock::new()?;
        let declaration = Declaration::read(scenes)?;
        let mut config = ServerConfig::new(declaration.rules.clone());
        config.tick_rate = clock.rate;
        config.version = settings.version.into();
        config.max_clients = settings.max_clients as usize;
        config.max_rewind = Duration::from_millis(settings.max_rewind_ms.into());
        config.interest = (settings.interest_distance > 0.0)
            .then(|| Interest::within(settings.interest_distance));
        if !settings.password.is_empty() {
            config.access = Access::password(settings.password);
        }
        let address = settings.address.parse().map_err(io::Error::other);
        let socket = address.and_then(UdpTransport::bind);
        let socket = socket.map_err(|cause| {
            Error::Socket(format!("cannot listen on {}", settings.address), cause)
        })?;
        let mut net = Server::new(socket, config)?;
        net.track_eyes(PlayerKind::eye);
        if !settings.shot_log.is_empty() {
            let path = ProjectSettings::singleton().globalize_path(&settings.shot_log).to_string();
            net.log_shots(File::create(&path).map_err(|cause| Error::Log(path, cause))?);
        }
        let (replicas, players) = Default::default();
        Ok(Serving {
            clock,
            node,
            net,
            declaration,
            replicas,
            players,
            level_mask: settings.level_mask,
        })
    }

    pub fn address(&self) -> String {
        self.net.local_addr().to_string()
    }

    pub fn tick(&mut self, take_requests: impl FnOnce() -> Vec<Request>) {
        if !self.net.receive(self.clock.tick()) {
            return;
        }
        self.handle_events();
        self.alter_states();
        for (client, fired_in, shot) in self.run_moves() {
            self.judge(client, &fired_in, shot);
        }
        self.handle_events();
        self.alter_states();
        self.track_children();
        take_requests().into_iter().for_each(|request| self.handle_request(request));
        self.write_properties();
        self.replicas
            .take_calls(&self.declaration.kinds, |entity, call| self.net.call(entity, call));
        self.net.send();
    }

    fn character(&self, client: ClientId) -> Option<Gd<HindsightCharacter>> {
        self.replicas.character(self.players.get(&client).map(|player| player.entity))
    }

    fn handle_events(&mut self) {
        while let Some(event) = self.net.poll_event() {
            match event {
                ServerEvent::Connected { client, entity, name, .. } => {
                    self.admit(client, entity, &name)
                }
                ServerEvent::Disconnected { client, reason, .. } => {
                    if let Some(character) = self.character(client) {
                        self.node
                            .emit_signal("player_left", vslice![character, reason.to_string()]);
                    }
                    self.players
                        .remove(&client)
                        .inspect(|player| self.replicas.free(player.entity));
                }
                ServerEvent::Call { call, .. } => self.replicas.deliver(&self.declaration, &call),
                ServerEvent::Step { client, event, .. } => {
                    self.character(client).inspect(|it| self.declaration.player.tell(it, &event));
                }
                ServerEvent::StateRejected { error, .. } | ServerEvent::Mistake(error) => {
                    complain(Err(error))
                }
                _ => {}
            }
        }
    }

    fn admit(&mut self, client: ClientId, entity: EntityId, name: &str) {
        let Some(mut character) =
            self.declaration.kinds[0].scene.try_instantiate_as::<HindsightCharacter>()
        else {
            return self.net.kick(client);
        };
        character.bind_mut().player_name = name.into();
        self.players.insert(client, Player { entity, stepped: None });
        self.write_kind(entity, 0);
        self.replicas.add(
            &mut self.node,
            entity,
            Replica { root: character.clone().upcast(), kind: 0 },
        );
        if is_alive(&character) {
            self.node.emit_signal("player_joined", vslice![character]);
        }
    }

    fn write_kind(&mut self, entity: EntityId, kind: usize) {
        let mut value = Dynamic::new(self.declaration.kind_schema);
        complain(value.set("index", kind as u16));
        complain(self.net.set(entity, &value));
    }

    /// Whatever a script has done to a player outside its step is an act of the server's.
    fn alter_states(&mut self) {
        for (&client, player) in &mut self.players {
            let Some(character) = self.replicas.character(Some(player.entity)) else {
                self.net.kick(client);
                continue;
            };
            let present = self.declaration.player.capture_state(&character);
            if player.stepped.as_ref().map(Dynamic::bytes) != Some(present.bytes()) {
                self.net.alter(client, |state| state.clone_from(&present));
                player.stepped = Some(present);
            }
        }
    }

    fn run_moves(&mut self) -> Vec<(ClientId, Move<Dynamic>, Shot)> {
        let kind = &self.declaration.player;
        let idle = Dynamic::new(kind.input);
        let mut fired = Vec::new();
        for (&client, player) in &mut self.players {
            let character = self.replicas.character(Some(player.entity));
            let mut movement =
                ScriptMovement { kind, character, rate: self.clock.rate, shots: Vec::new() };
            while let Some(next) = self.net.poll_move(client) {
                let input = next.input.as_ref().unwrap_or(&idle);
                self.net.run_move_in(client, &next, |state, world| {
                    movement.step_in(state, input, world);
                    player.stepped = Some(state.clone());
                });
                fired.extend(movement.shots.drain(..).map(|shot| (client, next.clone(), shot)));
            }
        }
        fired
    }

    fn judge(&mut self, client: ClientId, fired_in: &Move<Dynamic>, shot: Shot) {
        let scene = NodeScene::new(&self.node, &self.declaration, &self.replicas, self.level_mask);
        if scene.schemas().is_empty() {
            return godot_error!("Hindsight: a step has fired, but no scene has a HindsightHitbox");
        }
        let judged = self.net.judge(&scene, client, fired_in, shot);
        let mut verdict = HindsightVerdict::new_gd();
        {
            let mut verdict = verdict.bind_mut();
            verdict.shooter = self.character(client).map(Gd::upcast);
            verdict.text = judged.in_words(&scene).as_str().into();
            for hit in judged.hits() {
                let Some(target) = self.replicas.get(hit.target).map(|it| it.root.clone()) else {
                    continue;
                };
                let (hitbox, point) =
                    (GString::from(&scene.bone_name(hit.label)), Vector3::from_array(hit.point));
                verdict
                    .hits
                    .push(&vdict! { "target" => &target, "hitbox" => &hitbox, "point" => point });
                if verdict.target.is_none() {
                    verdict.target = Some(target);
                    verdict.hitbox = hitbox;
                    verdict.point = point;
                }
            }
        }
        self.node.emit_signal("shot_judged", vslice![verdict]);
        for (victim, dealt, killed) in std::mem::take(&mut verdict.bind_mut().damage) {
            let victim = self.replicas.entity_of(victim.instance_id_unchecked());
            victim.inspect(|&victim| self.net.log_damage(victim, dealt, killed));
        }
    }

    /// Replicates the children that scripts have added, and despawns those that they have freed.
    fn track_children(&mut self) {
        let is_gone = |_: &EntityId, it: &mut Replica| it.kind != 0 && !is_alive(&it.root);
        for (entity, _) in self.replicas.0.extract_if(.., is_gone) {
            complain(self.net.despawn(entity));
        }
        let known: BTreeSet<_> =
            self.replicas.iter().map(|(_, it)| it.root.instance_id()).collect();
        for root in
            self.node.get_children().iter_shared().filter(|it| !known.contains(&it.instance_id()))
        {
            let path = root.get_scene_file_path();
            let kind =
                self.declaration.kinds.iter().rposition(|kind| kind.scene.get_path() == path);
            let Some(kind) = kind.filter(|&kind| kind != 0 && !path.is_empty()) else { continue };
            match self.net.spawn() {
                Ok(entity) => {
                    self.replicas.0.insert(entity, Replica { root, kind });
                    self.write_kind(entity, kind);
                }
                Err(error) => return complain(Err(error)),
            }
        }
    }

    fn handle_request(&mut self, request: Request) {
        let entity = |root| {
            let found = self.replicas.entity_of(root);
            if found.is_none() && Gd::<Node>::try_from_instance_id(root).is_ok() {
                godot_error!(
                    "Hindsight: only a child of the server that is one of its scenes is replicated"
                );
            }
            found
        };
        let client = |root| self.net.owner(entity(root)?);
        match request {
            Request::Kick(player) => client(player).into_iter().for_each(|it| self.net.kick(it)),
            Request::Give(child, player) => {
                let owner = player.and_then(client);
                entity(child).into_iter().for_each(|it| complain(self.net.set_owner(it, owner)));
            }
            Request::Teleport(child) => {
                entity(child).into_iter().for_each(|it| complain(self.net.teleport(it)))
            }
        }
    }

    fn write_properties(&mut self) {
        let groups = self.declaration.kinds.iter().flat_map(|kind| &kind.groups);
        for allowed in groups.filter_map(|group| group.allowed.as_ref()) {
            allowed.lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
        for (entity, Replica { root, kind }) in self.replicas.iter() {
            if !self.net.holds(entity) {
                continue;
            }
            if let Ok(body) = root.clone().try_cast::<Node3D>() {
                complain(self.net.place(entity, body.get_global_position().to_array()));
            }
            // A player's properties follow from its last move, which may lag the tick.
            let time =
                self.net.owner(entity).filter(|_| *kind == 0).map(|it| self.net.state_time(it));
            for group in self.declaration.kinds[*kind].groups.iter().take_while(|_| is_alive(root))
            {
                match &group.form {
                    Form::Interpolated(fields) => {
                        let mut value = Dynamic::new(group.schema);
                        fields.capture(root, &mut value);
                        complain(match time {
                            Some(time) => self.net.set_at(entity, &value, time),
                            None => self.net.set(entity, &value),
                        });
                    }
                    Form::Plain(properties) => {
                        let values = properties.iter().map(|property| property.get(root)).collect();
                        complain(
                            payload::encode(group.schema, &values)
                                .map(|it| complain(self.net.set(entity, &it))),
                        );
                    }
                }
                group
                    .allowed
                    .iter()
                    .for_each(|allowed| self.ask_condition(entity, root, group, allowed));
            }
        }
    }

    fn ask_condition(&self, entity: EntityId, root: &Gd<Node>, group: &Group, allowed: &Allowed) {
        let node = root.try_get_node_as::<HindsightProperties>(&group.node);
        let Some(condition) = node.map(|it| it.bind().condition.clone()).filter(Callable::is_valid)
        else {
            return;
        };
        for &client in self.players.keys() {
            if self
                .character(client)
                .is_some_and(|player| condition.call(vslice![player]).booleanize())
            {
                allowed.lock().unwrap_or_else(PoisonError::into_inner).insert((entity, client));
            }
        }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.net.close();
        complain(self.net.stop_logging());
        self.players.values().for_each(|player| self.replicas.free(player.entity));
    }
}
