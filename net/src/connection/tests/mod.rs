//! Both ends together, on a made-up clock.

mod every_transport;
mod rig;
