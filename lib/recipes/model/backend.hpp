#pragma once

namespace tensorprep {

/// Which of transformers' two implementations of a processor is meant.
enum class Backend { torchvision, pillow };

}  // namespace tensorprep
