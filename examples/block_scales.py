"""FP8 scales for each 128x128 block of a model's weight matrices.

python examples/block_scales.py openai-community/gpt2 scales.safetensors
python examples/block_scales.py path/to/model.safetensors scales.safetensors
"""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file

import ndops as nd

FP8_MAX = 448  # The largest float8_e4m3fn.

# One pass over the weights, in their own dtype. The floor keeps a block of zeros from giving a
# scale of zero.
block_peaks = nd.fuse(
    lambda w: nd.maximum(nd.cast(nd.absmax(w, block=(128, 128)), "float32"), 1e-12)
)

model, target = sys.argv[1:]
path = model if Path(model).is_file() else hf_hub_download(model, "model.safetensors")
scales = {
    f"{name}_scale": block_peaks(weight) / FP8_MAX
    for name, weight in load_file(path).items()
    if weight.ndim == 2 and weight.is_floating_point()
}
save_file(scales, target)
print(f"{sum(s.numel() for s in scales.values())} scales for {len(scales)} matrices in {target}")
