#include "offset.h"

__global__ void settings(Real_t* out) { out[0] = (Real_t)(FLAG + NUMERATOR + OFFSET) / 4 + out[0]; }
