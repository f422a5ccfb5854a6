#include "daemon/store/codec/compression.h"

#define ZSTD_STATIC_LINKING_ONLY  // for the name of one parameter
#include <zdict.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace hotframe {

namespace {

using Compressor = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;

std::size_t checkedSize(std::size_t result) {
  if (ZSTD_isError(result) != 0) {
    throw std::runtime_error(std::string("cannot compress: ") + ZSTD_getErrorName(result));
  }
  return result;
}

Compressor newCompressor() {
  Compressor compressor(ZSTD_createCCtx(), &ZSTD_freeCCtx);
  if (!compressor) {
    throw std::bad_alloc();
  }
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_checksumFlag, 1);
  return compressor;
}

std::string compressWith(const Compressor& compressor, std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(checkedSize(
      ZSTD_compress2(compressor.get(), frame.data(), frame.size(), bytes.data(), bytes.size())));
  return frame;
}

}  // namespace

std::string compress(std::string_view bytes) {
  thread_local const auto compressor = newCompressor();
  return compressWith(compressor, bytes);
}

std::string compressAlike(std::vector<std::string>& texts) {
  constexpr std::size_t kLearntBytes = 2'000'000;
  std::string examples;
  std::vector<std::size_t> sizes;
  for (const auto& text : texts) {
    if (examples.size() + text.size() <= kLearntBytes) {
      examples += text;
      sizes.push_back(text.size());
    }
  }
  std::string dictionary(examples.size() / 20, '\0');
  const auto size = ZDICT_trainFromBuffer(dictionary.data(), dictionary.size(), examples.data(),
                                          sizes.data(), static_cast<unsigned>(sizes.size()));
  if (ZDICT_isError(size) != 0) {
    return {};
  }
  dictionary.resize(size);
  const auto compressor = newCompressor();
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_compressionLevel, 9);
  checkedSize(ZSTD_CCtx_loadDictionary(compressor.get(), dictionary.data(), size));
  for (auto& text : texts) {
    text = compressWith(compressor, text);
  }
  return dictionary;
}

std::string compressColumns(const std::vector<std::string>& parts) {
  std::size_t size = 0;
  std::size_t bound = 0;
  for (const auto& part : parts) {
    size += part.size();
    bound += ZSTD_compressBound(part.size());
  }
  const auto compressor = newCompressor();
  // Among few different bytes most matches are chance, and cost more than they save. So it
  // looks for them only here and there, and codes the rest byte by byte.
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_targetLength, 128);
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_literalCompressionMode, 1);
  ZSTD_CCtx_setPledgedSrcSize(compressor.get(), size);
  std::string frame(bound, '\0');
  ZSTD_outBuffer out{frame.data(), frame.size(), 0};
  for (const auto& part : parts) {
    ZSTD_inBuffer in{part.data(), part.size(), 0};
    const auto end = &part == &parts.back() ? ZSTD_e_end : ZSTD_e_flush;
    if (checkedSize(ZSTD_compressStream2(compressor.get(), &out, &in, end)) != 0) {
      throw std::runtime_error("cannot compress: the result outgrew its bound");
    }
  }
  frame.resize(out.pos);
  return frame;
}

std::optional<std::string> decompress(std::string_view frame, std::size_t limit,
                                      std::string_view dictionary) {
  // The codes for an error and for an unknown size exceed any limit.
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  // A block takes four bytes at least, so a few bytes cannot have much memory set aside.
  if (size > limit || size > frame.size() / 4 * ZSTD_BLOCKSIZE_MAX) {
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     &ZSTD_freeDCtx);
  if (!context) {
    throw std::bad_alloc();
  }
  const bool needsIt = ZSTD_getDictID_fromFrame(frame.data(), frame.size()) != 0;
  if (ZSTD_decompress_usingDict(context.get(), bytes.data(), bytes.size(), frame.data(),
                                frame.size(), needsIt ? dictionary.data() : nullptr,
                                needsIt ? dictionary.size() : 0) != size) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace hotframe
