"""Make the `words` model of the bundled one, Whisper's published weights and our projection."""

import json
from dataclasses import replace
from pathlib import Path

import safetensors.torch

from model.checkpoints import BUNDLED_WEIGHTS, DAMAGE, CheckpointError, dump, load_bundled
from model.errors import SamesongError
from model.matching.calibration import Stage
from model.signals.base import kind_of
from model.signals.words.signal import Words
from model.signals.words.whisper import WhisperEncoder

REPOSITORY, WEIGHTS_FILE = "openai/whisper-base", "model.safetensors"
# The projection was trained on exactly these weights, and means nothing after any others.
ENCODER_DIGEST = "whisper-92720944d74d"
PROJECTION = BUNDLED_WEIGHTS.with_name("words-projection.safetensors")
# What the words add to the bundled model's calibration, which holds as it is where they abstain.
CALIBRATION = BUNDLED_WEIGHTS.with_name("words-calibration.json")


def words_model(folder: Path | None = None) -> bytes:
    """A model file. Whisper's weights come from the folder, or else from the Hugging Face hub."""
    return model_with(words_signal(folder))


def model_with(words: Words) -> bytes:
    bundled, fitted = load_bundled(), json.loads(CALIBRATION.read_text())
    calibration = replace(
        bundled.calibration,
        stages=bundled.calibration.stages | {words.name: Stage(**fitted["stage"])},
        ranking=bundled.calibration.ranking | fitted["ranking"],
    )
    return dump(bundled.with_signal(words).with_calibration(calibration))


def words_signal(folder: Path | None = None) -> Words:
    path = folder / WEIGHTS_FILE if folder else download()
    if not path.is_file():
        raise SamesongError(f"{folder} has no {WEIGHTS_FILE}: copy that file from {REPOSITORY}")
    words = Words()
    try:
        load_encoder(words.network.whisper, path)
    except DAMAGE as error:
        raise CheckpointError(f"{path} is damaged, or is not from {REPOSITORY}") from error
    if kind_of("whisper", words.network.whisper) != ENCODER_DIGEST:
        raise CheckpointError(f"{path} has other weights than the published {REPOSITORY}")
    tensors = safetensors.torch.load_file(PROJECTION)
    words.network.projection.load_state_dict(tensors)
    return words


def download(repository: str = REPOSITORY) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, WEIGHTS_FILE))
    except Exception as error:  # the client passes on the errors of each of its transports
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise SamesongError(
            f"could not download {repository} from the Hugging Face hub: {cause}."
            f" Or put its {WEIGHTS_FILE} in a folder, and name that with --from"
        ) from error


def load_encoder(encoder: WhisperEncoder, path: Path) -> None:
    """Only the layers that are used, and the positions that a chunk reaches."""
    wanted, positions = encoder.state_dict(), "embed_positions.weight"
    with safetensors.safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(f"model.encoder.{name}") for name in wanted}
    encoder.load_state_dict(tensors | {positions: tensors[positions][: len(wanted[positions])]})
