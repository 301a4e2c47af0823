__kernel void scale(float factor, __global const float* in, __global float* scaled, __global float* negated,
                    int count) {
  int index = get_global_id(0);
  if (index >= count) return;
  scaled[index] = factor * in[index];
  negated[index] = -in[index];
}

__kernel void shift(__global float4* points, float3 by, int count) {
  int index = get_global_id(0);
  if (index < count) points[index] = (float4)(points[index].xyz + by, count);
}

__kernel void properties(int width, __global const int* first, __global int* out, int height, int channels,
                         int size) {
  out[0] = width;
  out[1] = height;
  out[2] = channels;
  out[3] = size;
}

__kernel void geometry(__global int* out) {
  if (get_global_id(0) + get_global_id(1) + get_global_id(2) > 0) return;
  for (int axis = 0; axis < 3; ++axis) {
    out[axis] = get_num_groups(axis);
    out[3 + axis] = get_local_size(axis);
  }
}

__kernel void reverse(__global int* values, __local int* staged) {
  int lane = get_local_id(0);
  staged[lane] = values[lane];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[lane] = staged[get_local_size(0) - 1 - lane];
}

__kernel void greet(int number) { printf("hello %d\n", number); }

__kernel void multiply(__global float2* values, float2 by, int count) {
  int index = get_global_id(0);
  if (index >= count) return;
  float2 value = values[index];
  values[index] = (float2)(value.x * by.x - value.y * by.y, value.x * by.y + value.y * by.x);
}
