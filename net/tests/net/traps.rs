//! What a newcomer gets wrong either works, or is told to the end that is at fault.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::marker::PhantomData;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::{LinkProfile, MemoryNetwork};
use hindsight_net::{
    Client, ClientConfig, ClientEvent, DisconnectReason, Handlers, Movement, Networked,
    ReplicationError, Rpc, Rule, Rules, Server, ServerEvent, StepContext, check_wire,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::walk::{Walk, config, ids, seconds, settled};

/// The state becomes the input.
struct Echo<T>(PhantomData<T>);

impl<T: Clone + PartialEq> Movement for Echo<T> {
    type State = T;
    type Input = T;

    fn step(&mut self, state: &mut T, input: &T, _: StepContext) {
        state.clone_from(input);
    }
}

/// Keeps every event.
#[derive(Default)]
struct Told {
    server: Vec<ServerEvent>,
    client: Vec<ClientEvent>,
}

impl<M: Movement<State: Networked, Input: Networked>> Hooks<M> for Told {
    fn server_tick(&mut self, server: &mut Server<M::State, M::Input>, _: &mut M) {
        self.server.extend(std::iter::from_fn(|| server.poll_event()));
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<M>) {
        self.client.extend(std::iter::from_fn(|| player.client.poll_event()));
    }
}

impl Told {
    fn client_mistakes(&self) -> Vec<String> {
        let text = |event: &ClientEvent| match event {
            ClientEvent::Mistake(mistake) => Some(mistake.to_string()),
            _ => None,
        };
        self.client.iter().filter_map(text).collect()
    }
}

fn echoing<T: Networked + PartialEq>() -> Rig<Echo<T>, Told> {
    let mut rig = Rig::with_hooks(config(Rules::new()), Echo(PhantomData), 1, Told::default());
    rig.join(Echo(PhantomData), LinkProfile::AVERAGE);
    rig.settle();
    rig
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    #[default]
    Nothing,
    Number(u8),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    #[default]
    Rifle,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "value")]
