//! Rules that are described at run time, for scripts and other languages.
//!
//! A [`Schema`] stands for a Rust type, and a [`Dynamic`] for a value of it. Both get the deltas,
//! interpolation and rewind that Rust types do, and the same bytes on the wire: an end with a
//! schema can play against one with the struct of that name and those fields.
//!
//! | With Rust types | With schemas |
//! |---|---|
//! | `Server<S, I>`, `Client<S, I>` | `Server<Dynamic, Dynamic>` and so on, after [`Rules::describe_player`](crate::Rules::describe_player) |
//! | `Rules::state`, `rpc`, `step_event` | [`describe_state`](crate::Rules::describe_state), [`describe_rpc`](crate::Rules::describe_rpc), [`describe_step_event`](crate::Rules::describe_step_event) |
//! | `set`, `set_at`, `call`, `emit`, `Call::of`, `Change::of` | The same, with a `Dynamic`, which knows its schema |
//! | `get`, `remove`, `rewind`, `interpolated`, `drawn`, `StepEvent::of` | Those names with `_dynamic`, which take the schema |
//! | `InputLatch::new` | [`InputLatch::dynamic`](crate::InputLatch::dynamic) |
//! | `Scene::Sample` | `Dynamic`, of the scene's [`schemas`](crate::shots::Scene::schemas) |
//!
//! A step cannot read or predict a dynamic component. `between`, `final_component` and
//! [`check_wire`](crate::check_wire) take only Rust types.
//!
//! ```
//! use hindsight_net::dynamic::{Dynamic, FieldDef, FieldType, Schema};
//! use hindsight_net::testkit::Rig;
//! use hindsight_net::transport::LinkProfile;
//! use hindsight_net::{Movement, Rule, Rules, ServerConfig, StepContext};
//!
//! struct Walk;
//!
//! impl Movement for Walk {
//!     type State = Dynamic;
//!     type Input = Dynamic;
//!
//!     fn step(&mut self, state: &mut Dynamic, input: &Dynamic, _: StepContext) {
//!         let stick: i8 = input.get("stick").unwrap();
//!         state.set("x", state.get::<f32>("x").unwrap() + f32::from(stick.signum())).unwrap();
//!     }
//! }
//!
//! let walker = Schema::new("Walker", [FieldDef::new("x", FieldType::F32)])?;
//! let keys = Schema::new("Keys", [FieldDef::new("stick", FieldType::I8)])?;
//! let motto = Schema::bytes("Motto")?;
//! let mut rules = Rules::new();
//! rules.describe_player(walker, keys)?;
//! rules.describe_state(motto, Rule::everyone())?;
//!
//! let mut rig = Rig::new(ServerConfig::new(rules), Walk, 1);
//! let me = rig.join(Walk, LinkProfile::BAD);
//! rig.settle();
//! let flag = rig.server.spawn()?;
//! rig.server.set(flag, &Dynamic::from_bytes(motto, b"onwards")?)?;
//! rig.players[me].input.set("stick", 1i8)?;
//! rig.run(std::time::Duration::from_secs(2));
//!
//! let client = &rig.players[me].client;
//! assert!(client.state().unwrap().get::<f32>("x")? > 100.0);
//! assert_eq!(client.get_dynamic(flag, motto).unwrap().bytes(), b"onwards");
//! assert_eq!(client.stats().mispredictions, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blend;
mod quantise;
mod rules;

pub use crate::schema::{Blend, Dynamic, FieldDef, FieldType, FieldValue, Schema, SchemaError};
