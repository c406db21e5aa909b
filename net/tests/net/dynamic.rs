//! Rules that are described at run time, alone and against the Rust types that they describe.

use std::time::Duration;

use hindsight_net::dynamic::{Blend, Dynamic, FieldDef, FieldType, Schema, SchemaError};
use hindsight_net::shots::{Hitbox, Scene, Shape, Shot, Target};
use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    Client, ClientConfig, ClientEvent, DisconnectReason, EntityId, EventStage, InputLatch,
    LevelConfig, MoveFlags, ReplicationError, Rpc, Rule, Rules, Server, ServerConfig, ServerEvent,
    StepWorld, Viewer, WorldMovement, check_replay,
};

const SECOND: Duration = Duration::from_secs(1);

fn floats(name: &str, count: usize) -> FieldDef {
    FieldDef::new(name, FieldType::F32).array(count)
}

fn walker() -> Schema {
    Schema::new("Walker", [floats("x", 1), FieldDef::new("reload", FieldType::U8)]).unwrap()
}

fn keys() -> Schema {
    let buttons = FieldDef::new("buttons", FieldType::Buttons);
    Schema::new("Keys", [FieldDef::new("stick", FieldType::I8), buttons, floats("aim", 3)]).unwrap()
}

/// A schema with one field, `x`.
fn place(name: &str) -> Schema {
    Schema::quantised(name, [floats("x", 1)]).unwrap()
}

fn at(schema: Schema, x: f32) -> Dynamic {
    let mut value = Dynamic::new(schema);
    value.set("x", x).unwrap();
    value
}

fn x_of(value: &Dynamic) -> f32 {
    value.get("x").unwrap()
}

fn rules() -> Rules {
    let mut rules = Rules::new();
    rules.describe_player(walker(), keys()).unwrap();
    rules.describe_state(place("Score"), Rule::everyone().on_change()).unwrap();
    rules.describe_state(place("Body"), Rule::skip_owner().interpolated()).unwrap();
    rules.describe_state(place("Drone"), Rule::everyone().delay_despawn()).unwrap();
    rules.describe_state(place("Secret"), Rule::owner_only()).unwrap();
    rules.describe_rpc(Schema::bytes("Say").unwrap(), Rpc::to_server()).unwrap();
    rules.describe_rpc(place("Ping"), Rpc::multicast()).unwrap();
    rules.describe_step_event(place("Fired")).unwrap();
    rules
}

/// Its stride is a setting, so that two ends can disagree.
struct Strafe(f32);

impl WorldMovement for Strafe {
    type State = Dynamic;
    type Input = Dynamic;

    fn step_in(&mut self, state: &mut Dynamic, input: &Dynamic, world: &mut StepWorld) {
        let x = x_of(state) + f32::from(input.get::<i8>("stick").unwrap().signum()) * self.0;
        let mut reload = state.get::<u8>("reload").unwrap().saturating_sub(1);
        if input.get::<MoveFlags>("buttons").unwrap().contains(MoveFlags::FIRE) && reload == 0 {
            reload = 10;
            world.emit_for_input(&at(place("Fired"), x));
        }
        state.set("x", x).unwrap();
        state.set("reload", reload).unwrap();
    }
}

fn pair() -> Rig<Strafe> {
    let mut rig = Rig::new(ServerConfig::new(rules()), Strafe(0.1), 1);
    (0..2).for_each(|_| _ = rig.join(Strafe(0.1), LinkProfile::BAD));
    rig.settle();
    rig
}

