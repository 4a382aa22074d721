#include "acceptance/signoff/sha256.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "common/base/text.hpp"

namespace shakedown::signoff {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw SharedError("OpenSSL cannot compute SHA-256; check its configuration (OPENSSL_CONF)");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace shakedown::signoff
