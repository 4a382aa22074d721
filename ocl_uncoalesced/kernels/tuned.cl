// Each work-item sums READS vectors of WIDTH floats. The host defines those two and VECTOR.
// The order comes in arguments (Steps, in access.hpp), so that the search compiles once per width.
kernel void tuned(global const VECTOR* restrict input, global float* restrict output, ulong vectors,
                  ulong group_step, ulong item_step, ulong stream_step, uint stream_bits) {
#define OFFSET(read) (((read) & ((1u << stream_bits) - 1)) * stream_step + ((read) >> stream_bits))
  const size_t first = get_group_id(0) * group_step + get_local_id(0) * item_step;
  VECTOR sum = 0.0f;
  if (first + OFFSET(READS - 1) < vectors) {
#pragma unroll 32
    for (uint read = 0; read < READS; ++read) sum += input[first + OFFSET(read)];
  } else {
#pragma unroll 1
    for (uint read = 0; read < READS; ++read) {
      if (first + OFFSET(read) < vectors) sum += input[first + OFFSET(read)];
    }
  }

#if WIDTH == 16
  const float4 four = sum.s0123 + sum.s4567 + sum.s89ab + sum.scdef;
#elif WIDTH == 8
  const float4 four = sum.lo + sum.hi;
#elif WIDTH == 4
  const float4 four = sum;
#endif
#if WIDTH >= 4
  output[get_global_id(0)] = (four.x + four.z) + (four.y + four.w);
#elif WIDTH == 2
  output[get_global_id(0)] = sum.x + sum.y;
#else
  output[get_global_id(0)] = sum;
#endif
}
