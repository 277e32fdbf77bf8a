#include <SDL2/SDL_error.h>
#include <SDL2/SDL_surface.h>

#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "samples/io/bmp_checks.h"
#include "samples/io/decoders.h"

namespace io {
namespace {

using Surface = std::unique_ptr<SDL_Surface, decltype(&SDL_FreeSurface)>;

// Loading needs no SDL_Init, which is what would start threads and catch signals.
Surface load(std::span<const std::uint8_t> bytes) {
  SDL_RWops* stream = SDL_RWFromConstMem(bytes.data(), static_cast<int>(bytes.size()));
  Surface surface(SDL_LoadBMP_RW(stream, SDL_TRUE), SDL_FreeSurface);
  if (!surface && SDL_GetError() == std::string_view("Out of memory")) throw std::bad_alloc();
  if (!surface) throw ImageError(std::string("corrupt or unsupported BMP: ") + SDL_GetError());
  return surface;
}

template <class Visit>
void for_each_pixel(const SDL_Surface& surface, Visit visit) {
  const std::size_t size = surface.format->BytesPerPixel;
  for (int y = 0; y < surface.h; ++y) {
    const char* row = static_cast<const char*>(surface.pixels) + std::ptrdiff_t{y} * surface.pitch;
    for (int x = 0; x < surface.w; ++x) {
      std::uint32_t value = 0;
      std::memcpy(&value, row + x * size, size);
      visit(x, y, value);
    }
  }
}

}  // namespace

Picture decode_bmp(std::span<const std::uint8_t> bytes) {
  const BmpLayout layout = check_bmp(bytes);
  std::vector<std::uint8_t> relabelled;
  if (layout.is_rgb444) {
    // SDL knows these two-byte pixels only by the bits that they use.
    relabelled.assign(bytes.begin(), bytes.end());
    relabelled[kBmpBitsOffset] = 12;
    bytes = relabelled;
  }
  const Surface surface = load(bytes);
  const SDL_PixelFormat* format = surface->format;

  // Many programs leave alpha at zero throughout, and mean opaque.
  bool has_alpha = false;
  if (format->Amask != 0) {
    for_each_pixel(*surface, [&](int, int, std::uint32_t value) {
      if ((value & format->Amask) != 0) has_alpha = true;
    });
  }
  Canvas canvas(surface->w, surface->h);
  for_each_pixel(*surface, [&](int x, int y, std::uint32_t value) {
    if (format->palette != nullptr && value >= layout.colours) {
      throw ImageError("corrupt BMP: a pixel's colour is not in the palette");
    }
    Canvas::Pixel pixel{};
    SDL_GetRGBA(value, format, &pixel.red, &pixel.green, &pixel.blue, &pixel.alpha);
    if (!has_alpha) pixel.alpha = 255;
    canvas.put(x, y, pixel);
  });
  return std::move(canvas).finish();
}

}  // namespace io
