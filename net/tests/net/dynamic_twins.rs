//! A schema and the Rust struct that it describes are the same on the wire.

use std::f32::consts::TAU;
use std::time::Duration;

use hindsight_net::dynamic::{Blend, Dynamic, FieldDef, FieldType, Schema};
use hindsight_net::transport::{Link, LinkProfile, MemoryNetwork};
use hindsight_net::{
    Client, ClientConfig, EntityId, Interpolate, MoveFlags, Movement, Networked, Quantised, Rpc,
    Rule, Rules, Server, ServerConfig, StepContext,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Walker {
    metres: i64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Keys {
    stick: i16,
    buttons: MoveFlags,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Interpolate, Quantised)]
struct Body {
    #[net(step = 0.002, moved_by = velocity)]
    position: [f32; 3],
    #[net(step = 0.01)]
    velocity: [f32; 3],
    #[net(angle)]
    yaw: f32,
    #[net(hold)]
    held: f64,
    score: [i64; 2],
    is_alive: bool,
}

#[derive(Serialize, Deserialize)]
struct Greet {
    whom: EntityId,
}

fn body_schema() -> Schema {
    let floats = |name, count| FieldDef::new(name, FieldType::F32).array(count);
    let fields = [
        floats("position", 3).step(0.002).moved_by("velocity"),
        floats("velocity", 3).step(0.01),
        floats("yaw", 1).blend(Blend::Wrapping(TAU.into())),
        FieldDef::new("held", FieldType::F64).blend(Blend::Hold),
        FieldDef::new("score", FieldType::I64).array(2),
        FieldDef::new("is_alive", FieldType::Bool),
    ];
    Schema::quantised("Body", fields).unwrap()
}

fn keys_schema() -> Schema {
    let fields = [("stick", FieldType::I16), ("buttons", FieldType::Buttons)];
    Schema::new("Keys", fields.map(|(name, element)| FieldDef::new(name, element))).unwrap()
}

fn described(body: &Body) -> Dynamic {
    let mut value = Dynamic::new(body_schema());
    value.set("position", body.position).unwrap();
    value.set("velocity", body.velocity).unwrap();
    value.set("yaw", body.yaw).unwrap();
    value.set("held", body.held).unwrap();
    value.set("score", body.score).unwrap();
    value.set("is_alive", body.is_alive).unwrap();
    value
}

fn body_at(tick: u32) -> Body {
    let (sin, cos) = (tick as f32 / 30.0).sin_cos();
    Body {
        position: [3.0 * sin, 1.0, -3.0 * cos],
        velocity: [6.0 * cos, 0.0, 6.0 * sin],
        yaw: tick as f32 * -0.3,
        held: f64::from(tick) / 7.0,
        score: [-i64::from(tick / 50), i64::from(tick) << 33],
        is_alive: tick % 90 < 60,
    }
}

/// One way to write the same game.
trait End: Movement<State: Networked, Input: Networked> + Default {
    fn rules() -> Rules;
    fn input(stick: i16) -> Self::Input;
    fn write(server: &mut Server<Self::State, Self::Input>, entity: EntityId, body: &Body);
    fn draw(client: &Client<Self::State, Self::Input>) -> Option<Dynamic>;
}

#[derive(Default)]
struct Typed;

impl Movement for Typed {
    type State = Walker;
    type Input = Keys;

    fn step(&mut self, walker: &mut Walker, keys: &Keys, _: StepContext) {
        walker.metres += i64::from(keys.stick);
    }
}

impl End for Typed {
    fn rules() -> Rules {
        Rules::new()
            .state(Rule::<Body>::everyone().interpolated().quantised())
            .state(Rule::<Vec<u8>>::everyone().named("Motto"))
            .rpc(Rpc::<Greet>::multicast())
            .step_event::<Walker>("Stepped")
    }

    fn input(stick: i16) -> Keys {
        Keys { stick, buttons: MoveFlags::JUMP }
    }

    fn write(server: &mut Server<Walker, Keys>, entity: EntityId, body: &Body) {
        server.set(entity, body).unwrap();
        server.set(entity, &vec![body.score[0] as u8; 300]).unwrap();
        server.call(entity, &Greet { whom: entity }).unwrap();
    }

    fn draw(client: &Client<Walker, Keys>) -> Option<Dynamic> {
        client.drawn().next().map(|(_, body)| described(&body))
    }
}

#[derive(Default)]
struct Described;

fn one_field(name: &str, field: &str, element: FieldType) -> Schema {
    Schema::new(name, [FieldDef::new(field, element)]).unwrap()
}

impl Movement for Described {
    type State = Dynamic;
    type Input = Dynamic;

    fn step(&mut self, walker: &mut Dynamic, keys: &Dynamic, _: StepContext) {
        let stick = i64::from(keys.get::<i16>("stick").unwrap());
        walker.set("metres", walker.get::<i64>("metres").unwrap() + stick).unwrap();
    }
}

impl End for Described {
    fn rules() -> Rules {
        let mut rules = Rules::new();
        rules
            .describe_player(one_field("Walker", "metres", FieldType::I64), keys_schema())
            .unwrap();
        rules.describe_state(body_schema(), Rule::everyone().interpolated()).unwrap();
        rules.describe_state(Schema::bytes("Motto").unwrap(), Rule::everyone()).unwrap();
        rules
            .describe_rpc(one_field("Greet", "whom", FieldType::Entity), Rpc::multicast())
            .unwrap();
        rules.describe_step_event(one_field("Stepped", "metres", FieldType::I64)).unwrap();
        rules
    }

    fn input(stick: i16) -> Dynamic {
        let mut keys = Dynamic::new(keys_schema());
        keys.set("stick", stick).unwrap();
        keys.set("buttons", MoveFlags::JUMP).unwrap();
        keys
    }

    fn write(server: &mut Server<Dynamic, Dynamic>, entity: EntityId, body: &Body) {
        server.set(entity, &described(body)).unwrap();
        let motto =
            Dynamic::from_bytes(Schema::bytes("Motto").unwrap(), &[body.score[0] as u8; 300]);
        server.set(entity, &motto.unwrap()).unwrap();
        let mut greet = Dynamic::new(one_field("Greet", "whom", FieldType::Entity));
        greet.set("whom", entity).unwrap();
        server.call(entity, &greet).unwrap();
    }

    fn draw(client: &Client<Dynamic, Dynamic>) -> Option<Dynamic> {
        client.drawn_dynamic(body_schema()).next().map(|(_, body)| body)
    }
}

/// Ten seconds on a bad link: each frame's picture, and the bytes that went each way.
fn play<S: End, C: End>() -> (Vec<Vec<u8>>, [u64; 2]) {
    let network = MemoryNetwork::unencrypted();
    let mut server = Server::new(network.bind(), ServerConfig::new(S::rules())).unwrap();
    let transport = network.bind_through(Link::new(LinkProfile::BAD, 7));
    let mut client = Client::new(transport, server.local_addr(), ClientConfig::new(C::rules()));
    let entity = server.spawn().unwrap();
    let mut pictures = Vec::new();
    for frame in 0..1000 {
        let now = Duration::from_millis(10) * frame;
        network.set_time(now);
        if server.receive(now) {
            server.simulate(&mut S::default());
            let tick = server.tick().0;
            S::write(&mut server, entity, &body_at(tick));
            // In the pauses, the client must extrapolate.
            if tick % 200 < 180 {
                server.send();
            }
        }
        client.update(now, &mut C::default(), &C::input(frame as i16 - 300));
        pictures.extend(C::draw(&client).map(|body| body.bytes().to_vec()));
    }
    assert_eq!(client.ended(), None);
    assert_eq!(client.stats().mispredictions, 0);
    assert!(pictures.len() > 800);
    let link = client.stats().link;
    (pictures, [link.bytes_sent, link.bytes_received])
}

#[test]
fn any_mix_of_ends_draws_the_same_bits_from_as_many_bytes() {
    let typed = play::<Typed, Typed>();
    assert!(play::<Described, Described>() == typed);
    assert!(play::<Typed, Described>() == typed);
    assert!(play::<Described, Typed>() == typed);
}

#[cfg(feature = "nalgebra")]
#[test]
fn a_rotation_blends_as_a_maths_librarys_does() {
    use nalgebra::{Quaternion, UnitQuaternion};

    let field = FieldDef::new("turn", FieldType::F32).array(4).blend(Blend::Rotation);
    let schema = Schema::new("Turn", [field]).unwrap();
    let described = |turn: UnitQuaternion<f32>| {
        let mut value = Dynamic::new(schema);
        value.set::<[f32; 4]>("turn", turn.coords.into()).unwrap();
        value
    };
    let from = UnitQuaternion::new_unchecked(Quaternion::new(0.5, 0.5, -0.5, 0.5));
    let to = UnitQuaternion::new_unchecked(Quaternion::new(-0.6, 0.0, 0.8, 0.0));
    let blended = described(from).interpolate(&described(to), 0.3);
    assert_eq!(blended, described(from.interpolate(&to, 0.3)));
}
