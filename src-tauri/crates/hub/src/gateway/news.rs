//! Telling a gateway what its user should hear, and which of its lists have changed.

use std::collections::BTreeSet;

use patchbay_api::{Result, Updates, gateway::News};
use patchbay_config::Project;
use tokio::time::Instant;

use super::{Member, View};
use crate::{servers::Phase, session::Session, watch::Watch};

const LISTS: [&str; 3] = ["tools", "prompts", "resources"];

#[derive(Default)]
struct Glance {
    /// For each of [`LISTS`], something that changes when it does.
    lists: [Vec<String>; 3],
    ready: BTreeSet<String>,
    troubles: BTreeSet<String>,
}

impl Session {
    pub async fn watch_gateway(&self, only: Option<&str>, updates: &Updates<News>) -> Result<()> {
        let mut policy = Watch::start(vec![Project::at(&self.client.project)?.policy_path()]);
        let (mut changes, mut before) = (self.hub.changes(), None::<Glance>);
        loop {
            let (view, told) =
                (self.gateway(only).await, before.as_ref().map(|before| before.ready.clone()).unwrap_or_default());
            // The servers that start together are announced together.
            let gathering =
                view.as_ref().ok().filter(|view| told.is_empty() && view.members().iter().any(Member::is_connecting));
            let gather_until = gathering.map(View::patience_ends).filter(|until| *until > Instant::now());
            let mut now = view.map_or_else(
                |error| Glance { troubles: [format!("MCP: {error}")].into(), ..Glance::default() },
                |view| view.glance(),
            );
            now.ready.retain(|_| gather_until.is_none());

            let ready = Vec::from_iter(now.ready.difference(&told).map(String::as_str));
            let mut news = News::default();
            news.announcements.extend((!ready.is_empty()).then(|| News::ready(&ready)));
            news.announcements.extend(
                now.troubles
                    .iter()
                    .filter(|it| before.as_ref().is_none_or(|before| !before.troubles.contains(*it)))
                    .cloned(),
            );
            let changed =
                (0..LISTS.len()).filter(|&at| before.as_ref().is_some_and(|before| before.lists[at] != now.lists[at]));
            news.changed.extend(changed.map(|at| LISTS[at].to_owned()));
            if before.replace(now).is_none() || news != News::default() {
                updates.send(news).await?;
            }
            tokio::select! {
                _ = changes.changed() => {}
                () = policy.changed() => policy.renew(),
                () = tokio::time::sleep_until(gather_until.unwrap_or_else(Instant::now)), if gather_until.is_some() => {}
            }
        }
    }
}

impl View<'_> {
    fn glance(&self) -> Glance {
        let mut glance = Glance::default();
        glance.lists[0].extend(self.memory_tools().map(|tool| tool["name"].to_string()));
        for member in self.members() {
            let (name, is_open) = (&member.name, self.policy.permits(&[&member.name]));
            let tools = Vec::from_iter(self.offered_tools(&member).map(|(name, _)| name.to_owned()));
            if !is_open && tools.is_empty() {
                continue;
            }
            glance.lists[0].extend(
                member.known.as_ref().filter(|_| !tools.is_empty()).map(|known| known.names(name).digest.clone()),
            );
            glance.lists[0].extend(tools);
            let revision = self.session.hub.model.lock().servers.get(name).map(|server| server.lists_revision);
            for at in (1..LISTS.len()).filter(|&at| is_open && member.offers(LISTS[at])) {
                glance.lists[at].push(format!("{name} {revision:?}"));
            }
            match &member.phase {
                Some(Phase::Ready(_)) => drop(glance.ready.insert(name.clone())),
                Some(Phase::Failed(fault)) => {
                    let reason = patchbay_api::text::one_line(&fault.to_error(name).message, 600);
                    glance.troubles.insert(News::failed(name, &reason));
                }
                _ => {}
            }
        }
        glance
    }
}
