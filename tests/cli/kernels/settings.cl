#include "offset.h"

__kernel void settings(__global Real_t* out) { out[0] = (Real_t)(FLAG + NUMERATOR + OFFSET) / 4 + out[0]; }
