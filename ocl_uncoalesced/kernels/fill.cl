// Writes one sample's input. The host computes the same values by itself, in verify.cpp.
kernel void fill(global float* input, ulong floats, ulong key, uint mask, uint scale, ulong first) {
  const ulong position = first + get_global_id(0);
  if (position >= floats) return;
  uint x = ((uint)position ^ (uint)key) * 0x9e3779b1u + (uint)((position ^ key) >> 32);
  x = (x ^ (x >> 15)) * 0x85ebca6bu;
  input[position] = (float)((((x ^ (x >> 16)) & mask) + 1) * scale);
}
