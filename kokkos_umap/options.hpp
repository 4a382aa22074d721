#pragma once

#include "common/run/miniapp.hpp"

namespace shakedown::umap {

Miniapp declare_miniapp();

}  // namespace shakedown::umap
