use std::path::Path;

fn main() -> std::io::Result<()> {
    // Tauri embeds this folder. An empty one lets the Rust code be checked and tested without Node.
    let ui = Path::new("../ui/dist");
    std::fs::create_dir_all(ui)?;
    println!("cargo::rerun-if-changed={}", ui.display());
    tauri_build::build();
    Ok(())
}
