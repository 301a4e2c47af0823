__kernel void keep(__global T* data) {}
