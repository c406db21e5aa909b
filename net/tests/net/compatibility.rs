//! Two builds that would misread each other are kept apart by the handshake.

use hindsight_net::testkit::Rig;
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    ClientConfig, DisconnectReason, EventStage, Interpolate, Located, Predicted, Rule, Rules,
    StepWorld, WorldMovement,
};
use serde::{Deserialize, Serialize};

use crate::walk::{Walk, config, seconds};

fn is_let_in(on_server: Rules, on_client: Rules) -> bool {
    let mut rig = Rig::new(config(on_server), Walk, 1);
    rig.join_with(ClientConfig::new(on_client), Walk, LinkProfile::AVERAGE);
    rig.settle();
    let ended = rig.players[0].client.ended();
    assert!(matches!(ended, None | Some(DisconnectReason::OtherRules)), "{ended:?}");
    ended.is_none()
}

#[test]
fn a_predicted_type_with_another_input_is_refused() {
    macro_rules! cart_steered_by {
        ($input:ty) => {{
            #[derive(Clone, Serialize, Deserialize)]
            struct Cart([f32; 3]);
            impl Interpolate for Cart {
                fn interpolate(&self, _: &Cart, _: f32) -> Cart {
                    self.clone()
                }
            }
            impl Located for Cart {
                fn position(&self) -> [f32; 3] {
                    self.0
                }
            }
            impl Predicted for Cart {
                type Input = $input;
            }
            Rules::new().state(Rule::<Cart>::everyone().predicted())
        }};
    }
    assert!(is_let_in(cart_steered_by!(u8), cart_steered_by!(u8)));
    assert!(!is_let_in(cart_steered_by!(u8), cart_steered_by!(i8)));
}

#[cfg(feature = "derive")]
#[test]
fn a_derived_type_with_another_precision_is_refused() {
    use hindsight_net::Quantised;

    macro_rules! rules {
        (on $order:meta; $first:meta; $second:meta) => {{
            #[derive(Serialize, Deserialize, Quantised)]
            #[$order]
            struct Inner {
                #[$first]
                x: f32,
                y: f32,
                #[$second]
                gear: u8,
            }
            #[derive(Serialize, Deserialize, Quantised)]
            struct Outer([Inner; 2]);
            Rules::new().state(Rule::<Outer>::everyone().quantised())
        }};
        ($first:meta) => { rules!(on net(order(x, y)); $first; net(packed = 3)) };
    }
    let builds = [
        rules!(net(step = 0.001)),
        rules!(net(step = 0.01)),
        rules!(net(range = 0.0..=1.0)),
        rules!(net(range = 0.0..=2.0)),
        rules!(net(angle)),
        rules!(net(wraps_at = 360.0)),
        rules!(on net(order(y, x)); net(step = 0.001); net(packed = 3)),
        rules!(on net(order(x, y)); net(step = 0.001); net(packed = 4)),
    ];
    for (one, on_server) in builds.iter().enumerate() {
        for (other, on_client) in builds.iter().enumerate() {
            let outcome = is_let_in(on_server.clone(), on_client.clone());
            assert_eq!(outcome, one == other, "{one} and {other}");
        }
    }
    // It has the default step too, and blending is each end's own business.
    assert!(is_let_in(builds[0].clone(), rules!(net(hold))));
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Bang(u8);
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Boom(u8);

/// Counts down from what the server sets, and emits at the end, as one build or the other.
struct Fuse {
    is_renamed: bool,
}

impl WorldMovement for Fuse {
    type State = u8;
    type Input = ();

    fn step_in(&mut self, ticks_left: &mut u8, _: &(), world: &mut StepWorld) {
        match (*ticks_left, self.is_renamed) {
            (1, false) => world.emit(&Bang(7)),
            (1, true) => world.emit(&Boom(7)),
            _ => {}
        }
        *ticks_left = ticks_left.saturating_sub(1);
    }
}

#[test]
fn a_named_step_event_survives_a_new_name_but_not_new_fields() {
    fn named<E: Serialize + serde::de::DeserializeOwned>() -> Rules {
        Rules::new().step_event::<E>("bang")
    }
    assert!(!is_let_in(named::<Bang>(), named::<(u8, u8)>()));

    // With one tick left only the server emits it, and with sixty the client predicts it.
    for ticks_left in [1, 60] {
        let mut rig = Rig::new(config(named::<Bang>()), Fuse { is_renamed: false }, 1);
        let on_client = ClientConfig::new(named::<Boom>());
        rig.join_with(on_client, Fuse { is_renamed: true }, LinkProfile::AVERAGE);
        rig.settle();
        rig.server.alter(rig.players[0].client.id().unwrap(), |state| *state = ticks_left);
        rig.run(seconds(3.0));
        let player = &rig.players[0];
        let heard: Vec<_> = player.step_events().iter().map(|it| (it.stage, it.of())).collect();
        let stages = [EventStage::Play, EventStage::Confirmed];
        assert_eq!(heard, stages.map(|stage| (stage, Some(Boom(7)))));
        assert_eq!(player.mispredictions().count(), 0);
    }
}