#[test]
fn each_schema_keeps_to_its_own_rule() {
    let mut rig = pair();
    let entity = rig.players[0].client.entity().unwrap();
    let names = ["Score", "Body", "Secret"];
    for (name, x) in names.into_iter().zip([1.0, 2.0, 3.0]) {
        rig.server.set(entity, &at(place(name), x)).unwrap();
    }
    let seen_by = |rig: &Rig<Strafe>, player: usize| {
        let client = &rig.players[player].client;
        names.map(|name| client.get_dynamic(entity, place(name)).as_ref().map(x_of))
    };
    rig.run(2 * SECOND);
    assert_eq!(seen_by(&rig, 0), [Some(1.0), None, Some(3.0)]);
    assert_eq!(seen_by(&rig, 1), [Some(1.0), Some(2.0), None]);

    rig.server.remove_dynamic(entity, place("Body")).unwrap();
    rig.run(2 * SECOND);
    assert_eq!(seen_by(&rig, 1), [Some(1.0), None, None]);
    assert_eq!(rig.server.get_dynamic(entity, place("Secret")), Some(at(place("Secret"), 3.0)));

    let unknown = rig.server.set(entity, &at(place("Stranger"), 0.0));
    assert_eq!(unknown, Err(ReplicationError::NoRule("Stranger")));
    assert_eq!(rig.server.remove::<Dynamic>(entity), Err(ReplicationError::NeedsSchema));
    assert_eq!(rig.server.get::<Dynamic>(entity), None);
    let not_finite = rig.server.set(entity, &at(place("Score"), f32::NAN));
    assert_eq!(not_finite, Err(ReplicationError::Unsendable("Score")));
    let wrong_way = rig.players[0].client.call(entity, &at(place("Ping"), 0.0));
    assert_eq!(wrong_way, Err(ReplicationError::NoRule("Ping")));
}

/// What both ends were told, in words.
#[derive(Default)]
struct Told(Vec<String>);

impl Hooks<Strafe> for Told {
    fn server_tick(&mut self, server: &mut Server<Dynamic, Dynamic>, _: &mut Strafe) {
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Call { call, .. } => {
                    self.0.push(format!("{:?}", call.of::<Dynamic>().unwrap()));
                    server.call(call.entity(), &at(place("Ping"), 0.123_456)).unwrap();
                    server.set(call.entity(), &at(place("Score"), 0.123_456)).unwrap();
                }
                ServerEvent::StateRejected { error, .. } => self.0.push(error.to_string()),
                _ => {}
            }
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Strafe>) {
        while let Some(event) = player.client.poll_event() {
            match event {
                ClientEvent::Call(call) => self.0.push(format!("{:?}", call.of::<Dynamic>())),
                ClientEvent::Changed(it) => self.0.push(format!("{:?}", it.of::<Dynamic>())),
                ClientEvent::Mistake(error) => self.0.push(error.to_string()),
                _ => {}
            }
        }
    }
}

fn told() -> Rig<Strafe, Told> {
    let mut rig = Rig::with_hooks(ServerConfig::new(rules()), Strafe(0.1), 1, Told::default());
    rig.join(Strafe(0.1), LinkProfile::BAD);
    rig.settle();
    rig
}

#[test]
fn calls_and_changes_say_which_schema_they_are_of_and_only_a_component_is_quantised() {
    let mut rig = told();
    let client = &mut rig.players[0].client;
    let hello = Dynamic::from_bytes(Schema::bytes("Say").unwrap(), b"hi").unwrap();
    client.call(client.entity().unwrap(), &hello).unwrap();
    rig.run(3 * SECOND);
    rig.hooks.0.sort();
    let expected =
        ["Say([104, 105])", "Some((None, Some(Score { x: 0.123 })))", "Some(Ping { x: 0.123456 })"];
    assert_eq!(rig.hooks.0, expected);
}

#[test]
fn a_state_or_an_input_of_another_schema_is_refused_by_name_and_play_goes_on() {
    let mut rig = told();
    let client = rig.players[0].client.id().unwrap();
    rig.server.alter(client, |state| *state = at(place("Score"), 1.0));
    rig.run(SECOND);
    rig.players[0].input = Dynamic::default();
    rig.run(SECOND);
    assert!(rig.hooks.0[0].starts_with("this Walker cannot be sent"), "{:?}", rig.hooks.0);
    assert!(rig.hooks.0[1].starts_with("this Keys cannot be sent"), "{:?}", rig.hooks.0);
    assert_eq!(rig.players[0].client.state(), Some(&Dynamic::new(walker())));
    assert_eq!(rig.players[0].client.ended(), None);
}

#[test]
fn a_change_of_level_gives_each_player_the_zeros_of_its_schema() {
    let mut rig = pair();
    rig.players[0].input.set("stick", 1i8).unwrap();
    rig.run(SECOND);
    rig.server.change_level(LevelConfig::new(2)).unwrap();
    assert_eq!(rig.server_state(0), Some(&Dynamic::new(walker())));
    rig.run(3 * SECOND);
    assert!(x_of(rig.server_state(0).unwrap()) > 5.0);
}

