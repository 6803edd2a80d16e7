# SPDX-License-Identifier: GPL-2.0-only
"""One module for each subcommand, with `configure(parser)` and `main(options)`."""
