//! Taking the terminal over, and giving it back however the console ends.

use std::{
    env,
    io::{self, IsTerminal},
};

use crossterm::{
    clipboard::CopyToClipboard,
    cursor::{MoveTo, RestorePosition, SavePosition, Show},
    event::{DisableBracketedPaste, EnableBracketedPaste},
    execute,
    style::Print,
    terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode},
};
use ratatui::{backend::CrosstermBackend, layout::Rect};

use super::{
    state::Console,
    view::{self, Address},
};
use crate::output;

pub fn is_usable() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub struct Terminal {
    screen: ratatui::Terminal<CrosstermBackend<io::BufWriter<io::Stdout>>>,
    has_colour: bool,
    /// The address that is on the screen in one piece, and the size of that screen.
    printed: Option<(Address, Rect)>,
}

impl Terminal {
    pub fn take() -> io::Result<Self> {
        // Before the message, which would otherwise vanish with the alternate screen.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
        }));
        let screen = ratatui::Terminal::new(CrosstermBackend::new(io::BufWriter::new(io::stdout())))?;
        let terminal = Self { screen, has_colour: output::wants_colour(), printed: None };
        enter()?;
        Ok(terminal)
    }

    pub fn draw(&mut self, console: &mut Console) -> io::Result<()> {
        let mut address = None;
        let area = self.screen.draw(|frame| address = view::draw(frame, console, self.has_colour))?.area;
        let wanted = address.map(|address| (address, area));
        if wanted != self.printed {
            // Printed again in one piece, so that the terminal does the wrapping. It then knows the
            // rows for one line, and selects or opens the address whole.
            if let Some((Address { row, text }, _)) = &wanted {
                execute!(io::stdout(), SavePosition, MoveTo(0, *row), Print(text), RestorePosition)?;
            }
            self.printed = wanted;
        }
        Ok(())
    }

    /// Through the terminal, so that over SSH it reaches the user's own clipboard.
    pub fn copy(&self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Returns once the shell has resumed the job.
    pub fn suspend(&mut self, console: &mut Console) -> io::Result<()> {
        leave();
        #[cfg(unix)]
        nix::sys::signal::killpg(nix::unistd::getpgrp(), nix::sys::signal::SIGTSTP)?;
        enter()?;
        self.printed = None;
        let size = self.screen.size()?;
        self.screen.resize(size.into())?;
        self.draw(console)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            leave();
        }
    }
}

fn enter() -> io::Result<()> {
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen)?;
    // The older Windows console has no such mode.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    Ok(())
}

/// Each step is tried, as the terminal may be half gone.
fn leave() {
    let _ = execute!(io::stdout(), DisableBracketedPaste);
    let _ = execute!(io::stdout(), LeaveAlternateScreen, Show);
    let _ = disable_raw_mode();
}

/// Listens from the call on, so that no signal can end the program with the terminal taken.
#[cfg(unix)]
pub fn ending_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut signals = Vec::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup(), SignalKind::quit()] {
        let mut signal = signal(kind)?;
        signals.push(Box::pin(async move { signal.recv().await }));
    }
    Ok(futures::FutureExt::map(futures::future::select_all(signals), drop))
}

#[cfg(windows)]
pub fn ending_signal() -> io::Result<impl Future<Output = ()>> {
    let mut signal = tokio::signal::windows::ctrl_break()?;
    Ok(async move { signal.recv().await.unwrap_or_default() })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    /// The test runs itself again inside a terminal, and panics there.
    #[test]
    fn a_panic_gives_the_terminal_back_before_its_message() {
        if env::var_os("TEST_PROGRAM").is_some() {
            let _terminal = Terminal::take().unwrap();
            panic!("on purpose");
        }
        let line = r#"stty -g; "$TEST_PROGRAM" --nocapture a_panic_gives_the_terminal_back; echo; stty -g"#;
        let mut script = Command::new("script");
        script.args(["--quiet", "--command", line, "/dev/null"]).env("SHELL", "/bin/sh").stdin(Stdio::null());
        let shown = String::from_utf8(script.env("TEST_PROGRAM", env::current_exe().unwrap()).output().unwrap().stdout)
            .unwrap();

        let [taken, given_back, message] =
            ["\x1b[?1049h", "\x1b[?1049l", "on purpose"].map(|text| shown.find(text).expect(&shown));
        assert!(taken < given_back && given_back < message, "{shown:?}");
        assert_eq!(shown.lines().next(), shown.lines().last(), "the terminal's modes");
    }
}
