// In the manner of a benchmark suite: types behind macros and typedefs.
#define REAL float
#define INPUT(type) __global const type* restrict

typedef struct {
  int first, count;
} Node;
typedef __global REAL* Output;

__kernel void relax(INPUT(Node) nodes, INPUT(REAL) costs, Output sums, __local REAL* scratch, REAL scale) {
  const int i = get_global_id(0);
  scratch[i] = 0;
  for (int edge = 0; edge < nodes[i].count; ++edge) scratch[i] += costs[nodes[i].first + edge];
  sums[i] = scale * scratch[i];
}
