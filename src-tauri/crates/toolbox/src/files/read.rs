use std::{
    io::{self, BufRead, BufReader, Read as _, Seek},
    num::NonZeroUsize,
};

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use encoding_rs_io::DecodeReaderBytesBuilder;
use patchbay_api::text::count;
use rmcp::{model::ContentBlock, schemars};
use serde::Deserialize;

use super::{MAX_FILE_BYTES, cannot};
use crate::{MAX_REPLY_BYTES, MAX_REPLY_LINES, Workspace};

const MAX_IMAGE_BYTES: u64 = 5 << 20;

/// Read a file in the project: up to 2,000 lines or 64 KiB of text at a time, or a PNG, JPEG, GIF or WebP image.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// The file, relative to the project.
    path: String,
    /// The line to start at. The first is 1.
    offset: Option<usize>,
    /// How many lines to read at most.
    limit: Option<NonZeroUsize>,
}

pub fn read(workspace: &Workspace, Read { path, offset, limit }: Read) -> Result<ContentBlock> {
    let content = || {
        let mut file = workspace.root.file(&path, MAX_FILE_BYTES)?;
        let mut head = Vec::new();
        (&mut file).take(12).read_to_end(&mut head)?;
        file.rewind()?;
        if let Some(kind) = image_kind(&head) {
            return image(file, kind);
        }
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let limit = limit.map_or(MAX_REPLY_LINES, |limit| limit.get().min(MAX_REPLY_LINES));
        page(BufReader::new(text), offset.unwrap_or(1).max(1), limit).map(ContentBlock::text)
    };
    content().map_err(cannot("read", &path))
}

fn image_kind(head: &[u8]) -> Option<&'static str> {
    match head {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P'] => Some("image/webp"),
        _ => None,
    }
}

fn image(file: impl io::Read, kind: &str) -> io::Result<ContentBlock> {
    let mut bytes = Vec::new();
    if file.take(MAX_IMAGE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_IMAGE_BYTES {
        return Err(io::Error::other(format!("the image is larger than the limit of {} MiB", MAX_IMAGE_BYTES >> 20)));
    }
    Ok(ContentBlock::image(BASE64_STANDARD.encode(bytes), kind))
}

/// At most `limit` lines from line `first` on, and how to go on if there are more.
fn page(mut text: impl BufRead, first: usize, limit: usize) -> io::Result<String> {
    let binary = || io::Error::other("it is a binary file, not text");
    if text.fill_buf()?.contains(&0) {
        return Err(binary());
    }
    for passed in 1..first {
        let had_line = text.skip_until(b'\n')? > 0;
        if text.fill_buf()?.is_empty() {
            let lines = count(passed - usize::from(!had_line), "line");
            return Err(io::Error::other(format!("it has only {lines}, so offset {first} is past its end")));
        }
    }

    let mut bytes = Vec::new();
    text.take(MAX_REPLY_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.contains(&0) {
        return Err(binary());
    }
    let text = String::from_utf8_lossy(&bytes);
    let ends = text.split_inclusive('\n').take(limit).scan(0, |end, line| {
        *end += line.len();
        Some(*end).filter(|end| *end <= MAX_REPLY_BYTES)
    });
    Ok(match ends.enumerate().last() {
        None if text.is_empty() => "[The file is empty.]".into(),
        None => {
            let start = &text[..text.floor_char_boundary(MAX_REPLY_BYTES)];
            format!("{start}\n[Line {first} is cut at 64 KiB. For the next, use offset={}.]", first + 1)
        }
        Some((_, end)) if end == text.len() => text.into_owned(),
        Some((index, end)) => {
            let last = first + index;
            format!("{}[Lines {first} to {last}. For more, use offset={}.]", &text[..end], last + 1)
        }
    })
}
