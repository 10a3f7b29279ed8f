#include "lib/codecs/image/deflate_block.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace tensorprep {
namespace {

struct Code {
  std::uint16_t bits = 0;  // Reversed, as deflate writes the lowest bit first.
  std::uint8_t length = 0;
};

/// The depth of each leaf of a Huffman tree over ascending weights.
std::vector<int> leaf_depths(std::vector<std::uint64_t> weights) {
  const std::size_t leaves = weights.size();
  std::vector<std::size_t> parents(2 * leaves - 1);
  for (std::size_t leaf = 0, branch = leaves; weights.size() < parents.size();) {
    std::uint64_t sum = 0;
    for (int child = 0; child < 2; ++child) {
      const bool take_leaf = leaf < leaves && (branch == weights.size() || weights[leaf] <= weights[branch]);
      const std::size_t node = take_leaf ? leaf++ : branch++;
      parents[node] = weights.size();
      sum += weights[node];
    }
    weights.push_back(sum);
  }
  std::vector<int> depths(parents.size());
  for (std::size_t node = parents.size() - 1; node-- > 0;) depths[node] = depths[parents[node]] + 1;
  depths.resize(leaves);
  return depths;
}

std::vector<Code> huffman_codes(std::span<const std::uint64_t> counts, int longest) {
  std::vector<std::pair<std::uint64_t, std::size_t>> used;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] != 0) used.emplace_back(counts[symbol], symbol);
  }
  // Some decoders refuse a code of fewer than two symbols.
  for (std::size_t symbol = 0; used.size() < 2; ++symbol) {
    if (counts[symbol] == 0) used.emplace_back(1, symbol);
  }
  std::sort(used.begin(), used.end());
  std::vector<std::uint64_t> weights(used.size());
  std::transform(used.begin(), used.end(), weights.begin(), [](const auto& entry) { return entry.first; });
  std::vector<int> depths = leaf_depths(weights);
  while (*std::max_element(depths.begin(), depths.end()) > longest) {
    for (std::uint64_t& weight : weights) weight = (weight + 1) / 2;
    depths = leaf_depths(weights);
  }

  std::vector<Code> codes(counts.size());
  std::array<std::uint32_t, 17> next{};
  for (std::size_t leaf = 0; leaf < used.size(); ++leaf) {
    codes[used[leaf].second].length = depths[leaf];
    ++next[depths[leaf] + 1];
  }
  for (int length = 1; length <= longest; ++length) next[length] = (next[length - 1] + next[length]) << 1;
  for (Code& code : codes) {
    if (code.length == 0) continue;
    const std::uint32_t value = next[code.length]++;
    for (int bit = 0; bit < code.length; ++bit) code.bits |= (value >> bit & 1) << (code.length - 1 - bit);
  }
  return codes;
}

struct Bits {
  std::uint64_t value;
  int count;

  [[nodiscard]] Bits then(Bits more) const { return {value | more.value << count, count + more.count}; }
};

Bits bits_of(const DeflateBlock::Coded& coded, const std::vector<Code>& codes) {
  return Bits{codes[coded.symbol].bits, codes[coded.symbol].length}.then({coded.extra, coded.extra_bits});
}

class BitWriter {
 public:
  explicit BitWriter(std::size_t max_bytes)
      : bytes_(max_bytes + sizeof pending_, '\0'), next_(bytes_.data()) {}

  /// At most 56 bits.
  void put(Bits bits) {
    pending_ |= bits.value << pending_count_;
    pending_count_ += bits.count;
    std::memcpy(next_, &pending_, sizeof pending_);
    next_ += pending_count_ / 8;
    pending_ >>= pending_count_ / 8 * 8;
    pending_count_ %= 8;
  }

  std::string finish() && {
    bytes_.resize(next_ - bytes_.data() + (pending_count_ != 0 ? 1 : 0));
    return std::move(bytes_);
  }

 private:
  std::uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
  std::string bytes_;
  char* next_;
};

/// The block's header, which gives both codes by their lengths, with runs of zeros shortened.
void put_header(BitWriter& writer, const std::vector<Code>& values, const std::vector<Code>& distances) {
  std::vector<Code> all = values;
  all.insert(all.end(), distances.begin(), distances.end());
  std::vector<DeflateBlock::Coded> lengths;
  std::array<std::uint64_t, 19> counts{};
  for (std::size_t at = 0; at < all.size();) {
    std::uint16_t zeros = 0;
    while (zeros < 138 && at + zeros < all.size() && all[at + zeros].length == 0) ++zeros;
    DeflateBlock::Coded coded{all[at].length};
    if (zeros >= 3) coded = {17, static_cast<std::uint16_t>(zeros - 3), 3};
    if (zeros >= 11) coded = {18, static_cast<std::uint16_t>(zeros - 11), 7};
    ++counts[lengths.emplace_back(coded).symbol];
    at += zeros >= 3 ? zeros : 1;
  }
  const std::vector<Code> codes = huffman_codes(counts, 7);
  constexpr Bits kFinalDynamicBlock{0b101, 3};
  writer.put(kFinalDynamicBlock.then({values.size() - 257, 5})
                 .then({distances.size() - 1, 5})
                 .then({counts.size() - 4, 4}));
  for (const int symbol : {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15})
    writer.put({codes[symbol].length, 3});
  for (const DeflateBlock::Coded& coded : lengths) writer.put(bits_of(coded, codes));
}

}  // namespace

std::string DeflateBlock::encode() {
  add({kEndOfBlock}, {}, 1);
  const std::vector<Code> values = huffman_codes(value_counts_, 15);
  const std::vector<Code> distances = huffman_codes(distance_counts_, 15);
  constexpr std::size_t kMaxHeaderBytes = 512;
  constexpr std::size_t kMaxLiteralBytes = 2;
  constexpr std::size_t kMaxTokenBytes = 6;
  std::size_t tokens = 0;
  for (const std::uint64_t count : std::span(value_counts_).subspan(kEndOfBlock)) tokens += count;
  BitWriter writer(kMaxHeaderBytes + literals_.size() * kMaxLiteralBytes + tokens * kMaxTokenBytes);
  put_header(writer, values, distances);
  std::size_t literal = 0;
  for (const Token& token : tokens_) {
    for (; literal < token.literals_before; ++literal) writer.put(bits_of({literals_[literal]}, values));
    Bits bits = bits_of(token.value, values);
    if (token.value.symbol >= kFirstLength) bits = bits.then(bits_of(token.distance, distances));
    for (std::uint32_t repeat = 0; repeat < token.repeats; ++repeat) writer.put(bits);
  }
  return std::move(writer).finish();
}

}  // namespace tensorprep
