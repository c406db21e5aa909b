//! A character as whole numbers, each packed by hand into the fewest bits.

use crate::replication::state::{ANGLE_BITS, Character, Quantised};

/// In the order of a [`Row`].
#[derive(Clone, Copy)]
pub enum Field {
    X,
    Y,
    Z,
    VelocityX,
    VelocityY,
    VelocityZ,
    Yaw,
    Pitch,
    Flags,
    Health,
    Index,
}

/// A value for each [`Field`].
pub type Row = [u32; Field::Index as usize + 1];

/// Covers a level 1 km across.
const POSITION_BITS: u32 = 20;
/// Covers 20 m/s either way.
const VELOCITY_BITS: u32 = 12;
const POSITION_ZERO: i32 = 1 << (POSITION_BITS - 1);
const VELOCITY_ZERO: i16 = 1 << (VELOCITY_BITS - 1);

impl Field {
    const fn bits(self) -> u32 {
        match self {
            Self::X | Self::Y | Self::Z => POSITION_BITS,
            Self::VelocityX | Self::VelocityY | Self::VelocityZ => VELOCITY_BITS,
            Self::Yaw | Self::Pitch => ANGLE_BITS,
            Self::Flags | Self::Health => u8::BITS,
            Self::Index => u16::BITS,
        }
    }
}

pub fn to_row(index: usize, character: &Character) -> Row {
    let Quantised { position_mm, velocity_cm_s, yaw, pitch, flags, health } = character.quantise();
    let [x, y, z] = position_mm.map(|mm| (mm + POSITION_ZERO) as u32);
    let [vx, vy, vz] = velocity_cm_s.map(|cm_s| (cm_s + VELOCITY_ZERO) as u32);
    [x, y, z, vx, vy, vz, yaw.into(), pitch.into(), flags.into(), health.into(), index as u32]
}

pub fn from_row(
    [x, y, z, vx, vy, vz, yaw, pitch, flags, health, index]: Row,
) -> (usize, Character) {
    let quantised = Quantised {
        position_mm: [x, y, z].map(|value| value as i32 - POSITION_ZERO),
        velocity_cm_s: [vx, vy, vz].map(|value| value as i16 - VELOCITY_ZERO),
        yaw: yaw as u16,
        pitch: pitch as u16,
        flags: flags as u8,
        health: health as u8,
    };
    (index as usize, quantised.restore())
}

pub const fn packed_len(mut fields: &[Field]) -> usize {
    let mut bits = 0;
    while let [field, rest @ ..] = fields {
        bits += field.bits();
        fields = rest;
    }
    bits.div_ceil(u8::BITS) as usize
}

/// `LEN` is the [`packed_len`] of `fields`.
pub fn pack<const LEN: usize>(fields: &[Field], row: &Row) -> [u8; LEN] {
    let mut fields = fields.iter();
    let (mut pending, mut bits) = (0_u32, 0);
    std::array::from_fn(|_| {
        if bits < u8::BITS
            && let Some(&field) = fields.next()
        {
            pending |= row[field as usize] << bits;
            bits += field.bits();
        }
        let byte = pending as u8;
        pending >>= u8::BITS;
        bits = bits.saturating_sub(u8::BITS);
        byte
    })
}

pub fn unpack(fields: &[Field], bytes: &[u8], row: &mut Row) {
    let mut bytes = bytes.iter();
    let (mut pending, mut bits) = (0_u32, 0);
    for &field in fields {
        while bits < field.bits()
            && let Some(&byte) = bytes.next()
        {
            pending |= u32::from(byte) << bits;
            bits += u8::BITS;
        }
        row[field as usize] = pending & ((1 << field.bits()) - 1);
        pending >>= field.bits();
        bits -= field.bits();
    }
}

#[cfg(test)]
mod tests {
    use super::Field::*;
    use super::*;

    #[test]
    fn the_ends_of_each_range_survive_packing() {
        const ALL: &[Field] =
            &[X, Y, Z, VelocityX, VelocityY, VelocityZ, Yaw, Pitch, Flags, Health, Index];
        let extreme = Quantised {
            position_mm: [-500_000, 500_000, -1],
            velocity_cm_s: [2000, -2000, 0],
            yaw: 4095,
            pitch: 0,
            flags: 255,
            health: 1,
        };
        let bytes: [u8; packed_len(ALL)] = pack(ALL, &to_row(511, &extreme.restore()));
        let mut row = Row::default();
        unpack(ALL, &bytes, &mut row);
        assert_eq!(from_row(row), (511, extreme.restore()));
    }
}
