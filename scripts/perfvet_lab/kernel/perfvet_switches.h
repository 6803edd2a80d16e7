/* SPDX-License-Identifier: GPL-2.0-only */
/* Goes into the lab's kernel, ahead of each file that the catalogue edits. */
#ifndef PERFVET_SWITCHES_H
#define PERFVET_SWITCHES_H

extern unsigned int perfvet_fault;
extern unsigned long perfvet_repairs;

#define PERFVET_FAULT(number) __builtin_expect(perfvet_fault == (number), 0)
#define PERFVET_REPAIR(bit) (perfvet_repairs >> (bit)&1)

/* For rare faults: true every nth time that this place is reached. */
#define ONE_IN(n)                           \
	({                                  \
		static unsigned int visits; \
		++visits % (n) == 0;        \
	})

#endif
