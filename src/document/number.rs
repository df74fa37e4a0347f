//! JSON numbers, compared without rounding whole ones.

use std::cmp::Ordering;

/// A whole number of any size is exact, so that two 64-bit ids are never taken for one. A fraction
/// counts as the nearest 64-bit float, since most programs round it so when they save the file.
///
/// The value is `0.DIGITS` times ten to the power of `magnitude`. Zero has no digits.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Decimal {
    negative: bool,
    magnitude: i64,
    digits: String,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let exact = Self::parse_exactly(text)?;
        if exact.magnitude >= exact.digits.len() as i64 {
            return Some(exact);
        }
        let rounded = format!("{:e}", text.parse::<f64>().ok()?);
        Self::parse_exactly(&rounded).or(Some(exact))
    }

    fn parse_exactly(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut digits = [whole, fraction].concat();
        if whole.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let leading_zeros = digits.len() - digits.trim_start_matches('0').len();
        digits.drain(..leading_zeros);
        digits.truncate(digits.trim_end_matches('0').len());
        if digits.is_empty() {
            return Some(Self {
                negative: false,
                magnitude: 0,
                digits,
            });
        }
        // An exponent that is too long for an integer saturates by way of a float.
        let exponent = exponent.parse::<f64>().ok()? as i64;
        Some(Self {
            negative: text.starts_with('-'),
            magnitude: exponent.saturating_add(whole.len() as i64 - leading_zeros as i64),
            digits,
        })
    }

    fn size(&self) -> (bool, i64, &str) {
        (!self.digits.is_empty(), self.magnitude, &self.digits)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => self.size().cmp(&other.size()),
            (true, true) => other.size().cmp(&self.size()),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
