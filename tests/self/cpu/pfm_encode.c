// SPDX-License-Identifier: GPL-2.0-only
/* Prints libpfm4's register value for each PMU::EVENT, or "unknown", whatever the host's CPU is. */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	if (pfm_initialize() != PFM_SUCCESS)
		return 1;
	for (int i = 1; i < argc; i++) {
		uint64_t codes[4];
		pfm_pmu_encode_arg_t encoding = { .codes = codes,
						  .count = 4,
						  .size = sizeof(encoding) };

		if (pfm_get_os_event_encoding(argv[i], PFM_PLM3, PFM_OS_NONE, &encoding))
			puts("unknown");
		else
			printf("%#llx\n", (unsigned long long)codes[0]);
	}
	return 0;
}
