#pragma once

// What the sinks that fill a folder do alike to keep its ledger.

#include "lib/sinks/file_sink.hpp"
#include "lib/sinks/known_records.hpp"

namespace tensorprep {

/// For `items`, which are those of the run's range.
RunClaim claim_of(const SinkContext& context, std::span<const Item> items);

/// The item's stamp, under today's arithmetic. It must be taken before the input is read: if that changes
/// meanwhile, the next resume does it again.
InputStamp stamp_of(const SinkContext& context, std::size_t item);

/// The stamp's text, with the checksum of the input that has now been read.
std::string with_checksum(const SinkContext& context, std::size_t item, std::string_view stamp);

/// The record of an earlier line, if that succeeded with the input as it is now. Its outputs are not looked
/// at.
std::optional<RecordSummary> record_to_keep(const SinkContext& context, std::size_t item,
                                            const InputStamp& stamp, const LedgerLine& earlier);

}  // namespace tensorprep
