#pragma once

// The steps that only one family of processors has, mostly to read the sizes that its constructor accepts.

#include "lib/recipes/model/processor_steps.hpp"

namespace tensorprep::steps {

void clip_square_size(Translation& translation);
void uncapped_size(Translation& translation);
void perceiver_crop(Translation& translation);
void detr_size(Translation& translation);
void maskformer_limits(Translation& translation);
void maskformer_size(Translation& translation);
void qwen_pixel_limits(Translation& translation);
void convnext_size(Translation& translation);
void levit_size(Translation& translation);
void poolformer_size(Translation& translation);
void pixtral_size(Translation& translation);
void yolos_size(Translation& translation);
void donut_size(Translation& translation);
void paddleocr_size(Translation& translation);
void eomt_canvas(Translation& translation);
void idefics2_size(Translation& translation);
void smolvlm_views(Translation& translation);
void janus_padding(Translation& translation);
void llava_square(Translation& translation);
void llava_canvases(Translation& translation);
void efficientnet_offset(Translation& translation);
void efficientnet_second_std(Translation& translation);

}  // namespace tensorprep::steps