enum Adjacent {
    #[default]
    Rifle,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Skipping {
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Flattened {
    #[serde(flatten)]
    rest: HashMap<String, u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
struct TaggedStruct {
    ammo: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct SkippingTuple(u8, #[serde(skip_serializing_if = "Option::is_none")] Option<u8>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum SkippingVariant {
    Aim(u8, #[serde(skip_serializing_if = "Option::is_none")] Option<u8>),
}

impl Default for SkippingVariant {
    fn default() -> Self {
        SkippingVariant::Aim(0, None)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Unwritten {
    #[serde(skip_serializing)]
    cache: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum LocalVariant {
    #[default]
    #[serde(skip_serializing)]
    Unset,
}

fn assert_refused_at_the_sender<T>(name: &str, attribute: &str)
where
    T: Networked + PartialEq + std::fmt::Debug + Send + 'static,
{
    let assert_named = |told: String| {
        assert!(told.contains(name) && told.contains(attribute), "{told}");
        assert!(told.contains("remove that"), "{told}");
    };
    let rules = Rules::new()
        .state(Rule::<T>::everyone())
        .rpc(Rpc::<T>::to_owner())
        .rpc(Rpc::<(T,)>::to_server());
    let mut rig = settled(config(rules), &[LinkProfile::AVERAGE], 1, ());
    let (entity, value) = (ids(&rig, 0).1, T::default());
    assert_named(rig.server.set(entity, &value).unwrap_err().to_string());
    assert_named(rig.server.call(entity, &value).unwrap_err().to_string());
    assert_named(rig.players[0].client.call(entity, &(value.clone(),)).unwrap_err().to_string());
    rig.run(seconds(1.0));
    assert_eq!(rig.players[0].client.ended(), None);

    let bind = || MemoryNetwork::unencrypted().bind();
    assert_named(Server::<T, u8>::new(bind(), config(Rules::new())).err().unwrap().to_string());
    assert_named(Server::<u8, T>::new(bind(), config(Rules::new())).err().unwrap().to_string());
    let checked = check_wire(&mut Echo(PhantomData), value.clone(), [value.clone()]);
    assert_named(checked.unwrap_err().to_string());

    // Behind an option, it shows only once it is used.
    let mut rig = echoing::<Option<T>>();
    rig.players[0].input = Some(value.clone());
    rig.server.alter(rig.players[0].client.id().unwrap(), |state| *state = Some(value));
    rig.run(seconds(1.0));
    let [told] = rig.hooks.client_mistakes().try_into().unwrap();
    assert_named(told);
    let rejected = rig.hooks.server.iter().find_map(|event| match event {
        ServerEvent::StateRejected { error, .. } => Some(error.to_string()),
        _ => None,
    });
    assert_named(rejected.unwrap());
    assert_eq!(rig.players[0].client.ended(), None);
}

#[test]
fn a_serde_attribute_that_bincode_cannot_carry_is_named_to_the_sender() {
    assert_refused_at_the_sender::<Untagged>("Untagged", "`untagged`");
    assert_refused_at_the_sender::<Tagged>("Tagged", "`tag`");
    assert_refused_at_the_sender::<Adjacent>("Adjacent", "`tag`");
    assert_refused_at_the_sender::<Skipping>("Skipping", "`skip_serializing_if`");
    assert_refused_at_the_sender::<Flattened>("Flattened", "`flatten`");
    assert_refused_at_the_sender::<TaggedStruct>("TaggedStruct", "`tag`");
    assert_refused_at_the_sender::<SkippingTuple>("SkippingTuple", "`skip_serializing_if`");
    assert_refused_at_the_sender::<SkippingVariant>("SkippingVariant", "`skip_serializing_if`");
    assert_refused_at_the_sender::<Unwritten>("Unwritten", "`skip_serializing`");
    assert_refused_at_the_sender::<LocalVariant>("LocalVariant", "`skip_serializing`");
}

#[test]
fn a_state_or_an_input_that_is_too_large_is_named() {
    let mut rig = echoing::<String>();
    let long = "x".repeat(2000);
    rig.players[0].input = long.clone();
    rig.server.alter(rig.players[0].client.id().unwrap(), |state| *state = long);
    rig.run(seconds(1.0));
    let [told] = rig.hooks.client_mistakes().try_into().unwrap();
    assert!(told.contains("String") && told.contains("128 bytes"), "{told}");
    assert!(rig.hooks.server.iter().any(|event| matches!(
        event,
        ServerEvent::StateRejected {
            error: ReplicationError::ValueTooLarge { name, max_bytes: 1000, .. }, ..
        } if name.ends_with("String")
    )));
}

/// The bytes that five seconds take when both ends build the same value afresh in every tick.
fn bytes_when_rebuilt<T: Networked + PartialEq + Send + 'static>(build: fn() -> T) -> u64 {
    struct Rebuild<T>(fn() -> T);
    impl<T: Clone + PartialEq> Movement for Rebuild<T> {
        type State = T;
        type Input = u8;
        fn step(&mut self, state: &mut T, _: &u8, _: StepContext) {
            *state = self.0();
        }
    }
    let mut rig = Rig::new(config(Rules::new().state(Rule::<T>::everyone())), Rebuild(build), 1);
    rig.join(Rebuild(build), LinkProfile::AVERAGE);
    rig.settle();
    let entity = rig.server.spawn().unwrap();
    for _ in 0..300 {
        rig.server.set(entity, &build()).unwrap();
        rig.run(seconds(1.0 / 60.0));
    }
    assert!(rig.players[0].client.get(entity) == Some(build()));
    rig.players[0].client.stats().link.bytes_received
}

#[test]
fn a_hash_map_or_set_costs_what_a_sorted_list_does() {
    type Hashed = Vec<HashMap<u8, HashSet<u8>>>;
    type Listed = Vec<Vec<(u8, Vec<u8>)>>;
    let hashed = || -> Hashed { vec![(0..12).map(|key| (key, (0..5).collect())).collect()] };
    let listed = || -> Listed { vec![(0..12).map(|key| (key, (0..5).collect())).collect()] };
    assert_eq!(bytes_when_rebuilt(hashed), bytes_when_rebuilt(listed));
}

#[test]
fn a_forgotten_interpolated_draws_the_newest_value_and_says_so_once() {
    let rules = Rules::new().state(Rule::<f32>::everyone());
    let mut rig = settled(config(rules), &[LinkProfile::AVERAGE], 1, Told::default());
    let entity = rig.server.spawn().unwrap();
    rig.server.set(entity, &2.5_f32).unwrap();
    for _ in 0..2 {
        rig.run(seconds(1.0));
        assert_eq!(rig.players[0].client.interpolated(entity), Some(2.5_f32));
        assert_eq!(rig.players[0].client.drawn().collect::<Vec<_>>(), [(entity, 2.5_f32)]);
    }
    let [told] = rig.hooks.client_mistakes().try_into().unwrap();
    assert!(told.starts_with("f32 ") && told.contains("add `.interpolated()`"), "{told}");
}

#[test]
fn a_nan_in_the_servers_state_is_put_back_and_reported() {
    /// The server's copy goes wrong at 100.
    struct Count(bool);
    impl Movement for Count {
        type State = f32;
        type Input = u8;
        fn step(&mut self, count: &mut f32, by: &u8, _: StepContext) {
            *count += if self.0 && *count == 100.0 && *by > 0 { f32::NAN } else { f32::from(*by) };
        }
    }
    let mut rig = Rig::with_hooks(config(Rules::new()), Count(true), 1, Told::default());
    rig.join(Count(false), LinkProfile::BAD);
    rig.settle();
    rig.players[0].input = 1;
    rig.run(seconds(3.0));
    rig.players[0].input = 0;
    rig.run(seconds(2.0));

    let player = &rig.players[0];
    assert_eq!(player.client.ended(), None);
    assert_eq!((rig.server_state(0), player.client.state()), (Some(&100.0), Some(&100.0)));
    assert_eq!(player.mispredictions().next(), None);
    assert!(rig.hooks.server.iter().any(|event| matches!(
        event,
        ServerEvent::StateRejected { error: ReplicationError::Unsendable("f32"), .. }
    )));
}

fn refusal<A, B>(on_server: Rule<A>, on_client: Rule<B>) -> Option<DisconnectReason>
where
    A: Serialize + DeserializeOwned + Send + 'static,
    B: Serialize + DeserializeOwned + Send + 'static,
{
    let mut rig = Rig::new(config(Rules::new().state(on_server)), Walk, 1);
    rig.join_with(ClientConfig::new(Rules::new().state(on_client)), Walk, LinkProfile::AVERAGE);
    rig.settle();
    rig.players[0].client.ended().copied()
}

#[test]
fn a_named_rule_survives_a_new_name_but_no_rule_survives_new_fields() {
    #[derive(Serialize, Deserialize)]
    struct Health {
        points: u8,
    }
    #[derive(Serialize, Deserialize)]
    struct Vitality {
        points: u8,
    }
    mod later {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Health {
            points: i8,
        }
    }
    fn named<T: Serialize + DeserializeOwned + 'static>() -> Rule<T> {
        Rule::everyone().named("health")
    }
    let other_rules = Some(DisconnectReason::OtherRules);
    assert_eq!(refusal(named::<Health>(), named::<Vitality>()), None);
    assert_eq!(refusal(Rule::<Health>::everyone(), Rule::<Vitality>::everyone()), other_rules);
    assert_eq!(refusal(named::<Health>(), named::<later::Health>()), other_rules);
    assert_eq!(refusal(Rule::<Health>::everyone(), Rule::<later::Health>::everyone()), other_rules);
}

#[test]
fn a_client_with_another_state_is_refused() {
    let network = MemoryNetwork::unencrypted();
    let mut server = Server::<(u8, u8), u8>::new(network.bind(), config(Rules::new())).unwrap();
    let mut client =
        Client::new(network.bind(), server.local_addr(), ClientConfig::new(Rules::new()));
    for now in (0..60).map(|frame| seconds(f64::from(frame) / 60.0)) {
        network.set_time(now);
        server.receive(now);
        client.update(now, &mut Echo(PhantomData), &0_u8);
    }
    assert_eq!(client.ended(), Some(&DisconnectReason::OtherRules));
}

#[test]
fn a_client_with_no_team_gets_no_teams_secrets() {
    let rules = Rules::new().state(Rule::<u32>::when(|&team, viewer| viewer.is_on_team(team)));
    let mut rig = settled(config(rules), &[LinkProfile::AVERAGE], 1, ());
    let (client, entity) = (ids(&rig, 0).0, rig.server.spawn().unwrap());
    rig.server.set(entity, &0_u32).unwrap();
    let held = |rig: &mut Rig<Walk>| {
        rig.run(seconds(1.0));
        rig.players[0].client.get::<u32>(entity)
    };
    assert_eq!(held(&mut rig), None);
    rig.server.set_team(client, 0);
    assert_eq!(held(&mut rig), Some(0));
    rig.server.clear_team(client);
    assert_eq!(held(&mut rig), None);
}

#[test]
fn a_condition_follows_each_write_and_decodes_nothing_between_them() {
    thread_local!(static DECODES: Cell<u32> = const { Cell::new(0) });
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(from = "Vec<u8>")]
    struct Plans(Vec<u8>);
    impl From<Vec<u8>> for Plans {
        fn from(bytes: Vec<u8>) -> Plans {
            DECODES.set(DECODES.get() + 1);
            Plans(bytes)
        }
    }

    let rules = Rules::new().state(Rule::<Plans>::when(|plans, _| plans.0[0] == 1));
    let mut rig = settled(config(rules), &[LinkProfile::AVERAGE; 3], 1, ());
    let entity = rig.server.spawn().unwrap();
    // The longer ones are streamed.
    for (first, len) in [(1, 9), (0, 9), (1, 9), (0, 5000), (1, 5000), (0, 5000)] {
        let plans = Plans(vec![first; len]);
        rig.server.set(entity, &plans).unwrap();
        rig.run(seconds(2.0));
        assert_eq!(rig.players[0].client.get(entity), (first == 1).then_some(plans));
        DECODES.set(0);
        rig.run(seconds(1.0));
        assert_eq!(DECODES.get(), 0);
    }
}

#[test]
fn leaving_between_frames_is_told_once() {
    let mut rig = echoing::<u8>();
    rig.hooks.client.clear();
    rig.players[0].client.disconnect();
    rig.run(seconds(1.0));
    assert!(matches!(rig.hooks.client[..], [ClientEvent::Disconnected(DisconnectReason::Left)]));
}

#[test]
fn both_ends_and_their_events_can_be_shared_between_threads() {
    fn is_shared<T: Send + Sync>(_: &T) {}
    // A payload need not be `Sync` itself.
    let rules = Rules::new().rpc(Rpc::<Cell<u8>>::to_owner());
    let mut rig = settled(config(rules), &[LinkProfile::AVERAGE], 1, Told::default());
    rig.server.call(ids(&rig, 0).1, &Cell::new(7_u8)).unwrap();
    rig.run(seconds(1.0));
    is_shared(&(&rig.server, &rig.hooks.server, Handlers::<()>::new()));
    is_shared(&rig.players[0].client);

    let events = &rig.hooks.client;
    let payload = || {
        events.iter().find_map(|event| match event {
            ClientEvent::Call(call) => call.of::<Cell<u8>>().map(Cell::get),
            _ => None,
        })
    };
    assert_eq!(std::thread::scope(|scope| scope.spawn(payload).join().unwrap()), Some(7));
}
