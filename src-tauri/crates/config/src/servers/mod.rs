//! `mcp_config.json`. Reading takes what people and other apps write; writing gives what Jan reads.

mod add_command;
pub(crate) mod document;
mod edit;
mod entry;
mod jan;
mod launch;
mod paste;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;
mod write;

use std::{collections::BTreeMap, time::Duration};

pub use edit::{ConfigFile, Removed};
pub use entry::{Entry, guess_transport};
pub use launch::{Launch, Process, Remote};
pub use paste::read_pasted;
use patchbay_api::{Error, Result, state::Warning, text::one_line};

use document::property;
pub(crate) use document::{Document, SERVERS_KEY, parse_json};
pub(crate) use write::make_equal;
pub(crate) use {
    edit::Addition,
    entry::URL_KEYS,
    jan::is_jans_name,
    paste::{pasted_json, suggest_name, unfenced},
};

/// Allows one slip in a name of three letters, and two in one of five.
const LEAST_LIKENESS: f64 = 0.6;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub entries: BTreeMap<String, Entry>,
    pub timing: Timing,
    pub warnings: Vec<Warning>,
}

impl Config {
    pub(crate) fn read(document: &Document) -> Self {
        let entries = document.servers().into_iter().map(|(name, server)| (name.clone(), Entry::read(name, &server)));
        let mut warnings = jan::warnings(document);
        Self { entries: entries.collect(), timing: Timing::read(document, &mut warnings), warnings }
    }

    pub fn entry(&self, name: &str) -> Result<&Entry> {
        self.entries.get(name).ok_or_else(|| unknown_server(name, self.entries.keys()))
    }
}

/// Suggests the closest of the `known` names, if one is close.
pub fn unknown_server(name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Error {
    let name = one_line(name, 80);
    let likeness = |other: &str| {
        let (typed, other) = (name.to_lowercase(), other.to_lowercase());
        let is_part = typed.chars().count() > 2 && other.contains(&typed);
        strsim::normalized_damerau_levenshtein(&typed, &other).max(if is_part { LEAST_LIKENESS } else { 0.0 })
    };
    let known = known.into_iter().map(|other| one_line(other.as_ref(), 80)).map(|other| (likeness(&other), other));
    let hint = match known.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS).min_by(|a, b| b.0.total_cmp(&a.0)) {
        Some((_, closest)) => format!("Did you mean “{closest}”?"),
        None => "`patchbay list` shows the names.".to_owned(),
    };
    Error::invalid(format!("No server is named “{name}”. {hint}"))
}

/// The part of `mcpSettings` that Patchbay obeys, with Jan's defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub call_limit: Duration,
    first_delay: Duration,
    longest_delay: Duration,
    multiplier: f64,
}

impl Default for Timing {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self { call_limit: seconds(30), first_delay: seconds(1), longest_delay: seconds(30), multiplier: 2.0 }
    }
}

impl Timing {
    const DAY_SECONDS: f64 = 86_400.0;

    fn read(document: &Document, warnings: &mut Vec<Warning>) -> Self {
        let settings = property(document.root(), "mcpSettings").and_then(|settings| settings.object_value());
        let number = |key: &str| {
            let text = document::scalar(&property(settings.as_ref()?, key)?.value()?)?;
            let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
            if number.is_none() {
                let message =
                    format!("“{key}” is “{}”, which is not a number, so its default holds.", one_line(&text, 40));
                warnings.push(Warning { server: None, message, repairable: false });
            }
            number
        };
        let [call_limit, first_delay, longest_delay, multiplier] =
            ["toolCallTimeoutSeconds", "baseRestartDelayMs", "maxRestartDelayMs", "backoffMultiplier"].map(number);
        let seconds = |seconds: f64, least: f64| Duration::from_secs_f64(seconds.clamp(least, Self::DAY_SECONDS));
        let delay = |milliseconds: f64| seconds(milliseconds / 1000.0, 0.01);
        let default = Self::default();
        Self {
            call_limit: call_limit.map_or(default.call_limit, |limit| seconds(limit, 1.0)),
            first_delay: first_delay.map_or(default.first_delay, delay),
            longest_delay: longest_delay.map_or(default.longest_delay, delay),
            multiplier: multiplier.map_or(default.multiplier, |multiplier| multiplier.max(1.0)),
        }
    }

    /// The wait before the next attempt, after `failures` in a row.
    pub fn backoff(&self, failures: u32) -> Duration {
        let growth = self.multiplier.powf(f64::from(failures.saturating_sub(1)));
        Duration::from_secs_f64((self.first_delay.as_secs_f64() * growth).min(self.longest_delay.as_secs_f64()))
    }
}
