#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Usage: deb.sh STAGE VERSION ARCHITECTURE OUTPUT
# Packs a tree that `make install PREFIX=/usr` has filled.
set -euo pipefail
umask 022

stage=$1 version=$2 architecture=$3 output=$4
maintainer=${DEB_MAINTAINER:-${DEBEMAIL:+${DEBFULLNAME:-perfvet} <$DEBEMAIL>}}

gzip -9n "$stage"/usr/share/man/man1/*
mv "$stage/usr/share/zsh/"{site-functions,vendor-completions}
rm "$stage/usr/share/doc/perfvet/LICENSE"
cat >"$stage/usr/share/doc/perfvet/copyright" <<END
perfvet is licensed under the GNU General Public License, version 2:
see /usr/share/common-licenses/GPL-2.

The program is linked statically with libraries that have their own licences:
see the copyright files of their Debian packages.
END

mkdir "$stage/DEBIAN"
cat >"$stage/DEBIAN/control" <<END
Package: perfvet
Version: $version
Architecture: $architecture
Maintainer: ${maintainer:-perfvet <root@localhost>}
Installed-Size: $(du -sk --apparent-size "$stage/usr" | cut -f1)
Recommends: python3 (>= 3.10)
Suggests: stress-ng, ansible-core, qemu-system-x86, qemu-system-arm
Section: devel
Priority: optional
Description: checks that a kernel and a CPU report the right counter values
 perfvet does work whose counts are known in advance, reads them back through
 perf_event_open, and compares. It is one static program that needs nothing
 else. perfvet-report and perfvet-lab, for the workstation, need Python.
END
cat >"$stage/DEBIAN/prerm" <<'END'
#!/bin/sh
set -e
find "${DPKG_ROOT:-}/usr/share/perfvet" -name __pycache__ -prune -exec rm -r {} +
END
chmod 755 "$stage" "$stage/DEBIAN/prerm"
(cd "$stage" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group -Zgzip --build "$stage" "$output" >/dev/null