#[test]
fn a_step_that_emits_too_much_is_a_mistake() {
    struct Chatter;
    impl WorldMovement for Chatter {
        type State = Dynamic;
        type Input = Dynamic;

        fn step_in(&mut self, _: &mut Dynamic, _: &Dynamic, world: &mut StepWorld) {
            (0..17).for_each(|_| world.emit(&at(place("Fired"), 0.0)));
        }
    }
    let mut rig = Rig::new(ServerConfig::new(rules()), Chatter, 1);
    rig.join(Chatter, LinkProfile::PERFECT);
    let is_told = (0..500).any(|_| {
        rig.run(Duration::from_millis(2));
        let is_it = |event| matches!(event, ServerEvent::Mistake(ReplicationError::TooManyEvents));
        std::iter::from_fn(|| rig.server.poll_event()).any(is_it)
    });
    assert!(is_told);
}

#[test]
fn a_condition_is_told_the_entity() {
    let mut rules = rules();
    let is_itself = |value: &Dynamic, viewer: Viewer| x_of(value) == viewer.entity.to_bits() as f32;
    rules.describe_state(place("Named"), Rule::when(is_itself)).unwrap();
    let mut rig = Rig::new(ServerConfig::new(rules), Strafe(0.1), 1);
    rig.join(Strafe(0.1), LinkProfile::PERFECT);
    let entities = [(); 2].map(|()| rig.server.spawn().unwrap());
    for entity in entities {
        rig.server.set(entity, &at(place("Named"), entities[1].to_bits() as f32)).unwrap();
    }
    rig.settle();
    let client = &rig.players[0].client;
    assert_eq!(entities.map(|it| client.get_dynamic(it, place("Named")).is_some()), [false, true]);
}

#[test]
fn a_correction_names_the_field_and_gives_both_states() {
    let mut rig = pair();
    rig.players[0].movement = Strafe(0.2);
    rig.players[0].input.set("stick", 1i8).unwrap();
    rig.run(2 * SECOND);
    let correction = rig.players[0].mispredictions().next().unwrap();
    assert_eq!(correction.difference.as_ref().unwrap().field, "x");
    let [ours, theirs] = correction.compared.as_ref().unwrap().player::<Dynamic>().unwrap();
    assert_eq!(x_of(&ours), 2.0 * x_of(&theirs));
    assert!(ours != theirs && ours.is_close(&theirs, 10.0));

    let inputs = vec![rig.players[0].input.clone(); 4];
    assert_eq!(x_of(&check_replay(&mut Strafe(0.5), Dynamic::new(walker()), inputs).unwrap()), 2.0);
}

#[test]
fn ends_that_describe_anything_differently_refuse_each_other() {
    let with = |change: fn(&mut Rules) -> Result<(), SchemaError>| {
        let mut rules = rules();
        change(&mut rules).unwrap();
        rules
    };
    let base = with(|rules| rules.describe_state(place("Last"), Rule::everyone()));
    fn last(field: FieldDef, rules: &mut Rules) -> Result<(), SchemaError> {
        rules.describe_state(Schema::quantised("Last", [field])?, Rule::everyone())
    }
    let mut other_input = base.clone();
    other_input.describe_player(walker(), walker()).unwrap();
    let tables = [
        (base.clone(), None),
        (with(|rules| last(floats("y", 1), rules)), Some(DisconnectReason::OtherRules)),
        (with(|rules| last(floats("x", 2), rules)), Some(DisconnectReason::OtherRules)),
        (with(|rules| last(floats("x", 1).step(0.5), rules)), Some(DisconnectReason::OtherRules)),
        (other_input, Some(DisconnectReason::OtherRules)),
    ];
    let mut rig = Rig::new(ServerConfig::new(base), Strafe(0.1), 1);
    for (rules, expected) in tables {
        let index = rig.join_with(ClientConfig::new(rules), Strafe(0.1), LinkProfile::PERFECT);
        rig.settle();
        assert_eq!(rig.players[index].client.ended().copied(), expected, "table {index}");
    }
}

