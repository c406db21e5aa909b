//! A log of every verdict, for the question "why did that shot miss?".
//!
//! `Server::log_shots` turns it on with any writer, and `hindsight-lab shots`, `explain` and `report`
//! read what it writes. That call and `ShotLog::read` need the `shot-log` feature.
//!
//! | The log holds | From |
//! |---|---|
//! | each verdict, with its present and rewound hitboxes | [`judge`](crate::Server::judge) and [`fly`](crate::Server::fly), or [`log_shot`](crate::Server::log_shot) for a judge of your own |
//! | your names | [`name_in_log`](crate::Server::name_in_log), [`Shot::named`](crate::shots::Shot::named) and [`Scene::bone_name`](crate::shots::Scene::bone_name) |
//! | damage and deaths, if you want them | [`log_damage`](crate::Server::log_damage) and [`log_death`](crate::Server::log_death) |
//! | joins, leaves, each link once a second, and every correction with its cause | the server |
//!
//! A log is a list of [`Entry`]s, with distances in metres. A [`ShotLog`] gathers them, and puts a
//! shot into words.

mod delay;
mod describe;
mod describe_flight;
mod entry;
mod gathered;
mod nearest;
mod pose;
#[cfg(feature = "shot-log")]
mod reader;
mod shot;
mod words;
#[cfg(feature = "shot-log")]
mod writer;

pub use delay::Delay;
pub use describe::Targets;
pub use entry::{Entry, Header, Link};
pub use gathered::{Ending, LoggedPlayer, ReadError, ShotLog};
pub use pose::Pose;
pub use shot::{Attack, Damage, LoggedOutcome, LoggedShot, LoggedView, Pass, Target, Who};
#[cfg(feature = "shot-log")]
pub(crate) use writer::Writer;
