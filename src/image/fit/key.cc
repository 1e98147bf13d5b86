#include "image/fit/key.h"

#include <fmt/core.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace piggy::image::fit {
namespace {

struct Cipher {
  std::string_view name;
  int bits;
  std::string_view curve;  // empty for RSA
};

constexpr Cipher kCiphers[] = {{"rsa2048", 2048},
                               {"rsa3072", 3072},
                               {"rsa4096", 4096},
                               {"ecdsa256", 256, "prime256v1"},
                               {"ecdsa384", 384, "secp384r1"}};
constexpr std::string_view kHashes[] = {"sha1", "sha256", "sha384", "sha512"};
constexpr size_t kMaxKeyFileSize = kMiB;

template <class T, void (*kFree)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<void (*)(T*), kFree>>;
using Number = Owned<BIGNUM, BN_free>;
using DigestContext = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;
using Point = Owned<ECDSA_SIG, ECDSA_SIG_free>;

void require(bool done, std::string_view action) {
  if (done) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  throw Error(fmt::format("cannot {}: {}", action, reason != nullptr ? reason : "OpenSSL refuses"));
}

Number number_from(ByteView bytes) {
  return Number(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr));
}

Bytes big_endian(const BIGNUM* number, size_t width) {
  Bytes bytes(width);
  require(BN_bn2binpad(number, bytes.data(), static_cast<int>(width)) >= 0, "store the key");
  return bytes;
}

Number parameter(const EVP_PKEY* key, const char* name) {
  BIGNUM* number = nullptr;
  require(EVP_PKEY_get_bn_param(key, name, &number) == 1, "read the key");
  return Number(number);
}

std::string curve_of(const EVP_PKEY* key) {
  char name[80] = {};
  if (EVP_PKEY_is_a(key, "EC") == 1) EVP_PKEY_get_group_name(key, name, sizeof name, nullptr);
  return name;
}

size_t width_of(const EVP_PKEY* key) { return EVP_PKEY_get_bits(key) / 8; }

EVP_PKEY* key_of(X509* owned) {
  const Owned<X509, X509_free> certificate(owned);
  return certificate ? X509_get_pubkey(certificate.get()) : nullptr;
}

// The password is never null, for OpenSSL would then ask for one on the terminal.
EVP_PKEY* decode(ByteView file, std::string password) {
  using Reader = EVP_PKEY* (*)(BIO*, void*);
  constexpr Reader kReaders[] = {
      [](BIO* in, void* secret) { return PEM_read_bio_PrivateKey(in, nullptr, nullptr, secret); },
      [](BIO* in, void* secret) { return PEM_read_bio_PUBKEY(in, nullptr, nullptr, secret); },
      [](BIO* in, void* secret) { return key_of(PEM_read_bio_X509(in, nullptr, nullptr, secret)); },
      [](BIO* in, void*) { return d2i_PrivateKey_bio(in, nullptr); },
      [](BIO* in, void*) { return d2i_PUBKEY_bio(in, nullptr); },
      [](BIO* in, void*) { return key_of(d2i_X509_bio(in, nullptr)); }};
  if (file.empty() || file.size() > kMaxKeyFileSize) return nullptr;
  for (const Reader reader : kReaders) {
    const Owned<BIO, BIO_vfree> in(BIO_new_mem_buf(file.data(), static_cast<int>(file.size())));
    if (EVP_PKEY* key = reader(in.get(), password.data())) return key;
  }
  return nullptr;
}

DigestContext start(decltype(EVP_DigestSignInit)* initialise, EVP_PKEY* key,
                    const Algorithm& algorithm, int salt_length) {
  DigestContext context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* options = nullptr;
  require(initialise(context.get(), &options, EVP_get_digestbyname(algorithm.hash.c_str()), nullptr,
                     key) == 1,
          "use " + algorithm.name());
  if (algorithm.is_rsa() && algorithm.uses_pss) {
    require(EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) == 1 &&
                EVP_PKEY_CTX_set_rsa_pss_saltlen(options, salt_length) == 1,
            "use PSS padding");
  }
  return context;
}