#[test]
fn a_server_whose_dynamic_player_is_not_described_is_refused() {
    let network = hindsight_net::transport::MemoryNetwork::unencrypted();
    assert!(
        Server::<Dynamic, Dynamic>::new(network.bind(), ServerConfig::new(Rules::new())).is_err()
    );
}

#[test]
fn a_bad_description_is_an_error_that_names_its_fault() {
    let byte = |name: &str| FieldDef::new(name, FieldType::U8);
    let faults = [
        (vec![floats("", 1)], "is no name"),
        (vec![floats("a\n", 1)], "is no name"),
        (vec![floats("a", 0)], "no elements"),
        (vec![floats("a", 1), byte("a")], "declared twice"),
        (vec![floats("a", usize::MAX)], "over a limit"),
        ((0..129).map(|index| byte(&index.to_string())).collect(), "over a limit"),
        (vec![byte("a").step(1.0)], "must be of floats"),
        (vec![floats("a", 1).step(0.0)], "needs a step"),
        (vec![floats("a", 1).step(f64::NAN)], "needs a step"),
        (vec![floats("a", 1).blend(Blend::Wrapping(f64::NAN))], "needs a period"),
        (vec![floats("a", 3).blend(Blend::Rotation)], "four floats"),
        (vec![floats("a", 3).moved_by("b"), floats("b", 2)], "as many floats"),
        (vec![floats("a", 1).moved_by("nothing")], "as many floats"),
        (vec![floats("a", 1).moved_by("b"), floats("b", 1).moved_by("a")], "moved by itself"),
    ];
    for (fields, words) in faults {
        let error = Schema::quantised("Bad", fields).unwrap_err().to_string();
        assert!(error.contains(words), "{error:?} lacks {words:?}");
    }

    let mut rules = rules();
    let twice = rules.describe_state(Schema::bytes("Body").unwrap(), Rule::everyone());
    assert_eq!(twice, Err(SchemaError::HasRule("Body")));
    let sized = |count| Schema::new("Sized", [byte("a").array(count)]).unwrap();
    assert!(rules.describe_player(sized(1000), sized(128)).is_ok());
    assert!(rules.describe_player(sized(1001), sized(128)).is_err());
    assert!(rules.describe_player(sized(1000), sized(129)).is_err());
    assert!(rules.describe_state(sized(980), Rule::everyone().interpolated()).is_err());
    assert!(rules.describe_state(sized(979), Rule::everyone().interpolated()).is_ok());
    let wide = |count| Schema::quantised("Wide", [floats("a", count)]).unwrap();
    assert!(rules.describe_state(wide(109), Rule::everyone()).is_err());
    assert!(rules.describe_state(wide(108), Rule::everyone()).is_ok());
    let more = (0..).map(|index| rules.describe_state(place(&index.to_string()), Rule::everyone()));
    assert_eq!(more.take_while(Result::is_ok).count(), 64 - 6);

    let mut value = Dynamic::new(keys());
    assert!(value.get::<[f32; 2]>("aim").is_err() && value.set("stick", 1u8).is_err());
    assert!(Dynamic::from_bytes(keys(), &[0; 13]).is_err());
}

/// Players and drones are targets 2 cm wide. A drone flies higher, as its entity says.
struct Targets {
    schemas: [Schema; 2],
    drone: Option<EntityId>,
}

impl Targets {
    fn centre(&self, entity: EntityId, sample: &Dynamic) -> [f32; 3] {
        [x_of(sample), if Some(entity) == self.drone { 9.0 } else { 5.0 }, 0.0]
    }
}

impl Scene for Targets {
    type Sample = Target<Dynamic>;
    type Label = &'static str;

    fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    fn bounds(&self, target: &Target<Dynamic>) -> Shape {
        Shape::Sphere { centre: self.centre(target.entity, &target.sample), radius: 0.01 }
    }

    fn pose(&self, target: &Target<Dynamic>, hitboxes: &mut Vec<Hitbox<&'static str>>) {
        hitboxes.push(Hitbox { label: target.sample.schema().name(), shape: self.bounds(target) });
    }
}

