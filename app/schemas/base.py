"""What all bodies share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def told(description: str, example: object, **options: Any) -> Any:
    return Field(description=description, examples=[example], **options)


Seconds = Annotated[float, AfterValidator(lambda value: round(value, 2))]
Ratio = Annotated[float, AfterValidator(lambda value: round(value, 3))]
ModelName = Annotated[str, told("The model's name.", "bundled-1a2b3c4d")]
Warnings = Annotated[list[str], told("Damage that was passed over while decoding.", [])]
Total = Annotated[int, told("How many there are on all pages.", 4120)]


class Body(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Error(Body):
    detail: str = told("The cause, in one line.", "a.mp3: the file is empty")
