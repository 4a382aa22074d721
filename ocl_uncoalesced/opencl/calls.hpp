#pragma once

#include <CL/cl.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "common/run/watchdog.hpp"

// Checked calls and owned handles.
namespace shakedown::ocl {

// A call that should have worked did not: the platform or the device is at fault.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// "CL_OUT_OF_RESOURCES (-5)"
std::string describe_status(cl_int status);

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) {
    throw DeviceError(std::string(call) + " failed with " + describe_status(status));
  }
}

// Any call can block in a sick driver, so each is named to the watchdog.
#define OCL_CALL(function, ...) (heartbeat(#function), check(function(__VA_ARGS__), #function))

// For the calls that return an object, and their status through a last argument.
#define OCL_CREATE(function, ...) create(#function, function, __VA_ARGS__)
template <class Function, class... Arguments>
auto create(const char* call, Function function, Arguments... arguments) {
  heartbeat(call);
  cl_int status = CL_SUCCESS;
  auto* object = function(arguments..., &status);
  check(status, call);
  return object;
}

// For the clGet...Info calls that return text.
#define OCL_TEXT(function, ...) query_text(#function, function, __VA_ARGS__)
template <class Function, class... Arguments>
std::string query_text(const char* call, Function function, Arguments... arguments) {
  heartbeat(call);
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), call);
  std::string text(size + 1, '\0');
  check(function(arguments..., size, text.data(), nullptr), call);
  text.resize(text.find('\0'));
  return text;
}

template <auto release>
struct Release {
  void operator()(auto* object) const {
    heartbeat("releasing an OpenCL object");
    release(object);
  }
};
template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<release>>;

using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Event = Owned<cl_event, clReleaseEvent>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;

// Sets consecutive arguments. Each value must have the type that the kernel declares.
template <class... Values>
void set_arguments(const Kernel& kernel, cl_uint first, Values... values) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as the size of its handle.
  (OCL_CALL(clSetKernelArg, kernel.get(), first++, sizeof(Values), &values), ...);
}

}  // namespace shakedown::ocl
