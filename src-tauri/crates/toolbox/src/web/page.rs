//! HTML as Markdown.
//!
//! A hostile page can keep an HTML parser busy for minutes, and a thread cannot be stopped. So each
//! page is converted by a process of its own.

use std::{
    io::{self, Write},
    process::{self, Stdio},
};

use anyhow::{Context as _, Result, ensure};
use htmd::{
    Element, HtmlToMarkdown,
    element_handler::{HandlerResult, Handlers},
    node::Node,
    options::{BulletListMarker, Options},
};
use patchbay_api::text::one_line;
use tokio::{io::AsyncWriteExt, process::Command};
use url::Url;

use super::{TIME_LIMIT, shortened};

/// Browsers stop at the same depth. The converter recurses.
const MAX_DEPTH: usize = 512;
const UNREAD_TAGS: [&str; 11] =
    ["head", "script", "style", "noscript", "template", "svg", "iframe", "nav", "footer", "button", "select"];

pub async fn to_markdown(html: &str, url: &Url) -> Result<String> {
    let mut converter = Command::new(patchbay_api::program()?)
        .args(["serve", "--convert-page"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .context("The page cannot be converted")?;
    if let Some(mut input) = converter.stdin.take() {
        input.write_all(format!("{url}\n{html}").as_bytes()).await?;
    }
    let output = converter.wait_with_output().await?;
    let complaint = one_line(&String::from_utf8_lossy(&output.stderr), 200);
    ensure!(output.status.success(), "The page cannot be converted. {}", complaint.trim_start_matches("Error: "));
    Ok(String::from_utf8(output.stdout)?)
}

/// The body of `patchbay serve --convert-page`, which reads an address, a line feed and HTML.
pub fn run_page_converter() -> Result<()> {
    // In case whoever waits for it has been killed.
    std::thread::spawn(|| {
        std::thread::sleep(TIME_LIMIT);
        process::exit(1);
    });
    let input = io::read_to_string(io::stdin())?;
    let (url, html) = input.split_once('\n').context("No address was given.")?;
    Ok(io::stdout().write_all(shortened(&convert(html, url.parse()?)?).as_bytes())?)
}

fn convert(html: &str, url: Url) -> Result<String> {
    let converter = HtmlToMarkdown::builder()
        .options(Options {
            bullet_list_marker: BulletListMarker::Dash,
            ul_bullet_spacing: 1,
            ol_number_spacing: 1,
            ..Options::default()
        })
        .skip_tags(UNREAD_TAGS.into())
        .add_handler(vec!["a", "img"], move |handlers: &dyn Handlers, element: &Element| link(&url, handlers, element))
        .build();
    let tree = converter.html_to_tree(html)?;
    let root = tree.root();
    ensure!(!is_deeper(&root, MAX_DEPTH), "Its elements nest more than {MAX_DEPTH} deep.");
    let named = |tag| root.find(|node| node.tag_name() == Some(tag));
    let text = converter.convert(named("main").unwrap_or_else(|| tree.root()))?;
    let title = named("title").and_then(|title| Some(one_line(&title.first_child()?.text()?, 200)));
    Ok(match title.filter(|_| !text.starts_with("# ") && !text.is_empty()) {
        Some(title) => format!("# {title}\n\n{text}"),
        None => text,
    })
}

fn is_deeper(node: &Node, depth: usize) -> bool {
    depth == 0 || node.children().iter().any(|child| is_deeper(&child, depth - 1))
}

/// A link or image with an address that can be fetched in turn. Of any other, only the words stay.
fn link(page: &Url, handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let node = element.node;
    let (mark, target, words) = match element.tag {
        "img" => ("!", node.attr("src"), one_line(&node.attr("alt")?, 200)),
        _ => ("", node.attr("href"), handlers.walk_children(node, element.context).content),
    };
    let mut around = std::iter::successors(node.parent(), Node::parent);
    let is_in_code = around.any(|outer| matches!(outer.tag_name(), Some("pre" | "code")));
    let target =
        target.filter(|target| !is_in_code && !target.starts_with('#')).and_then(|target| page.join(&target).ok());
    let label = one_line(&words, usize::MAX);
    Some(match target.filter(|target| matches!(target.scheme(), "http" | "https" | "mailto") && !label.is_empty()) {
        Some(target) => {
            let space = |is_there| if is_there { " " } else { "" };
            let target = target.as_str().replace('(', "%28").replace(')', "%29");
            format!("{}{mark}[{label}]({target}){}", space(words.starts_with(' ')), space(words.ends_with(' '))).into()
        }
        None => words.into(),
    })
}
