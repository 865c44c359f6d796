#!/usr/bin/env bash
# Builds what the tests' real hosts boot from. Usage: tools/guest/build.sh DIR PROGRAM...
# DIR gets an emulator, a kernel and a root disk, with each PROGRAM on it. Debian's packages are unpacked and not
# installed, so this needs no privileges and changes nothing outside DIR.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
dir=$1
shift
"$here/../need.sh" apt-get apt-cache dpkg-deb

work=$dir/work
mkdir -p "$work/lists/partial"
touch "$work/status"
# With an empty status file, apt fetches every dependency, whatever this machine has.
apt=(-qq -o "Dir::State::status=$work/status" -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User="$(id -un)")

unpack() { # FOLDER, which gets the packages in the current one
	mkdir -p "$1"
	for package in ./*.deb; do dpkg-deb --extract "$package" "$1"; done
}

with_dependencies() { # FOLDER PACKAGE...
	local folder=$1 archives
	shift
	archives=$work/archives-$(basename "$folder")
	mkdir -p "$archives/partial"
	apt-get "${apt[@]}" -o "Dir::Cache::archives=$archives" install --download-only --no-install-recommends "$@" >/dev/null
	(cd "$archives" && unpack "$folder")
}

# launcher writes a script that runs an unpacked program with the libraries that came with it.
launcher() { # PATH [ARGUMENTS]
	cat >"$dir/$(basename "$1")" <<SCRIPT
#!/bin/sh
root=\$(dirname "\$(readlink -f "\$0")")/emulator
export QEMU_MODULE_DIR="\$root/usr/lib/x86_64-linux-gnu/qemu" MKE2FS_CONFIG="\$root/etc/mke2fs.conf"
exec "\$root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" --library-path "\$root/lib/x86_64-linux-gnu:\$root/usr/lib/x86_64-linux-gnu" "\$root$1" ${2:-} "\$@"
SCRIPT
	chmod +x "$dir/$(basename "$1")"
}

apt-get "${apt[@]}" update
kernel=$(apt-cache "${apt[@]}" depends linux-image-cloud-amd64 2>/dev/null | awk '$1 == "Depends:" { print $2 }') || true
if [ -z "$kernel" ]; then
	echo "apt has no linux-image-cloud-amd64: real hosts are built on Debian for amd64." >&2
	exit 1
fi

with_dependencies "$dir/emulator" qemu-system-x86 e2fsprogs
# shellcheck disable=SC2016 # the launcher expands it
launcher /usr/bin/qemu-system-x86_64 '-L "$root/usr/share/qemu" -L "$root/usr/share/seabios"'
launcher /sbin/mke2fs

disk=$work/disk
with_dependencies "$disk" containerd runc crun containernetworking-plugins busybox-static iptables mount
(cd "$work" && apt-get "${apt[@]}" download "$kernel" && unpack "$disk")
mv "$disk"/boot/vmlinuz-* "$dir/kernel"
cp "$disk/bin/busybox" "$dir/busybox"

mkdir -p "$disk"/{proc,sys,dev,run,tmp,root,var/log}
cp --dereference "$@" "$disk/usr/bin"
# This folder is the last on the guest's PATH, so Debian's own programs come first.
for applet in $("$dir/busybox" --list); do [ -e "$disk/usr/bin/$applet" ] || ln -sf /bin/busybox "$disk/usr/bin/$applet"; done
for program in {iptables,ip6tables}{,-save,-restore}; do ln -s xtables-legacy-multi "$disk/usr/sbin/$program"; done
# The kernel asks for a module by this path.
ln -sf /bin/busybox "$disk/sbin/modprobe"
ln -sf busybox "$disk/bin/sh"
ln -sfn /run "$disk/var/run"
"$dir/busybox" depmod -b "$disk" "${kernel#linux-image-}"
cp "$here/init" "$disk/init"
"$dir/mke2fs" -q -t ext4 -O ^has_journal -E lazy_itable_init=0 -d "$disk" "$dir/root.img" 8G >/dev/null
rm -rf "$work"
