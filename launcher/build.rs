//! Sets how the loader treats the library.

fn main() {
    // Under one name, a process loads it once, however many folders hold a copy.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,liboven_launcher.so");
    // Its threads outlive a `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
