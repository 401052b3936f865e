"""The kinds of value that the API takes."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

LONGEST_NAME = 200

# PostgreSQL cannot store NUL.
Name = Annotated[str, StringConstraints(max_length=LONGEST_NAME, pattern=r"^[^\x00]*$")]
Text = Annotated[str, StringConstraints(max_length=32_768, pattern=r"^[^\x00]*$")]
Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]
Index = Annotated[int, Field(ge=0, lt=2**31)]
Points = Annotated[list[Index], Field(description="Indices into the data set's θ points.")]
Latent = Annotated[list[Annotated[float, Field(ge=-100, le=100)]], Field(max_length=16)]


class Input(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
