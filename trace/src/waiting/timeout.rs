//! The time-outs of waits, holds and orders.

use std::sync::LazyLock;
use std::time::Duration;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

const SCALE: &str = "WAKELINE_TIMEOUT_SCALE";

/// `timeout` times the factor that the environment gives for a slow machine.
#[track_caller]
pub fn scaled(timeout: Duration) -> Duration {
    static FACTOR: LazyLock<Result<f64, String>> = LazyLock::new(|| {
        let text = std::env::var_os(SCALE).unwrap_or_default().to_string_lossy().trim().to_owned();
        let factor = if text.is_empty() { Some(1.0) } else { text.parse().ok() };
        factor.filter(|factor| *factor > 0.0).ok_or(text)
    });
    match &*FACTOR {
        Ok(_) if timeout.is_zero() => timeout,
        Ok(factor) => {
            Duration::try_from_secs_f64(timeout.as_secs_f64() * factor).unwrap_or(Duration::MAX)
        }
        Err(text) => panic!("{SCALE} must be a number above 0, such as 2.5, not {text:?}"),
    }
}
