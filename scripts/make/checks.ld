/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes a file's constructors out of program start-up; include/perfvet/check.h runs them. */
SECTIONS {
	.data.check_constructors : ALIGN(8) {
		check_constructors_start = .;
		KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
		KEEP(*(.init_array))
		check_constructors_end = .;
	}
}
