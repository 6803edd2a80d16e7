#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Usage: kernel-headers.sh DESTINATION [KERNEL_TREE] | --available
# Provides the kselftest harness and the perf ABI header: from the tree if one is given, else from
# the distribution's newest kernel source package, through a cache.
set -euo pipefail
shopt -s nullglob

selftests=tools/testing/selftests
files=("$selftests/kselftest_harness.h" "$selftests/kselftest.h"
	tools/include/uapi/linux/perf_event.h)
cache=${PERFVET_CACHE:-${XDG_CACHE_HOME:-${HOME:-/var/tmp}/.cache}/perfvet}/kernel-headers

die() {
	echo "$*" >&2
	exit 1
}

newest_tarball() {
	local tarballs=(/usr/src/linux-source-*.tar.*)
	((${#tarballs[@]})) && printf '%s\n' "${tarballs[@]}" | sort -V | tail -n 1
}

unpacked_tree() {
	local tarball tree partial
	tarball=$(newest_tarball) ||
		die "no kselftest_harness.h: install linux-source-6.12, or give KDIR=<kernel tree>"
	tree=$cache/$(basename "$tarball")-$(stat -L -c %s-%Y "$tarball")
	if [[ ! -d $tree ]]; then
		echo "  UNPACK  kernel headers from $tarball" >&2
		mkdir -p "$cache" || die "cannot create $cache: set PERFVET_CACHE to a writable folder"
		partial=$(mktemp -d "$tree.XXXXXX")
		tar -xf "$tarball" -C "$partial" --strip-components=1 --wildcards \
			--no-wildcards-match-slash "${files[@]/#/*/}" || die "cannot unpack $tarball"
		# Another build may have got there first.
		mv -T "$partial" "$tree" 2>/dev/null || rm -r "$partial"
	fi
	echo "$tree"
}

if [[ $1 == --available ]]; then
	[[ -n ${KDIR:-} ]] || newest_tarball >/dev/null
	exit
fi

destination=$1
tree=${2:-$(unpacked_tree)}
for file in "${files[@]}"; do
	[[ -f $tree/$file ]] || die "$tree is not a kernel source tree: it has no $file"
done
grep -q FIXTURE_TEARDOWN_PARENT "$tree/${files[0]}" ||
	die "the kselftest harness in $tree is too old: give KDIR=<tree of Linux 6.12 or later>"

mkdir -p "$destination/linux"
cp "$tree/${files[0]}" "$tree/${files[1]}" "$destination"
cp "$tree/${files[2]}" "$destination/linux"
