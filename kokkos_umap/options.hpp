#pragma once

#include "common/run/miniapp.hpp"

namespace shakedown::umap {

Miniapp miniapp();

}  // namespace shakedown::umap
