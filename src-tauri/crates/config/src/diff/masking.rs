//! Masking the secrets in a file's text. It goes by tokens and not by a parser, because a file that
//! does not parse must be shown too.

use std::sync::LazyLock;

use regex::Regex;

use crate::secrets::{self, MASK, pattern};

/// A comment or a string, which may lack its end, a bare word, a run of blanks, or one sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?://|#).*|/\*(?s:.*?)(?:\*/|\z)",
        r#"|"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'"#,
        r#"|[[:alpha:]]+://[^\s"',]*|[^\s"'{}\[\],:=]+|[ \t]+|(?s:.)"#,
    ))
});
/// What follows the `[` of a TOML table, and not that of a list.
static TABLE_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[?[^\[\]{},\n]*\]"));
/// All that stands under such a key is masked.
static PRIVATE_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i-u:(^|[._])(env|environment(_policy)?|headers)($|[.]))|^[A-Z][A-Z0-9_]+$"));

/// Passes each token of `text` to `visit`, as it is and as it may be shown. Both have as many lines.
pub fn for_each_token(text: &str, mut visit: impl FnMut(&str, &str)) {
    let mut place = Place::default();
    for token in TOKEN.find_iter(text) {
        let (real, rest) = (token.as_str(), &text[token.end()..]);
        let is_comment = ["//", "/*", "#"].iter().any(|start| real.starts_with(start));
        let masked = if is_comment { Some(masked_comment(real)) } else { place.pass(real, rest) };
        visit(real, masked.as_deref().unwrap_or(real));
    }
}

/// A comment may hold part of an entry, with nothing to tell which part. So its quoted values go.
fn masked_comment(comment: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:[^"\\\n]|\\.)*"|\B'[^'\n]*')([ \t]*[:=])?"#));
    let unquoted = QUOTED.replace_all(comment, |found: &regex::Captures| match found.get(2) {
        Some(_) => found[0].to_owned(),
        None => format!("\"{MASK}\""),
    });
    line_by_line(&unquoted, secrets::masked_url)
}

#[derive(Default)]
struct Place<'a> {
    /// For each open bracket, whether what it holds is private.
    brackets: Vec<bool>,
    /// The name of the TOML table, and whether its header is still being read.
    table: (String, bool),
    /// The key whose value comes next.
    key: Option<&'a str>,
    /// The value before this one, which may be a flag such as `--token`.
    previous: &'a str,
}

impl<'a> Place<'a> {
    /// Moves past a token, and returns its masked form if it is a value.
    fn pass(&mut self, token: &'a str, rest: &str) -> Option<String> {
        match token {
            "]" | "\n" if self.table.1 => self.table.1 = false,
            _ if self.table.1 => self.table.0.push_str(unquoted(token)),
            "[" if self.brackets.is_empty() && self.key.is_none() && TABLE_NAME.is_match(rest) => {
                self.table = (String::new(), true);
            }
            "{" | "[" => {
                self.brackets.push(self.is_private());
                (self.key, self.previous) = (None, "");
            }
            "}" | "]" => (_, self.key) = (self.brackets.pop(), None),
            "," | ":" | "=" => {}
            "true" | "false" | "null" => self.key = None,
            _ if token.trim().is_empty() => {}
            _ if self.key.is_none() && rest.trim_start().starts_with([':', '=']) => self.key = Some(unquoted(token)),
            _ => {
                let is_secret = self.is_private()
                    || self.key.is_some_and(secrets::names_a_secret)
                    || secrets::is_after_secret_flag(self.previous, unquoted(token));
                let variable = secrets::variable_after_flag(self.previous, unquoted(token)).filter(|_| !is_secret);
                (self.key, self.previous) = (None, unquoted(token));
                return Some(match variable {
                    Some((_, value)) => token.replacen(&format!("={value}"), &format!("={}", hidden(value)), 1),
                    None => masked_value(token, is_secret),
                });
            }
        }
        None
    }

    fn is_private(&self) -> bool {
        self.brackets.last().copied().unwrap_or_else(|| PRIVATE_KEY.is_match(&self.table.0))
            || self.key.is_some_and(|key| PRIVATE_KEY.is_match(key))
    }
}

fn masked_value(token: &str, is_secret: bool) -> String {
    let content = unquoted(token);
    if is_secret && !secrets::is_only_placeholders(content) {
        return token.replacen(content, &hidden(content), 1);
    }
    // Escapes would hide a secret in JSON that is given as an argument.
    let Ok(decoded) = serde_json::from_str::<String>(token) else {
        return token.replacen(content, &line_by_line(content, secrets::masked_url), 1);
    };
    let masked = secrets::masked_url(&decoded);
    if masked == decoded { token.to_owned() } else { serde_json::Value::from(masked).to_string() }
}

fn hidden(text: &str) -> String {
    line_by_line(text, |_| MASK.to_owned())
}

fn unquoted(token: &str) -> &str {
    token.trim_matches(['"', '\''])
}

fn line_by_line(text: &str, mask: impl Fn(&str) -> String) -> String {
    Vec::from_iter(text.split('\n').map(mask)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_rest_stays() {
        // Each SECRET must be masked, and nothing else.
        for text in [
            r#"{"auth-key": {"command": "npx", "args": ["-y", "--token", "SECRET", "--port", "80"], "active": true}}"#,
            r#"{"Env": {"a": "SECRET", "b": SECRET, "c": "${C}", "d": ""}, "cwd": "/tmp"}"#,
            r#"{"headers": {"X-Team": "SECRET"}, "url": "https://me:SECRET@h.example/mcp?k=SECRET"}"#,
            r#"{"oauth": {"clientSecret": "SECRET", "clientId": "me"}, "args": ["{\"apiKey\":\"SECRET\"}"]}"#,
            r#"[{"env": {"a": "SECRET"}}]"#,
            r#"{"environment": ["SECRET"], "MY_VARIABLE": "SECRET", "url": https://h.example/?a=SECRET }"#,
            "{\"env\": {\n  // it's } old: \"a\": \"SECRET\",\n  \"b\": \"SECRET",
            "/* \"a\": \"SECRET\"\n token=SECRET\n*/ {\"env\": {'a': 'SECRET'}}",
            "[mcp_servers.a.env]\nb = 'SECRET'\nc = \"\"\"SECRET\nSECRET\"\"\"\n[mcp_servers.b]\ncommand = \"uvx\"",
            "[[a]]\nhttp_headers = { b = \"SECRET\" }\nenv.c = \"SECRET\"\nargs = [\"x\"]\nbearer_token = \"SECRET\"",
            "{} /* never closed: \"a\": \"SECRET\" /* token=SECRET",
            r#"{"args": ["-c", "run --api-key SECRET --port 80"]}"#,
            "[a]\nbearer_token_env_var = \"NAME\" # was 'SECRET'",
        ] {
            let (mut whole, mut shown) = (String::new(), String::new());
            for_each_token(&text.replace("SECRET", "hunter2"), |real, masked| {
                whole.push_str(real);
                shown.push_str(masked);
            });
            assert_eq!(whole.replace("hunter2", "SECRET"), text);
            assert_eq!(shown.replace(MASK, "SECRET").replace('\'', "\""), text.replace('\'', "\""));
        }
    }
}
