//! The tray: a check item for each server, then Open, Search memory and Quit.
//!
//! On Linux a tray sends no clicks on its icon, so everything is a menu item.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Once,
};

use patchbay_api::{
    servers::SetActive,
    state::{Server, State},
    text::one_line,
};
use tauri::{
    AppHandle, Manager, Wry,
    menu::{CheckMenuItem, MenuBuilder, MenuEvent, MenuItem},
    tray::{TrayIcon, TrayIconBuilder},
};
use tokio::sync::watch;

use crate::{hub::Hub, window};

const ID: &str = "patchbay";
const SERVER_ITEM: &str = "server:";

pub fn exists(app: &AppHandle) -> bool {
    app.tray_by_id(ID).is_some()
}

/// Only the first call counts. Where no tray can be made, the app goes on without one and ends with its window.
pub fn start(app: &AppHandle) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| build(app));
}

fn build(app: &AppHandle) {
    let builder = TrayIconBuilder::with_id(ID).tooltip("Patchbay").icon(tauri::include_image!("../icons/128x128.png"));
    let builder = builder.on_menu_event(clicked);
    // On Linux the indicator library is loaded here, and its binding panics if it is missing.
    let Ok(Ok(icon)) = catch_unwind(AssertUnwindSafe(|| builder.build(app))) else {
        eprintln!("Patchbay runs without a tray. On Linux the tray needs libayatana-appindicator3.");
        return;
    };
    tauri::async_runtime::spawn(keep_drawn(icon, app.state::<Hub>().state.subscribe()));
}

fn clicked(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        "open" => window::open(app, None),
        "search" => window::open(app, Some("memory")),
        "quit" => app.exit(0),
        id => {
            if let Some(name) = id.strip_prefix(SERVER_ITEM) {
                tauri::async_runtime::spawn(toggle(app.clone(), name.to_owned()));
            }
        }
    }
}

async fn toggle(app: AppHandle, name: String) {
    let hub = app.state::<Hub>();
    let active = !hub.state.borrow().iter().flat_map(|state| &state.servers).any(|it| it.name == name && it.active);
    let switch = async { hub.client().await?.ask(SetActive { name, active }).await };
    if let Err(error) = switch.await {
        eprintln!("{error}");
        // The item has ticked itself, so it is drawn again. The window shows what is wrong.
        hub.state.send_modify(|_| {});
        window::open(&app, Some("servers"));
    }
}

async fn keep_drawn(icon: TrayIcon, mut shown: watch::Receiver<Option<State>>) {
    let mut drawn = None;
    loop {
        let state = shown.borrow_and_update().clone();
        if let Err(error) = draw(&icon, state.as_ref(), &mut drawn) {
            eprintln!("Could not update the tray: {error}");
        }
        if shown.changed().await.is_err() {
            return;
        }
    }
}

/// The parts of the menu that change.
struct Drawn {
    notice: Option<&'static str>,
    items: Vec<CheckMenuItem<Wry>>,
}

/// Items change in place while the servers stay the same, as a new menu would close an open one.
fn draw(icon: &TrayIcon, state: Option<&State>, drawn: &mut Option<Drawn>) -> tauri::Result<()> {
    let servers = state.map_or(&[][..], |state| &state.servers);
    let notice = notice(state);
    let fits = |drawn: &&Drawn| {
        drawn.notice == notice && drawn.items.iter().map(|item| item.id().0.clone()).eq(servers.iter().map(item_id))
    };
    if let Some(drawn) = drawn.as_ref().filter(fits) {
        for (item, server) in drawn.items.iter().zip(servers) {
            item.set_text(label(server))?;
            item.set_checked(server.active)?;
        }
        return Ok(());
    }

    let app = icon.app_handle();
    let mut menu = MenuBuilder::new(app);
    if let Some(notice) = notice {
        menu = menu.item(&MenuItem::new(app, notice, false, None::<&str>)?);
    }
    let mut items = Vec::new();
    for server in servers {
        let item = CheckMenuItem::with_id(app, item_id(server), label(server), true, server.active, None::<&str>)?;
        menu = menu.item(&item);
        items.push(item);
    }
    let menu = menu.separator().text("open", "Open Patchbay").text("search", "Search memory");
    icon.set_menu(Some(menu.separator().text("quit", "Quit").build()?))?;
    *drawn = Some(Drawn { notice, items });
    Ok(())
}

fn notice(state: Option<&State>) -> Option<&'static str> {
    match state {
        None => Some("Connecting…"),
        Some(state) if state.config_error.is_some() => Some("✕ The configuration cannot be read"),
        Some(state) if state.vanished.is_some() => Some("▲ Servers have vanished; open Patchbay to restore them"),
        Some(state) if state.servers.is_empty() => Some("No servers yet"),
        Some(_) => None,
    }
}

fn item_id(server: &Server) -> String {
    format!("{SERVER_ITEM}{}", server.name)
}

fn label(Server { name, status, .. }: &Server) -> String {
    // A single `&` would mark a mnemonic. The menu library escapes GTK's `_` by itself.
    format!("{}   {} {}", one_line(name, 40), status.state.symbol(), one_line(&status.text, 48)).replace('&', "&&")
}
