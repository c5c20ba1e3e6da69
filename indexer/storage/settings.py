"""The `SAMESONG_*` environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from model.errors import SamesongError
from model.runtime.files import is_gone


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SAMESONG_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("samesong"))
    database_url: SecretStr | None = None
    datasets_dir: Path | None = None
    device: str = "auto"
    admin_token: SecretStr | None = None
    api_key: SecretStr | None = None
    max_upload_mb: PositiveInt = 1024
    max_upload_pause_seconds: PositiveFloat = 30
    max_duration_seconds: PositiveFloat = 3600
    max_scan_seconds: PositiveFloat = 12 * 3600
    max_waiting_requests: PositiveInt = 128
    max_waiting_jobs: PositiveInt = 100

    @field_validator("data_dir", "datasets_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @property
    def sqlite_path(self) -> Path:
        return self.data_dir / "catalogue.sqlite"

    @property
    def index_dir(self) -> Path:
        return self.data_dir / "index"

    def upload_path(self, digest: str) -> Path:
        return self.data_dir / "uploads" / digest

    def playback_path(self, digest: str) -> Path:
        return self.data_dir / "playback" / f"{digest}.flac"

    @property
    def has_catalogue(self) -> bool:
        return self.database_url is not None or not is_gone(self.sqlite_path)


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise SamesongError(
            f"SAMESONG_{str(problem['loc'][0]).upper()}: {problem['msg']}"
        ) from None
