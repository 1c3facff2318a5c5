#!/usr/bin/env bats
# The Arm kernels, cross-built and run under emulation: right or wrong, never how fast.
load ../lib/common

setup_file() {
    local cc=(aarch64-linux-gnu-gcc -std=c11 -O1 -Wall -Wextra -Werror -D_GNU_SOURCE -I "$TOP") bits builds=()
    command -v "${cc[0]}" >/dev/null && command -v qemu-aarch64 >/dev/null || return 0
    cd "$BATS_FILE_TMPDIR" || return
    for bits in 256 512; do
        "${cc[@]}" -march=armv8.2-a+sve -msve-vector-bits=$bits -c "$TOP/kernels/sve/kernels.c" -o sve$bits.o &
        builds+=($!)
    done
    wait "${builds[@]}"
    # There is no OpenBLAS to cross-link, so the plain set takes its place in the table.
    "${cc[@]}" -static -Dkernels_openblas=kernels_generic -o sweeps "$TOP"/kernels/{,generic/,neon/}*.c sve*.o \
        "$TOP"/spank/util/{error,text}.c "$TOP"/tests/unit/{sweeps,expect}.c "$TOP/tests/cross/main.c" -lm
}

passes_on() {
    [[ -x $BATS_FILE_TMPDIR/sweeps ]] || skip 'needs gcc-aarch64-linux-gnu and qemu-user'
    run -0 qemu-aarch64 -cpu "$1" "$BATS_FILE_TMPDIR/sweeps"
    is "$output" "$2"
}

@test "NEON, on a CPU without SVE" {
    passes_on neoverse-n1 neon
}

@test "SVE of 256 bits" {
    passes_on max,sve256=on sve256
}

@test "SVE of 512 bits, on A64FX" {
    passes_on a64fx sve512
}
