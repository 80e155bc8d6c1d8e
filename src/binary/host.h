/* The running system's own code. */
#pragma once

#include "binary/binary.h"

#ifdef __x86_64__
#define HOST_ARCH ARCH_X86_64
#else
#define HOST_ARCH ARCH_ARM64
#endif

/* A copy of the vDSO that 64-bit processes have, or < 0. */
int host_open_vdso(void);
void host_kernel_build_id(struct build_id *id);
