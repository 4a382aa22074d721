#pragma once

#include "common/miniapp.hpp"

namespace shakedown::umap {

Miniapp declare_miniapp();

}  // namespace shakedown::umap
