#include "lib/sinks/resuming.hpp"

#include "lib/recipes/recipe.hpp"

namespace tensorprep {

RunClaim claim_of(const SinkContext& context, std::span<const Item> items) {
  return {context.destination.path,
          scope_of(context.options.shard),
          context.header,
          items,
          output_suffixes(context.layout, context.destination).front(),
          context.options.overwrite,
          context.options.dry_run ? RunClaim::Kind::dry_run : RunClaim::Kind::run};
}

InputStamp stamp_of(const SinkContext& context, std::size_t item) {
  InputStamp stamp = context.listing.stamp(item);
  stamp.revision = kArithmeticRevision;
  return stamp;
}

std::string with_checksum(const SinkContext& context, std::size_t item, std::string_view stamp) {
  InputStamp parsed = InputStamp::parse(stamp);
  parsed.checksum = context.listing.checksum(item);
  return parsed.text();
}

std::optional<RecordSummary> record_to_keep(const SinkContext& context, std::size_t item,
                                            const InputStamp& stamp, const LedgerLine& earlier) {
  if (!stamp.matches(InputStamp::parse(earlier.stamp), [&] { return context.listing.read_checksum(item); }))
    return std::nullopt;
  std::optional<RecordSummary> record = read_record(earlier.record);
  if (!record || !record->ok || record->input != context.listing.items[item].input) return std::nullopt;
  return record->has_warnings && context.options.strict ? std::nullopt : record;
}

}  // namespace tensorprep
