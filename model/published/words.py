"""Make the `words` model of the bundled one, Whisper's published weights and our tuning."""

import json
from dataclasses import replace
from pathlib import Path

import safetensors.torch

from model.checkpoints import BUNDLED_WEIGHTS, DAMAGE, CheckpointError, dump, load_bundled
from model.errors import SamesongError
from model.matching.calibration import Stage
from model.recogniser import Recogniser
from model.signals.base import kind_of
from model.signals.words.delta import changed
from model.signals.words.network import WordsNetwork
from model.signals.words.settings import FrameSettings
from model.signals.words.signal import Words
from model.signals.words.whisper import WhisperEncoder

REPOSITORY, WEIGHTS_FILE = "openai/whisper-base", "model.safetensors"
SETTINGS = FrameSettings()
# The delta and the projection were trained on exactly these weights, and mean nothing on others.
ENCODER_DIGEST = "whisper-92720944d74d"
DELTA = BUNDLED_WEIGHTS.with_name("words-delta.safetensors")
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


def is_current(model: Recogniser) -> bool:
    """Whether it hears the words as a model that is pulled today would."""
    ours, theirs = safetensors.torch.load_file(PROJECTION), model.state_dict()
    stored = theirs.get("words.network.projection.reduce.weight")
    return stored is not None and stored.cpu().equal(ours["reduce.weight"].float())


def words_signal(folder: Path | None = None) -> Words:
    network, delta = whisper_network(folder), safetensors.torch.load_file(DELTA)
    network.whisper.load_state_dict(changed(network.whisper.state_dict(), delta))
    network.projection.load_state_dict(safetensors.torch.load_file(PROJECTION))
    return Words(network)


def whisper_network(folder: Path | None = None) -> WordsNetwork:
    """With Whisper's weights as they are published, and a projection that is still random."""
    path = folder / WEIGHTS_FILE if folder else download()
    if not path.is_file():
        raise SamesongError(f"{folder} has no {WEIGHTS_FILE}: copy that file from {REPOSITORY}")
    network = WordsNetwork(SETTINGS)
    try:
        load_encoder(network.whisper, path)
    except DAMAGE as error:
        raise CheckpointError(f"{path} is damaged, or is not from {REPOSITORY}") from error
    if kind_of("whisper", network.whisper) != ENCODER_DIGEST:
        raise CheckpointError(f"{path} has other weights than the published {REPOSITORY}")
    return network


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
