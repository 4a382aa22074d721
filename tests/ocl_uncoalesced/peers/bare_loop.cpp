// The peer of kernel=uncoalesced: 32 written-out reads per work-item, launched back to back into
// one output, with nothing of Shakedown around them. Prints B/s by the event timer, and
// the name of the device, which is the first of the first platform.
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace {

void need(bool success, const char* what) {
  if (success) return;
  std::fprintf(stderr, "ocl_bare_loop: %s\n", what);
  std::exit(1);
}

cl_kernel build_kernel(cl_context context, cl_device_id device) {
  std::string source =
      "kernel void sum(global float* in, global float* out) {\n"
      "  size_t item = get_global_id(0);\n"
      "  float total = 0;\n";
  for (int n = 0; n < 32; ++n) source += "  total += in[item * 32 + " + std::to_string(n) + "];\n";
  source += "  out[item] = total;\n}\n";
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  need(clBuildProgram(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS, "no build");
  return clCreateKernel(program, "sum", nullptr);
}

double nanoseconds(cl_event event, cl_profiling_info when) {
  cl_ulong time = 0;
  need(clGetEventProfilingInfo(event, when, sizeof time, &time, nullptr) == CL_SUCCESS, "no time");
  return static_cast<double>(time);
}

}  // namespace

int main(int argc, char** argv) {
  need(argc == 3, "usage: ocl_bare_loop BYTES LAUNCHES");
  const std::size_t items = std::stoull(argv[1]) / 128, bytes = items * 128;
  std::vector<cl_event> events(std::stoull(argv[2]));

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  need(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS, "no platform");
  need(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS,
       "no device");
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue =
      clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
  cl_kernel kernel = build_kernel(context, device);

  std::vector<float> data(items * 32);
  for (std::size_t n = 0; n < data.size(); ++n) data[n] = static_cast<float>(n % 1009);
  const cl_mem buffers[] = {
      clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes, data.data(), nullptr),
      clCreateBuffer(context, CL_MEM_WRITE_ONLY, items * sizeof(float), nullptr, nullptr)};
  for (cl_uint n = 0; n < 2; ++n) clSetKernelArg(kernel, n, sizeof(cl_mem), &buffers[n]);

  const auto launch = [&](cl_event* event) {
    need(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, event) ==
             CL_SUCCESS,
         "no launch");
  };
  for (int n = 0; n < 4; ++n) launch(nullptr);
  for (cl_event& event : events) launch(&event);
  float first = 0;
  clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof first, &first, 0, nullptr, nullptr);
  need(first == std::accumulate(data.begin(), data.begin() + 32, 0.0F), "wrong sum");

  double total = 0;
  for (cl_event event : events) {
    total += nanoseconds(event, CL_PROFILING_COMMAND_END) -
             nanoseconds(event, CL_PROFILING_COMMAND_START);
  }
  char name[256] = {};
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, nullptr);
  std::printf("%.6e %s\n", 1e9 * static_cast<double>(bytes * events.size()) / total, name);
}
