# Sourced by the scripts that need a Rust other than the machine's. They come from conda-forge, by
# way of micromamba, and are kept in target/toolchains.

toolchains=${MUTAGEN_TOOLCHAINS:-$PWD/target/toolchains}
oldest_rust=1.85
newest_rust=1.96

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
