//! Reading responses in bounded memory.

use std::io;

use futures::{StreamExt, stream::BoxStream};
use reqwest::{Response, header::CONTENT_TYPE};
use sse_stream::{Sse, SseStream};

use crate::{Fault, MAX_MESSAGE_BYTES};

pub type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

pub async fn read_bounded(mut response: Response, limit: usize) -> Result<Vec<u8>, Fault> {
    let (url, mut body) = (response.url().clone(), Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(|error| super::unreachable(&url, error))? {
        if body.len() + chunk.len() > limit {
            let reason = format!("The server's reply is larger than the limit of {} MiB", limit >> 20);
            return Err(Fault::lasting("reply too large", reason, "Ask it for less.").after_sending());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    content_type.is_some_and(|value| value.to_lowercase().starts_with("text/event-stream"))
}

/// The response's events. The stream fails at an event over the message limit.
pub fn events(response: Response) -> Events {
    let mut size = EventSize::default();
    let chunks = response.bytes_stream().map(move |chunk| match chunk {
        Ok(chunk) if size.fits(&chunk, MAX_MESSAGE_BYTES) => Ok(chunk),
        Ok(_) => Err(io::Error::other("an event is larger than the limit of 16 MiB")),
        Err(error) => Err(io::Error::other(error.without_url())),
    });
    SseStream::from_bytes_stream(chunks).boxed()
}

/// Counts the bytes since the last empty line.
#[derive(Default)]
struct EventSize {
    bytes: usize,
    last: u8,
}

impl EventSize {
    fn fits(&mut self, chunk: &[u8], limit: usize) -> bool {
        chunk.iter().all(|&byte| {
            let ends_event = matches!((self.last, byte), (b'\n', b'\n' | b'\r') | (b'\r', b'\r'));
            (self.bytes, self.last) = (if ends_event { 0 } else { self.bytes + 1 }, byte);
            self.bytes <= limit
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_for_one_event_whatever_the_line_ends() {
        for end in ["\n", "\r\n", "\r"] {
            let fits = |stream: String| {
                let mut size = EventSize::default();
                stream.as_bytes().chunks(3).all(|chunk| size.fits(chunk, 20))
            };
            assert!(fits(format!("data: 1{end}{end}").repeat(50)));
            assert!(!fits(format!("data: 1{end}").repeat(50)));
        }
    }
}
