#include "daemon/formats/gzip.h"

#include <fmt/core.h>
#include <zlib.h>

#include <memory>

namespace hotframe {

GzipWriter::GzipWriter(ByteSink sink)
    : sink_(std::move(sink)), stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipHeader = 16;
  if (deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipHeader,
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipWriter::~GzipWriter() { deflateEnd(stream_.get()); }

void GzipWriter::write(std::string_view bytes, bool isLast) {
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_->avail_in = static_cast<uInt>(bytes.size());
  std::string zipped(kSinkBytes, '\0');
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(zipped.data());
    stream_->avail_out = kSinkBytes;
    if (deflate(stream_.get(), isLast ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR) {
      throw std::runtime_error("cannot compress the export");
    }
    sink_({zipped.data(), kSinkBytes - stream_->avail_out});
  } while (stream_->avail_out == 0);
}

std::string gzip(std::string_view bytes) {
  std::string zipped;
  GzipWriter([&](std::string_view more) { zipped += more; }).write(bytes, true);
  return zipped;
}

std::string readUnzipped(FileDescriptor file, std::size_t limit) {
  constexpr unsigned kPiece = 1U << 18;
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> in(gzdopen(file.release(), "rb"), gzclose);
  if (!in) {
    throw std::bad_alloc();
  }
  std::string bytes;
  std::string piece(kPiece, '\0');
  for (int got = 0; (got = gzread(in.get(), piece.data(), kPiece)) > 0;) {
    if (bytes.size() + got > limit) {
      throw std::runtime_error(fmt::format("it {} more than {} MiB, which is the limit",
                                           gzdirect(in.get()) != 0 ? "holds" : "unzips to",
                                           limit >> 20));
    }
    bytes.append(piece, 0, got);
  }
  int status = Z_OK;
  gzerror(in.get(), &status);
  if (status == Z_OK && gzdirect(in.get()) == 0) {
    // Where the input ends just as a piece is full, zlib sees the cut only if asked to read on.
    gzclearerr(in.get());
    gzgetc(in.get());
    gzerror(in.get(), &status);
  }
  if (status == Z_ERRNO) {
    throw std::system_error(errno, std::generic_category());
  }
  if (status != Z_OK) {
    throw std::runtime_error(status == Z_BUF_ERROR ? "its gzip stream is cut short"
                                                   : "its gzip stream is damaged");
  }
  return bytes;
}

}  // namespace hotframe
