// The keys of verified boot: as OpenSSL stores them, and as U-Boot's own device tree does.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "image/fit/nodes.h"

struct evp_pkey_st;

namespace piggy::image::fit {

// What the `algo` and `padding` of a signature node say.
struct Algorithm {
  std::string hash;    // "sha256"
  std::string cipher;  // "rsa2048", "ecdsa256"
  bool uses_pss = false;

  bool is_rsa() const { return cipher.starts_with("rsa"); }
  std::string name() const { return hash + "," + cipher; }
};

// Throws for one that U-Boot does not have. An empty `padding` is the default, pkcs-1.5.
Algorithm parse_algorithm(std::string_view name, std::string_view padding = {});

class Key {
 public:
  // A private key, a public key or a certificate, in PEM or DER.
  static Key read(ByteView file, const std::string& password = {});
  // A child of /signature in U-Boot's tree.
  static Key from_node(const Node& node);

  // "rsa2048", "ecdsa256". Every Key is of a kind that U-Boot has.
  const std::string& cipher() const { return cipher_; }

  // An ECDSA signature is r and then s, each as wide as the curve.
  Bytes sign(const Algorithm& algorithm, ByteView message) const;
  bool verifies(const Algorithm& algorithm, ByteView message, ByteView signature) const;

  // Sets the properties that hold the public half.
  void describe_in(Node& node) const;

 private:
  explicit Key(evp_pkey_st* owned);

  std::shared_ptr<evp_pkey_st> key_;
  std::string cipher_;
};

}  // namespace piggy::image::fit