Bytes raw_from_der(ByteView der, size_t width) {
  const uint8_t* next = der.data();
  const Point point(d2i_ECDSA_SIG(nullptr, &next, static_cast<long>(der.size())));
  require(point != nullptr, "sign");
  Bytes raw = big_endian(ECDSA_SIG_get0_r(point.get()), width);
  append(raw, big_endian(ECDSA_SIG_get0_s(point.get()), width));
  return raw;
}

Bytes der_from_raw(ByteView raw) {
  const Point point(ECDSA_SIG_new());
  ECDSA_SIG_set0(point.get(), number_from(raw.slice(0, raw.size() / 2)).release(),
                 number_from(raw.from(raw.size() / 2)).release());
  Bytes der(i2d_ECDSA_SIG(point.get(), nullptr));
  uint8_t* next = der.data();
  i2d_ECDSA_SIG(point.get(), &next);
  return der;
}

// U-Boot multiplies in Montgomery form, and has the two constants of that worked out for it.
void describe_rsa(const EVP_PKEY* key, Node& node) {
  const int bits = EVP_PKEY_get_bits(key);
  const Number modulus = parameter(key, OSSL_PKEY_PARAM_RSA_N);
  const Bytes stored = big_endian(modulus.get(), width_of(key));

  const Number r_squared(BN_new());
  const Owned<BN_CTX, BN_CTX_free> scratch(BN_CTX_new());
  require(BN_set_bit(r_squared.get(), 2 * bits) == 1 &&
              BN_nnmod(r_squared.get(), r_squared.get(), modulus.get(), scratch.get()) == 1,
          "store the key");
  // An odd number is its own inverse to 3 bits, and each of Newton's steps doubles that.
  const uint32_t lowest = ByteView(stored).read<Be32>(stored.size() - 4);
  uint32_t inverse = lowest;
  for (int step = 0; step < 4; ++step) inverse *= 2 - lowest * inverse;

  node.set_number("rsa,num-bits", bits);
  node.set_number("rsa,n0-inverse", 0 - inverse);
  node.set("rsa,exponent", FileContent(big_endian(parameter(key, OSSL_PKEY_PARAM_RSA_E).get(), 8)));
  node.set("rsa,modulus", FileContent(stored));
  node.set("rsa,r-squared", FileContent(big_endian(r_squared.get(), stored.size())));
}

}  // namespace

Algorithm parse_algorithm(std::string_view name, std::string_view padding) {
  if (!padding.empty() && padding != "pss" && padding != "pkcs-1.5") {
    throw Error(fmt::format("U-Boot has no padding \"{}\"", padding), "choose pkcs-1.5 or pss");
  }
  for (const std::string_view hash : kHashes) {
    for (const Cipher& cipher : kCiphers) {
      Algorithm algorithm{std::string(hash), std::string(cipher.name), padding == "pss"};
      if (algorithm.name() == name) return algorithm;
    }
  }
  throw Error(fmt::format("\"{}\" is not a signature algorithm", name),
              "write HASH,KEY as in sha256,rsa2048: sha1, sha256, sha384 or sha512, and rsa2048, "
              "rsa3072, rsa4096, ecdsa256 or ecdsa384");
}

Key::Key(evp_pkey_st* owned) : key_(owned, EVP_PKEY_free) {
  const std::string curve = curve_of(owned);
  for (const Cipher& cipher : kCiphers) {
    if (cipher.bits == EVP_PKEY_get_bits(owned) && cipher.curve == curve &&
        (!curve.empty() || EVP_PKEY_is_a(owned, "RSA") == 1)) {
      cipher_ = cipher.name;
      return;
    }
  }
  throw Error(
      fmt::format("U-Boot cannot use this key: {} of {} bits",
                  curve.empty() ? EVP_PKEY_get0_type_name(owned) : curve, EVP_PKEY_get_bits(owned)),
      "use RSA of 2048, 3072 or 4096 bits, or the curve prime256v1 or secp384r1");
}

