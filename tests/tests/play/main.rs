//! The whole game, server and clients, on a virtual clock.

mod bare_sim;
mod cheats;
mod contact;
mod cues;
mod doors;
mod downloads;
mod drawing;
mod faults;
mod grenades;
mod items;
mod lab_files;
mod lab_links;
mod load_timeout;
mod networks;
mod policy;
mod prediction;
mod reconnects;
mod rewind;
mod rockets;
mod rounds;
mod spectators;
mod traces;
mod vehicles;
mod weapons;
