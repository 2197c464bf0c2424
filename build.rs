//! Links `retry` statically where glibc's static archives are installed.
//!
//! Dynamic loading is most of a small program's start-up time. Cargo's own switch, `crt-static`,
//! is ignored by `cargo install --git` and would also take name lookup modules away from
//! `retry-queue`, so the linker is told directly, for this one program.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

/// The shared libraries that Rust's standard library asks for.
const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
/// Linker scripts that order the code. The first to name a function places it.
const LAYOUTS: [&str; 2] = ["start-code.ld", "rare-code.ld"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    for layout in LAYOUTS {
        println!("cargo::rerun-if-changed={layout}");
    }
    let setting = |name| env::var(name).unwrap_or_default();
    let wanted = setting("TARGET") == setting("HOST")
        && setting("TARGET").ends_with("-linux-gnu")
        && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !wanted {
        return Ok(());
    }
    if !has_static_libc() {
        println!("cargo::warning=libc.a is not installed, so `retry` is linked dynamically");
        return Ok(());
    }
    // Each stand-in is a linker script that names the archives in the shared library's place.
    let stand_ins = PathBuf::from(setting("OUT_DIR"));
    for name in SHARED {
        let script = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)\n";
        fs::write(stand_ins.join(format!("lib{name}.so")), script)?;
    }
    for argument in [&format!("-L{}", stand_ins.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bin=retry={argument}");
    }
    // gold and mold take no such script.
    let has_own_linker =
        setting("CARGO_ENCODED_RUSTFLAGS").contains("link") || !setting("RUSTC_LINKER").is_empty();
    if !has_own_linker && links_with_gnu_ld() {
        for layout in LAYOUTS {
            let script = PathBuf::from(setting("CARGO_MANIFEST_DIR")).join(layout);
            println!("cargo::rustc-link-arg-bin=retry=-T{}", script.display());
        }
    }
    Ok(())
}

/// Where rustc brings its own lld instead, that takes the same scripts.
fn links_with_gnu_ld() -> bool {
    let version = Command::new("cc").arg("-Wl,--version").output();
    version.is_ok_and(|version| version.stdout.starts_with(b"GNU ld"))
}

fn has_static_libc() -> bool {
    // The compiler prints a whole path only for a file that it found.
    let found = Command::new("cc").arg("-print-file-name=libc.a").output();
    found.is_ok_and(|found| found.stdout.starts_with(b"/"))
}
