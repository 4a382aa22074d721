// A library whose clean-up never returns, as a GPU's driver can. It says when it has begun.
#include <unistd.h>

#include <cstdio>

namespace {

__attribute__((destructor)) void clean_up() {
  std::fputs("cleaning up\n", stderr);
  while (true) pause();
}

}  // namespace
