// SPDX-License-Identifier: GPL-2.0-only
/* Ways to count wrong. Each gives the count for one instruction of a class. */
#include "standin.h"
#include <string.h>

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

/* Far more than the one that an interrupt or a page fault may add. */
static double noisy(uint64_t config, struct class class)
{
	return sound(config, class) * (class.kind == INTERRUPTION ? 100 : 1);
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
	{ "noisy", noisy },
	{ "saturate", sound, .ceiling = 1 << 19 },
};

const struct fault *fault_find(const char *name)
{
	for (size_t index = 0; index < ARRAY_SIZE(faults); index++)
		if (!strcmp(faults[index].name, name))
			return &faults[index];
	return NULL;
}

static bool matches(long wanted, long value)
{
	return wanted < 0 || wanted == value;
}

const struct fault *fault_at(uint64_t config, int cpu, int member)
{
	static const struct fault none = { "none", sound };

	if (options.fault && matches(options.faulty_config, config) &&
	    matches(options.faulty_cpu, cpu) && matches(options.faulty_member, member))
		return options.fault;
	return &none;
}
