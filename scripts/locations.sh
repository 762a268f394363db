# Sourced by the other scripts: where things are.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cargo_target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")

# The XDG specification has a relative path ignored.
if [[ ${XDG_CACHE_HOME:-} == /* ]]; then cache=$XDG_CACHE_HOME/longship; else cache=${HOME:-}/.cache/longship; fi
if [[ ${XDG_DATA_HOME:-} == /* ]]; then data=$XDG_DATA_HOME/longship; else data=${HOME:-}/.local/share/longship; fi

# The conda environment that scripts/install-jdk makes. The JDK's home is lib/jvm inside it.
jdk_prefix=$data/openjdk-25
