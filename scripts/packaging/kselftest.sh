#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Usage: kselftest.sh PROGRAM FOLDER AREA...
# Adds the collection "perfvet" to an installed kselftest tree, or replaces it there.
set -euo pipefail
umask 022

program=$1 top=$2
shift 2
collection=$top/perfvet list=$top/kselftest-list.txt

install -D -m 755 "$program" "$collection/perfvet"
# perfvet has a deadline for each check; this one is for a kernel that hangs.
echo timeout=1800 >"$collection/settings"
touch "$list"
sed -i '/^perfvet:/d' "$list"
for area in "$@"; do
	cat >"$collection/$area.sh" <<-END
		#!/bin/sh
		set -f
		exec "\$(dirname "\$0")/perfvet" run --tap '$area.*' \$PERFVET_ARGS "\$@"
	END
	chmod 755 "$collection/$area.sh"
	echo "perfvet:$area.sh" >>"$list"
done
