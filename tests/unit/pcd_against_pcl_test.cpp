#include <gtest/gtest.h>
#include <pcl/io/pcd_io.h>

#include <cmath>
#include <filesystem>

#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/files/read_file.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

using PclField = pcl::PCLPointField;

template <class Visit>
void with_type_of(const PclField& field, const Visit& visit) {
  switch (field.datatype) {
    case PclField::INT8: return visit(std::int8_t{});
    case PclField::UINT8: return visit(std::uint8_t{});
    case PclField::INT16: return visit(std::int16_t{});
    case PclField::UINT16: return visit(std::uint16_t{});
    case PclField::INT32: return visit(std::int32_t{});
    case PclField::UINT32: return visit(std::uint32_t{});
    case PclField::FLOAT32: return visit(float{});
    default: return visit(double{});
  }
}

void expect_pcls_values(const std::string& path) {
  SCOPED_TRACE(path);
  pcl::PCLPointCloud2 cloud;
  ASSERT_EQ(pcl::PCDReader().read(path, cloud), 0);
  std::erase_if(cloud.fields, [](const PclField& field) { return field.name == "_"; });
  CloudReading reading{.fields_are_required = true};
  for (const PclField& field : cloud.fields) reading.fields.push_back(field.name);
  Warnings warnings;
  const Bytes bytes = read_cloud(read_file(path), path, reading, warnings).values;
  const std::span<const float> ours = bytes.as<const float>();
  ASSERT_EQ(ours.size(), std::size_t{cloud.width} * cloud.height * cloud.fields.size());
  for (std::size_t at = 0; at < ours.size(); ++at) {
    const PclField& field = cloud.fields[at % cloud.fields.size()];
    float theirs = 0;
    with_type_of(field, [&](auto zero) {
      theirs = static_cast<float>(
          load<decltype(zero)>(&cloud.data[at / cloud.fields.size() * cloud.point_step + field.offset]));
    });
    ASSERT_TRUE(ours[at] == theirs || (std::isnan(ours[at]) && std::isnan(theirs)))
        << "value " << at << ": " << ours[at] << ", not " << theirs;
  }
}

pcl::PCLPointCloud2 random_cloud(Random& random) {
  pcl::PCLPointCloud2 cloud;
  cloud.width = random.between(1, 60);
  cloud.height = random.between(1, 3);
  for (int index = 0, count = random.between(3, 8); index < count; ++index) {
    PclField& field = cloud.fields.emplace_back();
    field.name = index < 3 ? std::string(1, "xyz"[index]) : "Field" + std::to_string(index);
    field.datatype = random.between(index < 3 ? PclField::FLOAT32 : PclField::INT8, PclField::FLOAT64);
    field.count = index < 3 ? 1 : random.pick({1, 1, 3});
    field.offset = cloud.point_step + (random.one_in(4) ? 4 : 0);  // A gap becomes a padding field.
    cloud.point_step = field.offset + field.count * pcl::getFieldSize(field.datatype);
  }
  cloud.row_step = cloud.point_step * cloud.width;
  cloud.data.resize(std::size_t{cloud.row_step} * cloud.height);
  for (std::size_t start = 0; start < cloud.data.size(); start += cloud.point_step) {
    for (const PclField& field : cloud.fields) {
      with_type_of(field, [&](auto value) {
        using Limits = std::numeric_limits<decltype(value)>;
        const double real =
            random.one_in(30) ? NAN : random.real(-1, 1) * std::pow(10, random.between(-6, 9));
        value = static_cast<decltype(value)>(Limits::is_integer ? random.real(Limits::lowest(), Limits::max())
                                                                : real);
        std::memcpy(&cloud.data[start + field.offset], &value, sizeof value);
      });
    }
  }
  return cloud;
}

TEST(PcdAgainstPcl, FilesThatPclWrites) {
  const std::string path = testing::TempDir() + "tensorprep-" + std::to_string(::getpid()) + ".pcd";
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const pcl::PCLPointCloud2 cloud = random_cloud(random);
    pcl::PCDWriter writer;
    if (seed % 3 == 0) writer.writeASCII(path, cloud);
    if (seed % 3 == 1) writer.writeBinary(path, cloud);
    if (seed % 3 == 2) writer.writeBinaryCompressed(path, cloud);
    expect_pcls_values(path);
    std::filesystem::remove(path);
  }
}

TEST(PcdAgainstPcl, RealFiles) {
  const char* data = std::getenv("TENSORPREP_DATA");
  if (data == nullptr) GTEST_SKIP() << "TENSORPREP_DATA names no folder of real files";
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(std::string(data) + "/clouds")) {
    if (entry.path().extension() != ".pcd") continue;
    expect_pcls_values(entry.path());
    ++files;
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace tensorprep::test
