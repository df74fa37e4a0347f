//! Does at build time what each hook would otherwise do at its start.

use std::{env, error::Error, fs, path::Path};

const DESCRIPTIONS: &str = "src/agents/descriptions";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={DESCRIPTIONS}");
    link_at_a_fixed_address();
    convert_descriptions(env::var("OUT_DIR")?.as_ref())
}

/// Otherwise the loader rewrites some 20,000 pointers at every start on Linux. That is a third of a
/// millisecond for each hook, and 0.4 MB of private memory for as long as a guard runs. The stack,
/// the heap and the C library are still placed at random.
fn link_at_a_fixed_address() {
    let has = |variable: &str, wanted: &str| {
        env::var(variable).is_ok_and(|values| values.split(',').any(|value| value == wanted))
    };
    // A static program needs other flags for this, which `packaging/static.sh` has.
    if has("CARGO_CFG_TARGET_OS", "linux")
        && has("CARGO_CFG_TARGET_ENV", "gnu")
        && !has("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

/// Splits each agent's description into its `[setup]` table and the rest, both as JSON. A hook
/// needs only the rest, and has to parse JSON anyway.
fn convert_descriptions(output: &Path) -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir(DESCRIPTIONS)? {
        let path = entry?.path();
        let Some(name) = path
            .file_name()
            .filter(|_| path.extension() == Some("toml".as_ref()))
        else {
            continue;
        };
        let in_file = |error| format!("{}: {error}", path.display());
        let mut contract: toml::Table = fs::read_to_string(&path)?.parse().map_err(in_file)?;
        let setup = contract.remove("setup");
        let part = |extension| output.join(name).with_extension(extension);
        fs::write(part("contract.json"), serde_json::to_vec(&contract)?)?;
        fs::write(part("setup.json"), serde_json::to_vec(&setup)?)?;
    }
    Ok(())
}
