//! Sees to it that Tauri embeds current pages: those in `ui/dist` if they are, or else ones that are
//! built here. All that this writes is in `OUT_DIR`.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
    time::SystemTime,
};

use walkdir::WalkDir;

/// What the pages are made from. npm wants the manifest of every workspace in the lock file.
const SOURCES: [&str; 9] = [
    "package.json",
    "package-lock.json",
    "tests/package.json",
    "icons/icon.svg",
    "ui/index.html",
    "ui/package.json",
    "ui/src",
    "ui/tsconfig.json",
    "ui/vite.config.js",
];
const CHECKOUT: &str = "..";

fn main() {
    match pages() {
        Ok(pages) => {
            // In its canonical form, a Windows path is not taken for a URL.
            let config = serde_json::json!({ "build": { "frontendDist": pages } });
            println!("cargo::rustc-env=TAURI_CONFIG={config}");
            tauri_build::build();
        }
        Err(error) => println!("cargo::error=Cannot build the window's pages: {error}"),
    }
}

fn pages() -> io::Result<PathBuf> {
    let checkout = Path::new(CHECKOUT);
    SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={}", checkout.join(source).display()));
    let last_change = sources().filter_map(|path| modified(&path)).max();
    let is_current = |pages: &Path| modified(&pages.join("index.html")) > last_change;

    let prebuilt = checkout.join("ui/dist");
    if is_current(&prebuilt) {
        println!("cargo::rerun-if-changed={}", prebuilt.display());
        return prebuilt.canonicalize();
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let pages = out.join("pages");
    if !is_current(&pages) {
        let project = if checkout.join("node_modules/vite").exists() { checkout.into() } else { installed_copy(&out)? };
        // Vite's usual loader writes a temporary file beside the modules.
        let build = ["run", "build", "--workspace=ui", "--", "--configLoader=native", "--emptyOutDir", "--outDir"];
        run(npm(&project).args(build).arg(&pages))?;
    }
    pages.canonicalize()
}

/// A copy of the sources with their modules, for a checkout that has none.
fn installed_copy(out: &Path) -> io::Result<PathBuf> {
    let project = out.join("project");
    let lock_file = |folder: &Path| fs::read(folder.join("package-lock.json")).ok();
    let is_installed =
        project.join("node_modules/.package-lock.json").exists() && lock_file(&project) == lock_file(CHECKOUT.as_ref());
    let _ = fs::remove_dir_all(if is_installed { project.join("ui/src") } else { project.clone() });
    for source in sources().filter(|source| source.is_file()) {
        let copy = project.join(source.strip_prefix(CHECKOUT).map_err(io::Error::other)?);
        fs::create_dir_all(copy.parent().unwrap_or(&project))?;
        fs::write(copy, fs::read(source)?)?;
    }
    if !is_installed {
        run(npm(&project).args(["ci", "--workspace=ui", "--include=dev", "--ignore-scripts", "--no-audit"]))?;
    }
    Ok(project)
}

/// With their folders, whose times tell of deleted files.
fn sources() -> impl Iterator<Item = PathBuf> {
    let found = SOURCES.iter().flat_map(|source| WalkDir::new(Path::new(CHECKOUT).join(source)));
    found.flatten().map(walkdir::DirEntry::into_path)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn npm(project: &Path) -> Command {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    // Cargo would read the output as instructions.
    npm.current_dir(project).stdout(io::stderr());
    npm
}

fn run(npm: &mut Command) -> io::Result<()> {
    const NEED: &str = "They need Node.js 20.19 or later, with npm. The `patchbay` command builds without them.";
    match npm.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(io::Error::other(format!("{npm:?} failed. {NEED}"))),
        Err(error) => Err(io::Error::other(format!("npm does not start ({error}). {NEED}"))),
    }
}
