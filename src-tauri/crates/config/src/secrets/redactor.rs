//! Masking secrets in what a server says, and in the calls that pass through the hub.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{
    SECRET_WORD, UNMISTAKABLE, argument_secrets, compile, mask, matches, pattern, possible_secrets, variable_after_flag,
};
use crate::Launch;

/// Shorter values would be found inside ordinary words.
const MIN_SECRET_LEN: usize = 4;

/// For arguments and results, which are prose as often as not: only a value right after its name.
static NAMED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[
        &format!(r#"{SECRET_WORD}"? *[=:] *"((?:[^"\\]|\\.)+)"#),
        &format!(r#"{SECRET_WORD}(?:=|: *)(?:(?i-u:bearer|basic) )?([^"&;,[:space:]]+)"#),
    ])
});
static HARMLESS_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i-u)(^|[_-])(host|port|level|env|mode|debug|region|version|type|lang|path|dir)$"));

/// Masks one server's secrets in what it, or a library, says.
#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    /// Learns the secrets of a launch whose placeholders are expanded.
    pub fn learn_launch(&mut self, launch: &Launch) {
        let (texts, pairs) = match launch {
            Launch::Process(process) => (process.args.as_slice(), &process.env),
            Launch::Remote(remote) => (std::slice::from_ref(&remote.url), &remote.headers),
        };
        let pair_values = pairs.iter().map(|(_, value)| (value, possible_secrets(value)));
        for (text, secrets) in argument_secrets(texts).chain(pair_values) {
            secrets.into_iter().for_each(|secret| self.learn("", &text[secret]));
        }
        for (name, value) in texts.windows(2).filter_map(|pair| variable_after_flag(&pair[0], &pair[1])) {
            self.learn(name, value);
        }
        for (name, value) in pairs {
            self.learn(name, value);
            // "Bearer abc" is echoed as "abc", and a PEM key line by line.
            value.split_once(' ').into_iter().for_each(|(_, credential)| self.learn(name, credential));
            value.lines().for_each(|line| self.learn(name, line));
        }
    }

    /// Learns the value of a variable, unless its name or shape says that it is harmless.
    pub fn learn(&mut self, name: &str, value: &str) {
        let is_harmless = value.len() < MIN_SECRET_LEN
            || matches!(value, "true" | "false")
            || HARMLESS_NAME.is_match(name)
            || url::Url::parse(value)
                .is_ok_and(|url| url.origin().ascii_serialization() == value.trim_end_matches('/'))
            || (std::path::Path::new(value).is_absolute() && std::path::Path::new(value).exists());
        if !is_harmless && !self.secrets.iter().any(|known| known == value) {
            self.secrets.push(value.to_owned());
        }
    }

    pub fn learn_from(&mut self, other: &Self) {
        self.secrets.extend_from_slice(&other.secrets);
    }

    pub fn redact(&self, text: &str) -> String {
        mask(text, self.find(text).collect())
    }

    /// For a call's arguments and results, which may hold secrets that no entry has.
    pub fn redact_data(&self, text: &str) -> String {
        mask(text, self.find(text).chain(matches(&NAMED, text)).collect())
    }

    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let known = self.secrets.iter().flat_map(|secret| text.match_indices(secret));
        known.map(|(at, secret)| at..at + secret.len()).chain(matches(&UNMISTAKABLE, text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Process, secrets::MASK};

    #[test]
    fn a_log_loses_its_secrets_and_keeps_its_sense() {
        let env = [("API_KEY", "hunter22"), ("DB_HOST", "localhost"), ("DB_URL", "pg://me:swordfish@db")];
        let mut redactor = Redactor::default();
        redactor.learn_launch(&Launch::Process(Process {
            command: "server".into(),
            args: vec!["--token".into(), "abcdef".into()],
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
            cwd: None,
        }));
        let redacted = redactor.redact("auth: failed at localhost with hunter22, swordfish and abcdef");
        assert_eq!(redacted.replace(MASK, "*"), "auth: failed at localhost with *, * and *");
    }
}
