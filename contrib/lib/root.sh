# shellcheck shell=bash
# Debian roots of their own, for contrib/test-trixie and contrib/test-install. Both need root.

# make_root FOLDER RELEASE: does nothing if the folder is one already.
make_root() {
    local root=$1 release=$2 mirror
    if [[ ! -e $root/.dlbench-$release ]]; then
        if [[ -e $root && -n $(ls -A "$root") ]]; then
            echo "${0##*/}: $root is not empty; name a new folder" >&2
            exit 2
        fi
        install_packages debootstrap git
        # shellcheck disable=SC2016
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | awk 'NR == 1')
        debootstrap --variant=minbase --include=ca-certificates "$release" "$root" "$mirror" >/dev/null
        touch "$root/.dlbench-$release"
    fi
    cp /etc/{hosts,resolv.conf} "$root/etc"
    rm -rf "$root/source"
    mkdir "$root/source"
    git ls-files --cached --others --exclude-standard -z | tar --create --null --files-from - |
        tar --extract -C "$root/source"
}

# in_root FOLDER SCRIPT: runs it in the copy of the source. The mounts live in a namespace of their
# own, and end with it.
in_root() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork --kill-child bash -ec '
        mount --bind "$1" "$1"
        mount -t proc proc "$1/proc"
        mount --rbind /sys "$1/sys"
        mount --rbind /dev "$1/dev"
        chroot "$1" env -u DLBENCH_BUILD -C /source PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 bash -eo pipefail -c "$2"
    ' bash "$1" "$2" </dev/null
}
