// SPDX-License-Identifier: GPL-2.0-only
/* Ways to count wrong. Each gives the count for one instruction of a class. */
#include "standin.h"
#include <string.h>

struct fault {
	const char *name;
	double (*weigh)(uint64_t config, struct class class);
};

static double sound(uint64_t config, struct class class)
{
	int weight = options.vendor->weight(config & 0xff, config >> 8 & 0xff, class);

	return weight == NO_RULE ? 0 : weight;
}

static bool is_vector_event(uint64_t config)
{
	return !sound(config, (struct class){ PLAIN });
}

static double fma_once(uint64_t config, struct class class)
{
	double weight = sound(config, class);

	return class.kind == FP_FMA && weight > 1 ? weight / 2 : weight;
}

static double twice_512(uint64_t config, struct class class)
{
	return sound(config, class) * (class.width == 512 && is_vector_event(config) ? 2 : 1);
}

static double swap_precision(uint64_t config, struct class class)
{
	if (is_fp_arithmetic(class.kind))
		class.element = class.element == 32 ? 64 : 32;
	return sound(config, class);
}

/* 256-bit work also moves the events for 128 bits. */
static double leak_width(uint64_t config, struct class class)
{
	double weight = sound(config, class);

	if (class.width == 256 && !weight)
		class.width = 128;
	return sound(config, class);
}

static double zero(uint64_t config, struct class class)
{
	return 0;
}

static double times_16(uint64_t config, struct class class)
{
	return 16 * sound(config, class);
}

static double drop(uint64_t config, struct class class)
{
	return 0.9999 * sound(config, class);
}

/* No fault where an event counts uops, and no document says how many a root takes. */
static double sqrt_twice(uint64_t config, struct class class)
{
	return sound(config, class) * (class.kind == FP_SQRT && is_vector_event(config) ? 2 : 1);
}

static const struct fault faults[] = {
	{ "fma-once", fma_once },
	{ "512-twice", twice_512 },
	{ "swap-precision", swap_precision },
	{ "leak-width", leak_width },
	{ "zero", zero },
	{ "times-16", times_16 },
	{ "drop", drop },
	{ "sqrt-twice", sqrt_twice },
};

const struct fault *fault_find(const char *name)
{
	for (size_t index = 0; index < ARRAY_SIZE(faults); index++)
		if (!strcmp(faults[index].name, name))
			return &faults[index];
	return NULL;
}

double weigh(uint64_t config, struct class class, int cpu)
{
	if (options.fault && (options.faulty_cpu < 0 || options.faulty_cpu == cpu) &&
	    (options.faulty_config < 0 || (uint64_t)options.faulty_config == config))
		return options.fault->weigh(config, class);
	return sound(config, class);
}
