fn main() {
    // A position-independent program rewrites its tables of pointers at each start. That costs every
    // gateway 1.3 MiB that it cannot share, a third of its memory. Libraries, heap and stack still get
    // random addresses.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
