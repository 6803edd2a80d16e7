#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Usage: dist.sh NAME FOLDER
# Writes FOLDER/NAME.tar.gz and FOLDER/SHA256SUMS. The same sources give the same bytes.
set -euo pipefail

name=$1 folder=$2

if [[ -e .git ]]; then
	sources() { git ls-files -z; }
	time=$(git log -1 --format=%ct)
else
	sources() {
		find . \( -path ./build -o -name __pycache__ -o -name '.*_cache' \) -prune -o \
			! -type d -printf '%P\0'
	}
	time=$(stat -c %Y Makefile)
fi

mkdir -p "$folder"
sources | LC_ALL=C sort -z |
	tar --create --null --files-from=- --transform "s,^,$name/,S" --format=gnu \
		--owner=0 --group=0 --numeric-owner --mode=u+rw,go=rX \
		--mtime="@${SOURCE_DATE_EPOCH:-$time}" | gzip -9n >"$folder/$name.tar.gz"
(cd "$folder" && sha256sum "$name.tar.gz" >SHA256SUMS)
