"""How a deployment is set up. Each field is also the variable `PHASESCOPE_<FIELD>`.

A file of that name in the folder `PHASESCOPE_SECRETS` serves as well.
"""

import logging
import os
import re
from pathlib import Path

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PHASESCOPE_",
        env_ignore_empty=True,
        secrets_dir=os.environ.get("PHASESCOPE_SECRETS") or None,
        hide_input_in_errors=True,
        frozen=True,
    )

    home: Path = Field(
        Path("~/.phasescope"), validate_default=True, description="The folder of all stored data."
    )
    key: SecretStr | None = Field(None, description="The owner's key; by default one is made.")
    database: SecretStr | None = Field(None, description="SQLAlchemy URL; by default SQLite.")
    broker: SecretStr | None = Field(None, description="Celery URL; by default SQLite.")
    prefix: str = Field("", pattern=r"^(/[\w.~-]+)*/?$", description="Path behind a proxy.")
    most_queued: int = Field(200, ge=1, description="Jobs that may wait at once.")
    most_attempts: int = Field(3, ge=1, description="Workers that one job may outlive.")
    patience: float = Field(15, ge=1, description="Seconds until a silent worker counts as dead.")

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not re.fullmatch("[!-~]+", key.get_secret_value()):
            raise ValueError("use ASCII letters, digits and signs, with no space")
        return key

    @field_validator("prefix")
    @classmethod
    def _bare(cls, prefix: str) -> str:
        return prefix.rstrip("/")

    @property
    def database_url(self) -> str:
        embedded = self._sqlite_url("records.db")
        return self.database.get_secret_value() if self.database else embedded

    @property
    def broker_url(self) -> str:
        embedded = f"sqla+{self._sqlite_url('queue.db')}"
        return self.broker.get_secret_value() if self.broker else embedded

    def _sqlite_url(self, file: str) -> str:
        return URL.create("sqlite", database=str(self.home / file)).render_as_string()


def start_logging() -> None:
    """Our own events and other libraries' warnings go to standard error. No address is logged."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for package in ("phasescope_server", "phasescope_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