Key Key::read(ByteView file, const std::string& password) {
  if (EVP_PKEY* key = decode(file, password)) return Key(key);
  if (file.find("ENCRYPTED")) {
    throw Error(password.empty() ? "the key is encrypted" : "the password does not fit the key",
                "put its password in MKIMAGE_SIGN_PASSWORD");
  }
  throw Error("this is not a key or a certificate in PEM or DER",
              "make a key with openssl genpkey -algorithm RSA -out dev.key");
}

Key Key::from_node(const Node& node) {
  const auto needed = [&](std::string_view property) {
    const std::optional<ByteView> value = node.value(property);
    if (!value || value->size() > kKiB) throw Error(fmt::format("it has no usable {}", property));
    return *value;
  };
  // The builder points at these until it is turned into parameters.
  const std::optional<std::string> curve = node.text("ecdsa,curve");
  Bytes point = {POINT_CONVERSION_UNCOMPRESSED};
  Number modulus;
  Number exponent;
  const Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
  if (curve) {
    append(point, needed("ecdsa,x-point"));
    append(point, needed("ecdsa,y-point"));
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve->c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                     point.size());
  } else {
    modulus = number_from(needed("rsa,modulus"));
    exponent = number_from(bytes_of(Be64(node.number("rsa,exponent").value_or(RSA_F4))));
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  }
  const Owned<OSSL_PARAM, OSSL_PARAM_free> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new_from_name(nullptr, curve ? "EC" : "RSA", nullptr));
  EVP_PKEY* key = nullptr;
  require(EVP_PKEY_fromdata_init(context.get()) == 1 &&
              EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get()) == 1,
          "read the key");
  return Key(key);
}

Bytes Key::sign(const Algorithm& algorithm, ByteView message) const {
  if (algorithm.cipher != cipher_) {
    throw Error(fmt::format("the algorithm is {}, but the key is {}", algorithm.name(), cipher_),
                fmt::format("use {},{}, or another key", algorithm.hash, cipher_));
  }
  BIGNUM* secret = nullptr;
  EVP_PKEY_get_bn_param(
      key_.get(), algorithm.is_rsa() ? OSSL_PKEY_PARAM_RSA_D : OSSL_PKEY_PARAM_PRIV_KEY, &secret);
  if (!Owned<BIGNUM, BN_clear_free>(secret)) {
    throw Error("a public key or a certificate cannot sign", "give the private key");
  }
  // Old U-Boots take the longest salt for granted.
  const DigestContext context =
      start(EVP_DigestSignInit, key_.get(), algorithm, RSA_PSS_SALTLEN_MAX);
  size_t size = EVP_PKEY_get_size(key_.get());
  Bytes signature(size);
  require(
      EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1,
      "sign");
  signature.resize(size);
  return algorithm.is_rsa() ? signature : raw_from_der(signature, width_of(key_.get()));
}

bool Key::verifies(const Algorithm& algorithm, ByteView message, ByteView signature) const {
  if (algorithm.cipher != cipher_ ||
      signature.size() != width_of(key_.get()) * (algorithm.is_rsa() ? 1 : 2)) {
    return false;
  }
  const Bytes encoded = algorithm.is_rsa() ? signature.copy() : der_from_raw(signature);
  const DigestContext context =
      start(EVP_DigestVerifyInit, key_.get(), algorithm, RSA_PSS_SALTLEN_AUTO);
  return EVP_DigestVerify(context.get(), encoded.data(), encoded.size(), message.data(),
                          message.size()) == 1;
}

void Key::describe_in(Node& node) const {
  const std::string curve = curve_of(key_.get());
  if (curve.empty()) return describe_rsa(key_.get(), node);
  const auto coordinate = [&](const char* name) {
    return FileContent(big_endian(parameter(key_.get(), name).get(), width_of(key_.get())));
  };
  node.set_text("ecdsa,curve", curve);
  node.set("ecdsa,x-point", coordinate(OSSL_PKEY_PARAM_EC_PUB_X));
  node.set("ecdsa,y-point", coordinate(OSSL_PKEY_PARAM_EC_PUB_Y));
}

}  // namespace piggy::image::fit
