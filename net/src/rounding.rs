//! Rounding that gives the same bits on every system.

/// The nearest whole number, with a half going away from zero. It stands in for `f64::round`, which
/// calls the system's C library: MinGW's rounds the last float below a half up.
#[inline]
pub(crate) fn round(number: f64) -> f64 {
    // With a whole half, that same float would be carried up by the addition.
    (number + 0.5f64.next_down().copysign(number)).trunc()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_goes_away_from_zero_and_the_float_before_it_does_not() {
        for whole in [0.0, 1.0, 2.0, 1023.0, 2e9, 4e15] {
            for sign in [1.0, -1.0] {
                let half: f64 = whole + 0.5;
                assert_eq!(round(sign * half), sign * (whole + 1.0));
                assert_eq!(round(sign * half.next_down()).to_bits(), (sign * whole).to_bits());
            }
        }
        let odd = (1u64 << 52) as f64 + 1.0;
        assert_eq!([round(odd), round(f64::INFINITY)], [odd, f64::INFINITY]);
    }
}
