#include "lib/codecs/file_kind.hpp"

#include <array>

#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  Recognised result;
};

constexpr std::array kSignatures{
    Signature{0, "\xff\xd8\xff", {FileKind::jpeg, "a JPEG image"}},
    Signature{8,
              "\0\0\0\4CgBI"sv,
              {FileKind::unread_image, "an Apple CgBI image from an iOS app, not a standard PNG"}},
    Signature{0, "\x89PNG\r\n\x1a\n", {FileKind::png, "a PNG image"}},
    Signature{0, "GIF8", {FileKind::gif, "a GIF image"}},
    Signature{0, "II*\0"sv, {FileKind::tiff, "a TIFF image"}},
    Signature{0, "MM\0*"sv, {FileKind::tiff, "a TIFF image"}},
    Signature{0, "II+\0"sv, {FileKind::tiff, "a TIFF image"}},
    Signature{0, "MM\0+"sv, {FileKind::tiff, "a TIFF image"}},
    Signature{8, "WEBP", {FileKind::webp, "a WebP image"}},
    Signature{0, "BM", {FileKind::bmp, "a BMP image"}},
    Signature{0, "\x93NUMPY", {FileKind::npy, "a NumPy array"}},
    Signature{0, "YUV4MPEG2 ", {FileKind::y4m, "a Y4M video"}},
    Signature{0, "PK\3\4", {FileKind::zip, "a ZIP or npz archive"}},
    Signature{0, "LASF", {FileKind::las, "a LAS or LAZ point cloud"}},
    Signature{4, "ftypavi", {FileKind::unread_image, "an AVIF image"}},
    Signature{4, "ftyphe", {FileKind::unread_image, "a HEIC image"}},
    Signature{4, "ftypmif1", {FileKind::unread_image, "a HEIC image"}},
    Signature{4, "ftyp", {FileKind::video, "an MP4 or QuickTime video"}},
    Signature{4, "JXL ", {FileKind::unread_image, "a JPEG XL image"}},
    Signature{0, "\xff\x0a", {FileKind::unread_image, "a JPEG XL image"}},
    Signature{4, "jP  ", {FileKind::unread_image, "a JPEG 2000 image"}},
    Signature{0, "\xff\x4f\xff\x51", {FileKind::unread_image, "a JPEG 2000 image"}},
    Signature{0, "v/1\1", {FileKind::unread_image, "an OpenEXR image"}},
    Signature{0, "8BPS", {FileKind::unread_image, "a Photoshop file"}},
    Signature{0, "#?RADIANCE", {FileKind::unread_image, "a Radiance HDR image"}},
    Signature{128, "DICM", {FileKind::unread_image, "a DICOM image"}},
    Signature{0, "qoif", {FileKind::unread_image, "a QOI image"}},
    Signature{0, "P7\nWIDTH", {FileKind::unread_image, "a PAM image"}},
    Signature{0, "#ROSBAG V", {FileKind::unread_cloud, "a ROS bag"}},
    Signature{0, "\x89MCAP0\r\n", {FileKind::unread_cloud, "an MCAP recording"}},
    Signature{0, "SQLite format 3", {FileKind::unread_cloud, "an SQLite database, such as a ROS 2 bag"}},
    Signature{0, "\xd4\xc3\xb2\xa1\2\0\4\0"sv, {FileKind::unread_cloud, "a pcap packet capture"}},
    Signature{0, "\n\r\r\n", {FileKind::unread_cloud, "a pcapng packet capture"}},
    Signature{0, "ASTM-E57", {FileKind::unread_cloud, "an E57 point cloud"}},
    Signature{0, "DRACO", {FileKind::unread_cloud, "a Draco point cloud or mesh"}},
    Signature{0, "\x89HDF\r\n", {FileKind::unknown, "an HDF5 file"}},
    Signature{0, "PAR1", {FileKind::unknown, "a Parquet table"}},
    Signature{0, "ARROW1", {FileKind::unknown, "an Arrow or Feather table"}},
    Signature{0, "\x1a\x45\xdf\xa3", {FileKind::video, "a Matroska or WebM video"}},
    Signature{8, "AVI LIST", {FileKind::video, "an AVI video"}},
    Signature{257, "ustar", {FileKind::unknown, "a tar archive"}},
    Signature{0, "\x28\xb5\x2f\xfd", {FileKind::unknown, "a Zstandard archive"}},
    Signature{0, "\xfd\x37zXZ", {FileKind::unknown, "an xz archive"}},
    Signature{4, "1AY&SY", {FileKind::unknown, "a bzip2 archive"}},
    Signature{0, "%PDF", {FileKind::unknown, "a PDF document"}},
    Signature{0, "\x1f\x8b\x08", {FileKind::gzip, "a gzip archive"}},
    Signature{0, "version https://git-lfs", {FileKind::unknown, "a Git LFS pointer (run git lfs pull)"}}};

Recognised recognise_text(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  const std::string start = lower_case(trimmed(bytes.substr(0, 256)));
  if (start.size() > 3 && start.starts_with("ply") && is_blank(start[3]))
    return {FileKind::ply, "a PLY point cloud"};
  if (start.starts_with('{') || start.starts_with('[')) return {FileKind::json, "JSON text"};
  if (start.starts_with("<!doctype") || start.starts_with("<html")) return {FileKind::unknown, "a web page"};
  if (start.starts_with("<?xml") || start.starts_with("<svg")) return {FileKind::unknown, "XML or SVG text"};
  for (const std::string_view opening : {"# .pcd", "version", "fields", "columns"}) {
    if (start.starts_with(opening)) return {FileKind::pcd, "a PCD point cloud"};
  }
  return {};
}

}  // namespace

Recognised recognise(std::string_view bytes) {
  for (const Signature& signature : kSignatures) {
    if (bytes.size() > signature.offset && bytes.substr(signature.offset).starts_with(signature.bytes))
      return {signature.result.kind, signature.result.description, signature.bytes.size() > sizeof(float)};
  }
  if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' && is_blank(bytes[2])) {
    return {FileKind::pnm, "a PNM image"};
  }
  return recognise_text(bytes);
}

}  // namespace tensorprep
