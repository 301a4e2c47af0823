__kernel void add_two(__global mint* values, mint length) {
  int index = get_global_id(0);
  if (index < length) values[index] += 2;
}
