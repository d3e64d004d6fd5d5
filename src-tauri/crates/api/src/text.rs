//! Making text from servers and files safe to show.

use url::{Host, Url};

/// Drops escape sequences and control codes, and keeps line feeds and tabs.
pub fn printable(text: &str) -> String {
    // The library drops tabs, and an unfinished sequence would swallow the lines that follow it.
    let clean = |piece: &str| strip_ansi_escapes::strip_str(piece).replace(is_unprintable, "");
    let lines = text.split('\n').map(|line| Vec::from_iter(line.split('\t').map(clean)).join("\t"));
    Vec::from_iter(lines).join("\n")
}

/// [`printable`], on one line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let line = Vec::from_iter(printable(text).split_whitespace()).join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    line.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// "1 tool", "2 tools".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whether an address may be handed to the browser: https, or plain http on this machine. Other
/// schemes would let a server start any program that has registered one.
pub fn is_safe_to_open(address: &str) -> bool {
    let Ok(url) = Url::parse(address) else { return false };
    let on_this_machine = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || (url.scheme() == "http" && on_this_machine)
}

/// Control codes, and the overrides that show text in another order than it is stored.
fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_go_and_text_stays() {
        for (text, shown) in [
            ("\x1b[31mred\x1b[0m", "red"),
            ("\x1b]0;title\x07after", "after"),
            ("a\tb\r\nc", "a\tb\nc"),
            ("\x1b]unfinished\nnext", "\nnext"),
            ("a\u{9b}b\u{202e}c\x7f", "abc"),
            ("naïve 東京", "naïve 東京"),
        ] {
            assert_eq!(printable(text), shown);
        }
    }

    #[test]
    fn only_https_and_loopback_addresses_are_opened() {
        for safe in ["https://example.com/a", "http://localhost:1/a", "http://127.0.0.1/", "http://[::1]:2/"] {
            assert!(is_safe_to_open(safe), "{safe}");
        }
        for other in ["http://example.com", "http://localhost@example.com", "file:///a", "javascript:1", "-x"] {
            assert!(!is_safe_to_open(other), "{other}");
        }
    }

    #[test]
    fn a_long_text_is_cut_at_a_character() {
        assert_eq!(one_line("東京\n  と 大阪", 5), "東京 と…");
        assert_eq!(one_line("short", 5), "short");
    }
}
