// Four orders in which ITEMS work-items each sum READS floats. Every order reads every float once.
// The host defines ITEMS, READS, STRIDE, BITS and SEED, and follows each order in orders.hpp.

#define FLOATS (ITEMS * READS)

// 64-bit products and quotients are slow on GPUs, and would be measured in place of the memory.
#if BITS < 32
typedef uint index_t;
#else
typedef ulong index_t;
#endif

kernel void uncoalesced(global float* input, global float* output) {
  const size_t item = get_global_id(0);
  float sum = 0.0f;
#pragma unroll
  for (int read = 0; read < READS; ++read) sum += input[item * READS + read];
  output[item] = sum;
}

kernel void coalesced(global float* input, global float* output) {
  const size_t item = get_global_id(0);
  float sum = 0.0f;
#pragma unroll
  for (int read = 0; read < READS; ++read) sum += input[read * ITEMS + item];
  output[item] = sum;
}

// The input as rows of STRIDE floats, read column by column.
kernel void strided(global float* input, global float* output) {
  const index_t item = get_global_id(0), rows = FLOATS / STRIDE;
  float sum = 0.0f;
#pragma unroll 32
  for (index_t read = 0; read < READS; ++read) {
    const index_t turn = read * (index_t)ITEMS + item;
    sum += input[turn % rows * (index_t)STRIDE + turn / rows];
  }
  output[item] = sum;
}

// Each step permutes the numbers of BITS bits, so repeating them permutes those below FLOATS.
// A list of indices would double the traffic.
index_t permute(index_t x) {
  const index_t mask = ((index_t)1 << BITS) - 1;
  do {
    x = ((x + (index_t)SEED) * 0x9e3779b1u) & mask;
    x = ((x ^ (x >> (BITS / 2 + 1))) * 0x85ebca6bu) & mask;
    x ^= x >> (BITS / 2 + 1);
  } while (x >= FLOATS);
  return x;
}

kernel void random(global float* input, global float* output) {
  const index_t item = get_global_id(0);
  float sum = 0.0f;
#pragma unroll 32
  for (index_t read = 0; read < READS; ++read) sum += input[permute(read * (index_t)ITEMS + item)];
  output[item] = sum;
}
