// Times PCL's reading of a PCD file, and prints microseconds.

#include <pcl/io/pcd_io.h>

#include <cstdio>

#include "tests/bench/timing.hpp"

int main(int argc, char** argv) {
  bool works = argc == 2;
  const auto read = [&] {
    pcl::PCLPointCloud2 cloud;
    works = works && pcl::PCDReader().read(argv[1], cloud) == 0;
  };
  std::printf("%.1f\n", tensorprep::test::median_microseconds(read));
  return works ? 0 : 1;
}
