use patchbay_api::text::one_line;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::{Line, Text},
};

use super::{Address, BAD, draw_empty, pane, rule};
use crate::console::{pager::Paragraph, state::SignIn};

/// No side borders and no indent, as they would end up in a copy of the address.
pub fn draw(frame: &mut Frame, area: Rect, sign_in: &SignIn) -> Option<Address> {
    let block = rule(&format!("Sign in to {}", sign_in.name), true);
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let Some(consent) = &sign_in.consent else {
        draw_empty(frame, inner, "Asking the server how to sign in…", "");
        return None;
    };

    let url = Vec::from_iter(one_line(&consent.url, usize::MAX).chars());
    let url_rows = Vec::from_iter(url.chunks(inner.width.max(1).into()).map(String::from_iter));
    let opening = Paragraph::plain("Open this address, and allow access:").rows(inner.width);
    let advice = match &sign_in.error {
        Some(error) => Paragraph::new(error, BAD),
        None => Paragraph::plain(format!(
            "Waiting up to five minutes. A browser on another machine ends at a {} page that does not load: \
             paste that page's address here.",
            consent.redirect_uri
        )),
    };
    let advice = advice.rows(inner.width);
    let rows = |count: usize| count.min(inner.height.into()) as u16;
    // The address comes first when room is short.
    let [opening_area, url_area, advice_area, field_area, _] = Layout::vertical([
        Constraint::Max(rows(opening.len() + 1)),
        Constraint::Length(rows(url_rows.len() + 1)),
        Constraint::Max(rows(advice.len())),
        Constraint::Length(3),
        Constraint::Fill(1),
    ])
    .areas(inner);
    frame.render_widget(Text::from(opening), opening_area);
    frame.render_widget(Text::from_iter(url_rows.iter().map(|row| Line::raw(row.as_str()))), url_area);
    frame.render_widget(Text::from(advice), advice_area);
    let block = pane("Address from the browser", true);
    sign_in.address.draw(frame, block.inner(field_area), "Not needed if the browser is on this machine", true);
    frame.render_widget(block, field_area);

    let text = url_rows.into_iter().take(url_area.height.into()).collect();
    Some(Address { row: url_area.y, text })
}
