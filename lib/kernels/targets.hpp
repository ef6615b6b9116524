// The instruction sets that the kernels are compiled for. Include this before any Highway header.
#pragma once

// Each further target would add compile time and no speed. SVE's vectors cannot be array elements.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_BASELINE_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
