//! Moments, which Patchbay's programs hand each other as milliseconds since the Unix epoch.

use jiff::{Timestamp, tz::TimeZone};

pub fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}

/// A moment on this machine's clock, in a `strftime` format such as `%H:%M:%S`.
pub fn local_time(moment: u64, format: &str) -> String {
    time_in(&TimeZone::system(), moment, format)
}

/// A server may name any moment; one beyond the calendar is shown as its end.
pub fn time_in(zone: &TimeZone, moment: u64, format: &str) -> String {
    let time = i64::try_from(moment).ok().and_then(|moment| Timestamp::from_millisecond(moment).ok());
    time.unwrap_or(Timestamp::MAX).to_zoned_datetime(zone.clone()).strftime(format).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_shown_in_its_zone_however_far_off() {
        assert_eq!(time_in(&TimeZone::UTC, 90_061_000, "%F %T"), "1970-01-02 01:01:01");
        assert_eq!(time_in(&TimeZone::UTC, u64::MAX, "%Y"), "9999");
    }
}
