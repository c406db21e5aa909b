//! Tells `bench` how the build was optimised.

fn main() {
    let level = std::env::var("OPT_LEVEL").expect("cargo sets it");
    println!("cargo::rustc-env=HINDSIGHT_OPT_LEVEL={level}");
    println!("cargo::rerun-if-changed=build.rs");
}
