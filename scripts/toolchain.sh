# Sourced by the scripts that need a Rust other than the machine's. They come from conda-forge, by
# way of micromamba, and are kept in target/toolchains.

toolchains=${MUTAGEN_TOOLCHAINS:-$PWD/target/toolchains}
oldest_rust=1.85
newest_rust=1.96
other_targets=(aarch64-apple-darwin x86_64-pc-windows-msvc)
# The end-to-end tests that hold on every system and toolchain.
core_tests=(fixture:: judges:: systems:: exit_codes:: layouts::)

# install_rust NAME PLATFORM VERSION TARGET...: puts a toolchain in $toolchains/NAME.
install_rust() {
  local directory=$toolchains/$1 platform=$2 version=$3 target packages
  shift 3
  packages=("rust=$version")
  for target; do
    packages+=("rust-std-$target=$version")
  done
  if [[ $(cat "$directory/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    rm -rf "$directory"
    micromamba create --yes --quiet --no-deps --channel conda-forge --platform "$platform" \
      --prefix "$directory" "${packages[@]}"
    echo "${packages[*]}" >"$directory/installed"
  fi
}

install_cross_rust() {
  install_rust cross linux-64 "$newest_rust" x86_64-unknown-linux-gnu "${other_targets[@]}"
}
