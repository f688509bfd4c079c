#!/usr/bin/env bash
# Runs the core end-to-end tests, or those that the arguments choose, as Windows programs under Wine,
# with the Windows cargo and rustc. It needs Linux, micromamba, and Debian's wine, wine64 and
# gcc-mingw-w64-x86-64-win32.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

windows=x86_64-pc-windows-msvc
mingw=x86_64-w64-mingw32
work=$PWD/target/wine
install_cross_rust
install_rust windows win-64 1.93.1 "$windows"

# Microsoft's linker and libraries are not free, so LLD and MinGW's stand in for them.
make_linker() {
  local library name
  mkdir -p "$work"/{bin,lib}
  cp "$toolchains/windows/Library/lib/rustlib/$windows/bin/rust-lld.exe" "$work/bin/link.exe"
  cd "$work/lib"
  for library in "/usr/$mingw/lib"/lib*.a "$($mingw-gcc -print-libgcc-file-name)"; do
    name=${library##*/lib}
    ln -sf "$library" "${name%.a}.lib"
  done

  # What rustc expects of Microsoft's runtime.
  $mingw-gcc -c -x assembler -o support.o - <<'END'
    .globl __chkstk, _fltused, "??_7type_info@@6B@"
    __chkstk: jmp ___chkstk_ms
    .data
    _fltused: .long 0
    "??_7type_info@@6B@": .quad 0
END
  $mingw-gcc -c -x assembler -o entry.o - <<<'.globl _DllMainCRTStartup; _DllMainCRTStartup: jmp DllMainCRTStartup'
  $mingw-ar rcs startup.lib support.o entry.o "/usr/$mingw/lib"/{crt2,dllcrt2}.o
  $mingw-ar rcs legacy_stdio_definitions.lib
  printf '%s\n' EXPORTS __CxxFrameHandler3 _CxxThrowException >vcruntime.def
  $mingw-dlltool --input-def vcruntime.def --dllname vcruntime140.dll --output-lib vcruntime.lib

  # The standard library's source of random numbers, which Wine 8 lacks.
  $mingw-gcc -shared -x c -o ../bin/bcryptprimitives.dll - -ladvapi32 <<'END'
    char SystemFunction036(void *, unsigned long);
    __declspec(dllexport) int ProcessPrng(void *to, unsigned long long length) {
        return SystemFunction036(to, length);
    }
END
}
(make_linker)
link="-lldmingw -alternatename:__image_base__=__ImageBase"
link+=" $(echo -defaultlib:{startup,vcruntime,mingw32,mingwex,gcc,msvcrt,kernel32})"

# The Windows cargo gets a home of its own, with the crates that the runtime needs.
mkdir -p "$work/home"
cargo vendor --locked "$work/vendor" 2>/dev/null | sed "s|$work|Z:&|" >"$work/home/config.toml"

export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEPATH="Z:$work/bin;Z:$toolchains/windows/Library/bin"
export PATH=$toolchains/cross/bin:$PATH CARGO_TARGET_DIR=$PWD/target/cross LINK="$link -libpath:$work/lib"
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=$toolchains/cross/lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-lld
runner="['env', '-u', 'CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER', 'CARGO=cargo',
  'CARGO_HOME=Z:$work/home', 'LINK=$link -libpath:Z:$work/lib', 'wine']"

# Wine enforces no integrity labels, and counts neither a job's memory nor its processor time.
export MUTAGEN_ALLOW_UNCONFINED=1
(($#)) || set -- "${core_tests[@]}" --skip memory_is_capped --skip in_an_optimised_build
cargo test --config "target.$windows.runner = ${runner//$'\n'/}" --target "$windows" --locked \
  --package mutagen-tests --test verdicts --test command --no-fail-fast -- "$@"
