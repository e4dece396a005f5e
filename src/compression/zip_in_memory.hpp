#pragma once

#include <minizip/unzip.h>

#include <string>

namespace iloo::compression {

/// Adapts a string as minizip's file, which must be seekable, unlike a pipe. It must outlive minizip's handle.
class ZipInMemory {
public:
    explicit ZipInMemory(std::string* bytes) : bytes_(bytes) {}

    zlib_filefunc64_def make_callbacks() {
        zlib_filefunc64_def callbacks{};
        callbacks.opaque = this;
        callbacks.zopen64_file = [](void* self, const void*, int) { return self; };
        callbacks.zclose_file = callbacks.zerror_file = [](void*, void*) { return 0; };
        callbacks.ztell64_file = [](void* self, void*) -> ZPOS64_T { return cast_opaque(self).position_; };
        callbacks.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) -> long {
            auto& [bytes, position] = cast_opaque(self);
            if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += position;
            if (origin == ZLIB_FILEFUNC_SEEK_END) offset += bytes->size();
            if (offset > bytes->size()) return -1;
            position = offset;
            return 0;
        };
        callbacks.zread_file = [](void* self, void*, void* buffer, unsigned long size) -> unsigned long {
            auto& [bytes, position] = cast_opaque(self);
            size = bytes->copy(static_cast<char*>(buffer), size, position);
            position += size;
            return size;
        };
        callbacks.zwrite_file = [](void* self, void*, const void* buffer, unsigned long size) -> unsigned long {
            auto& [bytes, position] = cast_opaque(self);
            bytes->replace(position, size, static_cast<const char*>(buffer), size);
            position += size;
            return size;
        };
        return callbacks;
    }

private:
    static ZipInMemory& cast_opaque(void* self) { return *static_cast<ZipInMemory*>(self); }

    std::string* bytes_;
    std::size_t position_ = 0;
};

}  // namespace iloo::compression
