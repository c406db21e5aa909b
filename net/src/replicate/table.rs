//! The rules with their types erased, as the machinery reads them.

use std::any::TypeId;

use xxhash_rust::xxh3::Xxh3;

use super::mistakes::Mistakes;
use super::quantised::{self, Coding};
use super::row::{Audience, RpcRow, StateRow};
use super::rules::Rules;
use crate::predict::PredictedType;
use crate::schema::{PlayerSchemas, expecting};
use crate::wire::shape::shape_of;
use crate::world::NamedEvents;
use crate::{Networked, TickRate};

pub(crate) struct Table {
    pub(super) states: Vec<StateRow>,
    pub rpcs: Vec<RpcRow>,
    pub step_events: NamedEvents,
    pub player: PlayerSchemas,
    /// A bit for each rule that gives its component to every client but the owner.
    pub(super) public: u64,
    /// Whether clients may predict any type.
    pub has_predicted: bool,
    pub mistakes: Mistakes,
}

impl Table {
    pub fn new(rules: &Rules, rate: TickRate) -> Table {
        let mut states = rules.states.clone();
        for row in &mut states {
            let fields = row.fields.as_deref().unwrap_or_default();
            row.codings = fields.iter().map(|field| Coding::new(field, rate)).collect();
        }
        let public =
            (0..).zip(&states).map(|(at, row)| u64::from(row.audience.is_public()) << at).sum();
        let has_predicted = states.iter().any(|row| row.predicted.is_some());
        Table {
            states,
            rpcs: rules.rpcs.clone(),
            step_events: rules.step_events.clone(),
            player: rules.player,
            public,
            has_predicted,
            mistakes: Mistakes::default(),
        }
    }

    /// The index of a type's rule, if that lets clients predict it.
    pub fn predicted_rule(&self, of_type: TypeId) -> Option<usize> {
        self.states.iter().position(|row| row.id == of_type && row.predicted.is_some())
    }

    pub fn predicted_type(&self, rule: usize) -> Option<&'static PredictedType> {
        Some(self.states.get(rule)?.predicted.as_ref()?.0)
    }

    #[inline]
    pub(super) fn is_public(&self, rule: usize) -> bool {
        self.public >> rule & 1 == 1
    }

    /// What both ends must agree on, with the player's state and input. A rate limit or a callback is
    /// each end's own business.
    pub fn fingerprint<S: Networked, I: Networked>(&self) -> u64 {
        let mut hash = Xxh3::new();
        hash.update(&expecting(self.player.state, shape_of::<S>).to_le_bytes());
        hash.update(&expecting(self.player.input, shape_of::<I>).to_le_bytes());
        for row in &self.states {
            let audience = match row.audience {
                Audience::Everyone => 0,
                Audience::Owner => 1,
                Audience::Others => 2,
                Audience::Initial => 3,
                Audience::When(_) => 4,
            };
            hash_type(&mut hash, row.name, row.stable_name, row.shape);
            let drawing = u8::from(row.interpolated)
                | u8::from(row.delays_despawn) << 1
                | u8::from(row.predicted.is_some()) << 2;
            hash.update(&[0, audience, drawing, row.fields.is_some().into()]);
            for word in quantised::fingerprint(row.fields.as_deref().unwrap_or_default()) {
                hash.update(&word.to_le_bytes());
            }
            hash.update(&row.scale_hash.to_le_bytes());
            if let Some((of_type, _)) = row.predicted {
                hash.update(&(of_type.input_shape)().to_le_bytes());
            }
        }
        for row in self.rpcs.iter().filter(|row| !row.optional) {
            hash_type(&mut hash, row.name, row.stable_name, row.shape);
            hash.update(&[1, row.route as u8, row.reliable.into()]);
        }
        self.step_events.add_to_fingerprint(&mut hash);
        hash.digest()
    }
}

fn hash_type(hash: &mut Xxh3, name: &str, stable_name: Option<&str>, shape: u64) {
    match stable_name {
        Some(stable_name) => hash.update(stable_name.as_bytes()),
        None => hash_type_name(hash, name),
    }
    hash.update(&shape.to_le_bytes());
}

/// Without module paths, which differ between a game's server and client crates.
pub(crate) fn hash_type_name(hash: &mut Xxh3, name: &str) {
    for path in name.split_inclusive(['<', '>', ',', ';', '(', ')', '[', ']', ' ']) {
        hash.update(path.rsplit("::").next().unwrap_or(path).as_bytes());
    }
}

/// The indices of a mask's set bits, lowest first.
#[inline]
pub(super) fn rules_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
