//! Reads the time of a line, as nanoseconds from 1970 or from whatever origin the log counts from.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use wakeline_core::internal::clipped;

/// The unit of a time that is a number.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum TimeUnit {
    Seconds,
    Milliseconds,
    Microseconds,
    Nanoseconds,
}

pub struct TimeField {
    /// With dots for a nested one.
    pub key: &'static str,
    pub unit: Option<TimeUnit>,
    /// Whether times may have no zone, or count from another start than 1970.
    pub is_local: bool,
}

/// A time must be below this many nanoseconds, which is the year 2116, so that any two have a difference.
const LIMIT: u128 = 1 << 62;

/// The years 2015 to 2050, in seconds from 1970.
const RECENT: std::ops::Range<i128> = 1_420_000_000..2_556_000_000;

type Read = Result<i64, String>;

impl TimeField {
    pub fn of_whole(&self, number: i128) -> Read {
        self.in_range(number.checked_mul(10_i128.pow(self.places(&number)?)), &number)
    }

    /// The number goes by its shortest decimal form, which is what the log has: 0.15 less 0.1 is exactly 50 ms.
    pub fn of_float(&self, number: f64) -> Read {
        self.of_text(&number.to_string())
    }

    pub fn of_text(&self, text: &str) -> Read {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_digits = |digits: &str| digits.bytes().all(|it| it.is_ascii_digit());
        if whole.is_empty()
            || !is_digits(whole.strip_prefix('-').unwrap_or(whole))
            || !is_digits(fraction)
        {
            let local = || Offset::UTC.to_timestamp(text.parse::<DateTime>()?);
            let is_local = self.is_local && text.contains(':');
            let time = text.parse().or_else(|error| if is_local { local() } else { Err(error) });
            let time = time.map_err(|_| {
                let (key, text) = (self.key, clipped(&text));
                format!("`{key}` is \"{text}\", which is no RFC 3339 time such as 2027-01-04T09:30:00.25Z; it needs a `Z` or an offset, or else `--local-time`")
            })?;
            return self.in_range(Some(time.as_nanosecond()), &text);
        }
        let kept = fraction.bytes().chain([b'0'; 9]).take(self.places(&text)? as usize);
        let mut digits = whole.bytes().filter(u8::is_ascii_digit).chain(kept);
        let nanos = digits
            .try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()));
        self.in_range(nanos.map(|nanos| if whole.starts_with('-') { -nanos } else { nanos }), &text)
    }

    /// Refuses a unit that puts all the `times` in 1970 if a larger one would put them in our years. It would make
    /// every delay look short.
    pub fn check_unit(&self, times: &[i64]) -> Result<(), String> {
        let Some(places) = self.places(&"").ok().filter(|_| !self.is_local) else { return Ok(()) };
        for (unit, own) in [("s", 9), ("ms", 6), ("us", 3)].into_iter().filter(|it| it.1 > places) {
            let seconds =
                |time: &i64| i128::from(*time) * 10_i128.pow(own - places) / 1_000_000_000;
            if times.iter().all(|time| RECENT.contains(&seconds(time))) {
                return Err(format!(
                    "in this unit, `{}` is in 1970; did you mean `--time-unit {unit}`? If it counts from another \
                     start, add `--local-time`",
                    self.key
                ));
            }
        }
        Ok(())
    }

    /// How many decimal places of the unit a nanosecond has.
    fn places(&self, number: &dyn std::fmt::Display) -> Result<u32, String> {
        match self.unit {
            Some(TimeUnit::Seconds) => Ok(9),
            Some(TimeUnit::Milliseconds) => Ok(6),
            Some(TimeUnit::Microseconds) => Ok(3),
            Some(TimeUnit::Nanoseconds) => Ok(0),
            None => Err(format!(
                "`{}` is the number {}; give its unit with `--time-unit`",
                self.key,
                clipped(number)
            )),
        }
    }

    fn in_range(&self, nanos: Option<i128>, written: &dyn std::fmt::Display) -> Read {
        let problem = || {
            format!(
                "`{}` is {}, which is not between the years 1824 and 2116; is its unit right?",
                self.key,
                clipped(written)
            )
        };
        nanos
            .filter(|nanos| nanos.unsigned_abs() < LIMIT)
            .map(|nanos| nanos as i64)
            .ok_or_else(problem)
    }
}
