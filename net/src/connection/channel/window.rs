//! Which of the latest datagrams were accepted.

/// The 64 sequence numbers that end at `newest`. They start at 1, so `newest` 0 means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Window {
    pub newest: u64,
    /// Bit `i`: datagram `newest - i` was accepted.
    pub mask: u64,
}

impl Window {
    pub const WIDTH: u64 = 64;

    pub fn contains(&self, seq: u64) -> bool {
        self.newest
            .checked_sub(seq)
            .is_some_and(|age| age < Self::WIDTH && self.mask >> age & 1 == 1)
    }

    /// Whether `seq` is new. False for a duplicate, and for a number too old for the window to
    /// tell.
    pub(in crate::connection) fn admits(&self, seq: u64) -> bool {
        seq > 0 && seq + Self::WIDTH > self.newest && !self.contains(seq)
    }

    /// This mask, shifted to line up with a window that ends at `newest`.
    pub(super) fn mask_at(&self, newest: u64) -> u64 {
        match self.newest.abs_diff(newest) {
            Self::WIDTH.. => 0,
            shift if newest > self.newest => self.mask << shift,
            shift => self.mask >> shift,
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        let newest = self.newest.max(other.newest);
        *self = Self { newest, mask: self.mask_at(newest) | other.mask_at(newest) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_admitted_once_and_only_while_it_can_be_remembered() {
        let mut window = Window::default();
        assert!(!window.admits(0) && !window.contains(0));
        for seq in [1, 100, 38] {
            assert!(window.admits(seq));
            window.merge(Window { newest: seq, mask: 1 });
            assert!(window.contains(seq) && !window.admits(seq));
        }
        assert!(window.admits(37) && !window.admits(36) && !window.admits(1));
        assert_eq!(window, Window { newest: 100, mask: 1 | 1 << 62 });
    }
}
