//! A map from some of a block's slots to ticks. Most slots share their tick with many others, so it
//! is stored as one set of slots for each tick.

use smallvec::SmallVec;

use crate::Tick;

#[derive(Default)]
pub(super) struct SlotTicks {
    /// Newest first. No set is empty, and no two share a slot.
    groups: SmallVec<[Group; 8]>,
}

/// Packed, so that eight fit inline. A client with near and far entities has many, and any that
/// spill to the heap cost another miss of the cache.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Group {
    tick: Tick,
    slots: u64,
}

impl SlotTicks {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Tick, u64)> {
        self.groups.iter().map(|&Group { tick, slots }| (tick, slots))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    #[inline]
    pub fn slots(&self) -> u64 {
        self.iter().fold(0, |all, (_, slots)| all | slots)
    }

    /// The slots whose tick is after `tick`.
    #[inline]
    pub fn after(&self, tick: Tick) -> u64 {
        let later = self.iter().take_while(|(other, _)| other.is_after(tick));
        later.fold(0, |all, (_, slots)| all | slots)
    }

    #[inline]
    pub fn set(&mut self, slots: u64, tick: Tick) {
        if slots == 0 {
            return;
        }
        self.remove(slots);
        let at = self.iter().take_while(|(other, _)| other.is_after(tick)).count();
        match self.groups.get_mut(at) {
            Some(group) if group.tick == tick => group.slots |= slots,
            _ => self.groups.insert(at, Group { tick, slots }),
        }
    }

    /// Gives `tick`, which must be the newest, to those of `slots` that have none.
    #[inline]
    pub fn add_newest(&mut self, slots: u64, tick: Tick) {
        match (slots & !self.slots(), self.groups.first_mut()) {
            (0, _) => {}
            (new, Some(group)) if group.tick == tick => group.slots |= new,
            (new, _) => self.groups.insert(0, Group { tick, slots: new }),
        }
    }

    /// Moves those of `slots` that have an earlier tick to `tick`.
    #[inline]
    pub fn advance(&mut self, slots: u64, tick: Tick) {
        match &mut self.groups[..] {
            [only] if only.slots & !slots == 0 && tick.is_after(only.tick) => only.tick = tick,
            _ => self.set(slots & self.slots() & !self.after(tick), tick),
        }
    }

    #[inline]
    pub fn remove(&mut self, slots: u64) {
        self.retain(|_, _| !slots);
    }

    /// Calls `keep` with each tick and its slots, and keeps only the slots that it returns.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(Tick, u64) -> u64) {
        let groups = &mut self.groups[..];
        let mut kept = 0;
        for at in 0..groups.len() {
            let Group { tick, slots } = groups[at];
            let slots = slots & keep(tick, slots);
            groups[kept] = Group { tick, slots };
            kept += usize::from(slots != 0);
        }
        self.groups.truncate(kept);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const START: Tick = Tick(u32::MAX - 4);

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn they_behave_as_one_tick_for_each_slot(steps: Vec<(u8, u8, u8)>) {
            let mut slot_ticks = SlotTicks::default();
            let mut plain = [None; 8];
            for (action, slots, ticks) in steps {
                let ticks = u32::from(ticks % 10);
                let set = u64::from(slots);
                match action % 4 {
                    0 => slot_ticks.set(set, START + ticks),
                    1 => slot_ticks.advance(set, START + ticks),
                    2 => slot_ticks.add_newest(set, START + 9),
                    _ => slot_ticks.remove(set),
                }
                for (_, tick) in plain.iter_mut().enumerate().filter(|(at, _)| set >> at & 1 == 1) {
                    *tick = [Some(ticks), tick.map(|old: u32| old.max(ticks)), tick.or(Some(9)), None][usize::from(action % 4)];
                }
                let those = |test: &dyn Fn(u32) -> bool| {
                    (0..8).filter(|&at| plain[at].is_some_and(test)).map(|at| 1 << at).sum::<u64>()
                };
                prop_assert_eq!(slot_ticks.slots(), those(&|_| true));
                for ticks in 0..10 {
                    prop_assert_eq!(slot_ticks.after(START + ticks), those(&|tick| tick > ticks));
                }
                prop_assert!(slot_ticks.iter().all(|(_, slots)| slots != 0));
            }
        }
    }
}