struct Range {
    targets: Targets,
    latch: InputLatch<Dynamic>,
    aims_at: Schema,
    /// How many ticks before the present the shooter draws.
    earlier: f32,
    hits: Vec<Option<&'static str>>,
}

fn eye(state: &Dynamic) -> [f32; 3] {
    [x_of(state), 1.7, 10.0]
}

impl Range {
    fn aim(&self, client: &Client<Dynamic, Dynamic>) -> Option<[f32; 3]> {
        let (entity, drawn) = client.drawn_dynamic(self.aims_at).next()?;
        let (to, from) = (self.targets.centre(entity, &drawn), client.eye(eye)?);
        Some(std::array::from_fn(|axis| to[axis] - from[axis]))
    }
}

impl Hooks<Strafe> for Range {
    fn server_tick(&mut self, server: &mut Server<Dynamic, Dynamic>, strafe: &mut Strafe) {
        let moves = server.simulate(strafe);
        while let Some(event) = server.poll_event() {
            let ServerEvent::Step { client, event, .. } = event else { continue };
            assert!(event.of_dynamic(place("Fired")).is_some());
            assert!(event.of_dynamic(place("Ping")).is_none());
            let (_, next) = moves.iter().find(|(_, next)| next.tick == event.tick).unwrap();
            let shot = Shot::ray(next.input.as_ref().unwrap().get("aim").unwrap(), 200.0);
            let verdict = server.judge(&self.targets, client, next, shot);
            self.hits.push(verdict.outcome().hit().map(|hit| hit.label));
        }
        for client in server.clients() {
            let body = at(place("Body"), x_of(server.state(client).unwrap()));
            server
                .set_at(server.entity_of(client).unwrap(), &body, server.state_time(client))
                .unwrap();
        }
        let drone = *self.targets.drone.get_or_insert_with(|| server.spawn().unwrap());
        let x = (server.tick().0 as f32 / 20.0).sin() * 3.0;
        server.set(drone, &at(place("Drone"), x)).unwrap();
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Strafe>) {
        if index == 0 {
            player.client.predict_latched(&mut player.movement, &mut self.latch);
            player.client.draw_earlier(self.earlier);
            player.input.set("aim", self.aim(&player.client).unwrap_or_default()).unwrap();
            self.latch.record(player.input.clone(), player.client.view());
        }
    }
}

#[test]
fn shots_hit_targets_of_two_schemas_where_they_were_drawn_and_miss_with_no_rewind() {
    let play = |max_rewind, earlier| {
        let range = Range {
            targets: Targets { schemas: [place("Body"), place("Drone")], drone: None },
            latch: InputLatch::dynamic(keys(), MoveFlags::FIRE),
            aims_at: place("Body"),
            earlier,
            hits: Vec::new(),
        };
        let mut config = ServerConfig::new(rules());
        config.max_rewind = max_rewind;
        let mut rig = Rig::with_hooks(config, Strafe(0.1), 1, range);
        rig.server.track_eyes(eye);
        (0..2).for_each(|_| _ = rig.join(Strafe(0.1), LinkProfile::BAD));
        rig.settle();
        rig.players[0].input.set("stick", -1i8).unwrap();
        rig.players[1].input.set("stick", 1i8).unwrap();
        rig.run(SECOND);
        for name in ["Body", "Drone"] {
            rig.hooks.aims_at = place(name);
            rig.players[0].input.set("buttons", MoveFlags::FIRE).unwrap();
            rig.run(SECOND * 49 / 10);
            rig.players[0].input.set("buttons", MoveFlags::empty()).unwrap();
            rig.run(SECOND);
        }
        assert_eq!(rig.players[0].mispredictions().next(), None);
        let stages = rig.players[0].step_events().iter().map(|event| event.stage);
        assert_eq!(stages.filter(|&stage| stage == EventStage::Confirmed).count(), 60);
        let hits = &rig.hooks.hits;
        ["Body", "Drone"].map(|name| hits.iter().filter(|&&hit| hit == Some(name)).count())
    };
    for earlier in [0.0, 0.6, 1.0] {
        assert_eq!(play(SECOND, earlier), [30, 30], "drawn {earlier} ticks earlier");
    }
    assert!(play(Duration::ZERO, 0.0).iter().all(|&hits| hits < 3));
}
