//! Reading what people copy from a server's README: a URL, a command line or a JSON snippet.

use jsonc_parser::cst::CstObject;
use patchbay_api::{Error, Result, servers::Draft};
use url::{Host, Url};

use super::{
    add_command,
    document::{named_properties, parse_json, property},
    entry::{Entry, URL_KEYS, guess_transport},
};
use crate::file;

/// Programs that run a server rather than being one, and their subcommands.
const RUNNERS: [&str; 14] =
    ["npx", "uvx", "bunx", "pnpm", "dlx", "pipx", "uv", "node", "python", "python3", "deno", "docker", "run", "tool"];

pub fn read_pasted(text: &str) -> Result<Vec<Draft>> {
    if text.len() as u64 > file::MAX_BYTES {
        return Err(Error::invalid("That is more text than a config file may hold."));
    }
    let text = &unfenced(text);
    let mut drafts = if let Some(json) = pasted_json(text) {
        read_json(&json)?
    } else if text.to_lowercase().starts_with("http") && text.contains("://") && !text.contains(char::is_whitespace) {
        vec![Draft { transport: guess_transport(text), url: text.to_owned(), ..Draft::default() }]
    } else {
        vec![read_command_line(text)?]
    };
    for draft in drafts.iter_mut().filter(|draft| draft.name.is_empty()) {
        draft.name = suggest_name(draft).unwrap_or_default();
    }
    Ok(drafts)
}

/// Without the code fence and the blanks that were copied with it.
pub fn unfenced(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with("```"));
    Vec::from_iter(lines).join("\n").trim().to_owned()
}

/// The text as one JSON object, if it is one or is some members of one.
pub fn pasted_json(text: &str) -> Option<String> {
    if text.starts_with('"') && text.contains('{') {
        return Some(format!("{{{text}\n}}"));
    }
    ["{", "//", "/*"].iter().any(|start| text.starts_with(start)).then(|| text.to_owned())
}

fn read_json(text: &str) -> Result<Vec<Draft>> {
    let tree = parse_json(text).map_err(|reason| Error::invalid(format!("That JSON has a fault at {reason}.")))?;
    let drafts = tree.object_value().map(|root| entries_in(String::new(), &root)).unwrap_or_default();
    if drafts.is_empty() {
        return Err(Error::invalid("That JSON names no server: it has no “command” and no “url”."));
    }
    Ok(drafts)
}

/// Finds entries at any depth, since each app wraps them in keys of its own.
fn entries_in(name: String, object: &CstObject) -> Vec<Draft> {
    let is_text = |key: &&str| property(object, key).and_then(|found| found.value()?.as_string_lit()).is_some();
    if ["command"].iter().chain(&URL_KEYS).any(is_text) {
        return vec![Entry::read_object(name, object).draft];
    }
    let members = named_properties(object).into_iter().filter_map(|(name, at)| Some((name, at.object_value()?)));
    members.flat_map(|(name, member)| entries_in(name, &member)).collect()
}

fn read_command_line(line: &str) -> Result<Draft> {
    let line = line.trim_start_matches("$ ");
    // In a Windows path a backslash is no escape.
    let line = if line.contains(":\\") { line.replace('\\', "\\\\") } else { line.to_owned() };
    let words = shell_words::split(&line).map_err(|_| Error::invalid("That command line has an unclosed quote."))?;
    let words = words.strip_prefix(&["env".to_owned()]).unwrap_or(&words);
    let env = Vec::from_iter(words.iter().map_while(|word| assignment(word)));
    if let Some(added) = add_command::read(&words[env.len()..]) {
        return added;
    }
    let Some((command, args)) = words[env.len()..].split_first() else {
        return Err(Error::invalid("Paste a command line, a URL or a JSON snippet."));
    };
    Ok(Draft { command: command.clone(), args: args.to_vec(), env, ..Draft::default() })
}

/// The two sides of `NAME=value`.
pub(super) fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then(|| (name.to_owned(), value.to_owned()))
}

/// "filesystem" for `npx -y @scope/server-filesystem@1`, "example" for `https://mcp.example.com`.
pub fn suggest_name(draft: &Draft) -> Option<String> {
    if let Ok(url) = Url::parse(&draft.url) {
        let Host::Domain(domain) = url.host()? else { return Some("local".to_owned()) };
        return domain.split('.').find(|label| !["www", "mcp", "api"].contains(label)).map(str::to_owned);
    }
    let file_name = |word: &'_ str| word.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    let is_package = |word: &&String| {
        !word.starts_with('-') && word.contains(char::is_lowercase) && !RUNNERS.contains(&file_name(word).as_str())
    };
    let package = [&draft.command].into_iter().chain(&draft.args).find(is_package)?;
    let bare = |word: &str| {
        let parts =
            word.split(['@', ':', '.', '=']).find(|part| !part.is_empty()).unwrap_or_default().split(['-', '_']);
        Vec::from_iter(parts.filter(|part| !["mcp", "server", "index", "dist", "build"].contains(part))).join("-")
    };
    package.rsplit(['/', '\\']).map(bare).find(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(text: &str) -> String {
        let describe = |draft: Draft| {
            let env = draft.env.iter().map(|(name, value)| format!("{name}={value}"));
            let words = env.chain([draft.command + &draft.url]).chain(draft.args);
            format!("{} {}: {}", draft.name, draft.transport.as_str(), Vec::from_iter(words).join("|"))
        };
        read_pasted(text)
            .map_or_else(|error| error.message, |drafts| Vec::from_iter(drafts.into_iter().map(describe)).join("; "))
    }

    #[test]
    fn pasted_text_becomes_drafts() {
        for (text, expected) in [
            ("$ npx -y @scope/server-files@1 'My Notes'", "files stdio: npx|-y|@scope/server-files@1|My Notes"),
            ("KEY=a uvx \\\n  mcp-server-fetch", "fetch stdio: KEY=a|uvx|mcp-server-fetch"),
            ("npx @browser/mcp", "browser stdio: npx|@browser/mcp"),
            (r#"node "C:\My Tools\weather\index.js""#, r"weather stdio: node|C:\My Tools\weather\index.js"),
            (" https://mcp.example.com/mcp\n", "example http: https://mcp.example.com/mcp"),
            ("http://127.0.0.1:3001/sse", "local sse: http://127.0.0.1:3001/sse"),
            (r#"{"command": "uvx", "args": ["mcp-server-git"]}"#, "git stdio: uvx|mcp-server-git"),
            (r#""a": {"command": "x", "env": {"N": 1}},"#, "a stdio: N=1|x"),
            (
                "```json\n{\"mcp\": {\"servers\": {\"a\": {\"command\": \"x\"}, \"b\": {\"url\": \"https://b.example\"}}}}\n```",
                "a stdio: x; b http: https://b.example",
            ),
            ("{}", "That JSON names no server: it has no “command” and no “url”."),
            ("npx 'open", "That command line has an unclosed quote."),
            ("  ", "Paste a command line, a URL or a JSON snippet."),
        ] {
            assert_eq!(summary(text), expected);
        }
    }
}
