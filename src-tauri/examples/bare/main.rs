//! The least that a Tauri window can be. `tests/benchmarks/window.mjs` measures Patchbay's against it.

fn main() -> tauri::Result<()> {
    tauri::Builder::default().run(tauri::generate_context!("examples/bare/tauri.conf.json"))
}
