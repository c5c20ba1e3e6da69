"""The first layers of Whisper's encoder (Radford et al., 2022), under its published names."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, pad, scaled_dot_product_attention

from model.signals.words.mel import BANDS, LEVELS_PER_DECADE, LOWEST_DECADE, WHISPER_BANDS

HEAD_WIDTH = 64
COLUMNS_PER_TOKEN = 2
# Whisper sees the eight decades below the loudest band. That is moved to where it lies in a
# commercial recording, so that the volume does not matter; near silence is left quiet.
DECADES, USUAL_PEAK, LEAST_PEAK = 8, 1.5, -3.5


class Norm(nn.LayerNorm):
    """Keeps the precision of its input, which autocast would widen on CUDA."""

    def forward(self, tokens: Tensor) -> Tensor:
        weights = self.weight.to(tokens.dtype), self.bias.to(tokens.dtype)
        with torch.autocast(tokens.device.type, enabled=False):
            return layer_norm(tokens, self.normalized_shape, *weights)


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(3))
        self.k_proj = nn.Linear(width, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = (
            projection(tokens).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
            for projection in (self.q_proj, self.k_proj, self.v_proj)
        )
        if tokens.is_cpu and queries.dtype == torch.bfloat16:  # faster than the fused kernel
            mixed = (queries * HEAD_WIDTH**-0.5 @ keys.mT).softmax(-1) @ values
        else:
            mixed = scaled_dot_product_attention(queries, keys, values)
        attended: Tensor = self.out_proj(mixed.transpose(1, 2).flatten(2))
        return attended


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.self_attn_layer_norm, self.self_attn = Norm(width), Attention(width)
        self.final_layer_norm = Norm(width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.self_attn(self.self_attn_layer_norm(tokens))
        return tokens.add(self.fc2(gelu(self.fc1(self.final_layer_norm(tokens)))))


class WhisperEncoder(nn.Module):
    def __init__(self, width: int, layers: int, tokens: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv1d(WHISPER_BANDS, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, COLUMNS_PER_TOKEN, padding=1)
        self.embed_positions = nn.Embedding(tokens, width)
        self.layers = nn.Sequential(*(Layer(width) for _ in range(layers)))
        self.layer_norm = Norm(width)

    def forward(self, levels: Tensor) -> Tensor:
        """From uint8 (chunks, columns, 70) of `MelExtractor` to (chunks, columns / 2, width)."""
        decades = levels / LEVELS_PER_DECADE + LOWEST_DECADE
        peak = decades.amax((1, 2), keepdim=True).clamp(min=LEAST_PEAK)
        heard = (decades - peak).clamp(min=-DECADES)
        below_peak = pad(heard, (0, WHISPER_BANDS - BANDS), value=-DECADES)
        columns = (below_peak + USUAL_PEAK + 4) / 4
        tokens = gelu(self.conv2(gelu(self.conv1(columns.mT)))).mT.contiguous()
        positions = self.embed_positions.weight[: tokens.shape[1]]
        # The layers' outputs can add up in float16, as Whisper was trained to, but not in bfloat16.
        tokens = tokens + (positions.half() if tokens.dtype == torch.float16 else positions)
        encoded: Tensor = self.layer_norm(self.layers(tokens))
        return encoded
