//! Starting at login, into the tray. The system's own list of such programs is the only record.

use std::path::Path;

use patchbay_api::{Error, Result};
use tauri::{AppHandle, Wry, plugin::TauriPlugin};
use tauri_plugin_autostart::ManagerExt;

/// Each data folder has an entry of its own, told apart by `suffix`. The folder is always named,
/// since a login may lack the variables that chose it.
pub fn plugin(data_folder: &Path, provider: Option<&str>, suffix: &str) -> TauriPlugin<Wry> {
    let mut args = vec!["--tray".to_owned(), "--data-dir".to_owned(), quoted(&data_folder.to_string_lossy())];
    args.extend(provider.into_iter().flat_map(|provider| ["--provider".to_owned(), quoted(provider)]));
    tauri_plugin_autostart::Builder::new().app_name(format!("Patchbay{suffix}")).args(args).build()
}

#[tauri::command(async)]
pub fn starts_at_login(app: AppHandle) -> Result<bool> {
    app.autolaunch().is_enabled().map_err(|error| Error::failed(format!("Cannot tell what starts at login: {error}.")))
}

#[tauri::command(async)]
pub fn set_start_at_login(app: AppHandle, on: bool) -> Result<()> {
    let program = std::env::current_exe().unwrap_or_default();
    let folder = program.parent().unwrap_or(&program).to_string_lossy();
    // The plugin puts in the program's path by itself, and does not quote it.
    if on && cfg!(target_os = "linux") && folder.contains(|it: char| !it.is_alphanumeric() && !"/._-+@".contains(it)) {
        return Err(Error::invalid(format!(
            "Patchbay cannot start at login from {folder}. Move it to a folder with no spaces or signs in its path."
        )));
    }
    let outcome = if on { app.autolaunch().enable() } else { app.autolaunch().disable() };
    outcome.map_err(|error| Error::failed(format!("Cannot change what starts at login: {error}.")))
}

/// A tray that no panel shows would leave the app out of sight. At login the panel may be late.
#[cfg(target_os = "linux")]
pub fn open_unless_panel_comes(app: AppHandle) {
    const LOOKS: u32 = 10;
    const PAUSE: std::time::Duration = std::time::Duration::from_millis(500);
    let has_panel = || -> zbus::Result<bool> {
        let bus = zbus::blocking::fdo::DBusProxy::new(&zbus::blocking::Connection::session()?)?;
        Ok(bus.name_has_owner("org.kde.StatusNotifierWatcher".try_into()?)?)
    };
    std::thread::spawn(move || {
        for _ in 0..LOOKS {
            if has_panel().unwrap_or(false) {
                return;
            }
            std::thread::sleep(PAUSE);
        }
        crate::window::open(&app, None);
    });
}

/// The plugin pastes arguments as they are into a property list, a command line or a desktop entry.
fn quoted(argument: &str) -> String {
    if cfg!(target_os = "macos") {
        return argument.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
    if cfg!(windows) {
        let closing_backslashes = &argument[argument.trim_end_matches('\\').len()..];
        return format!("\"{argument}{closing_backslashes}\"");
    }
    // A desktop entry is unescaped twice: as a value, and then as a command line.
    let escapes = [("\\", r"\\\\"), ("\"", r#"\\""#), ("`", r"\\`"), ("$", r"\\$"), ("%", "%%"), ("\n", r"\n")];
    let escaped = escapes.iter().fold(argument.to_owned(), |text, (sign, escape)| text.replace(sign, escape));
    format!("\"{escaped}\"")
}
