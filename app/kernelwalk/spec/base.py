"""What all request models share: forgiving spelling, strict meaning, one kind of error."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from kernelwalk.core.errors import InputError

# The frameworks' names for fields, which no measure of spelling would match to ours.
_KNOWN_AS = {"filters": "out_channels", "pool_size": "kernel", "pads": "padding", "weight": "w"}
FULL_WIDTH = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
"""For `str.translate`: what East Asian keyboards type, as ASCII."""


def quoted(value: object) -> str:
    """A user's value, short and printable enough for a message."""
    if isinstance(value, int) and value.bit_length() > 120:
        return "a number of over 36 digits"
    if isinstance(value, list | tuple | dict):
        return "an object" if isinstance(value, dict) else "a list"
    text = "null" if value is None else str(value)
    shown = "".join(c if c.isprintable() else " " for c in text[:40])
    return f"“{shown}…”" if len(text) > 40 else f"“{shown}”"


def as_name(value: Any) -> Any:
    if isinstance(value, str):
        return value.translate(FULL_WIDTH).strip().lower().replace("-", "_").replace(" ", "_")
    return value


Name = BeforeValidator(as_name)


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    known: ClassVar[frozenset[str]] = frozenset()

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        cls.known = frozenset(field.alias or name for name, field in cls.model_fields.items())

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        """Names ignore letter case, and an empty field is an absent one."""
        if not isinstance(data, dict):
            return data
        tidy = {}
        for key, value in data.items():
            name = key if key in cls.known else as_name(key)
            if name not in cls.known:
                raise InputError(quoted(key)[1:-1], cls._unknown(str(name)))
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            if name in tidy:
                raise InputError(name, f"{name} is given twice.")
            tidy[name] = value
        return tidy

    def given_fields(self) -> dict[str, Any]:
        """The fields that the request named, parsed."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    @classmethod
    def _unknown(cls, name: str) -> str:
        close = get_close_matches(_KNOWN_AS.get(name, name[:40]), cls.known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(sorted(cls.known))}."
        return f"There is no field {quoted(name)}. {hint}"

    @classmethod
    def parse(cls, data: Mapping[str, Any]) -> Self:
        """Validate, and raise the first fault as an `InputError` that reads as a sentence."""
        try:
            return cls.model_validate(data)
        except ValidationError as invalid:
            error = invalid.errors(include_url=False)[0]
            where, cause = error["loc"], error.get("ctx", {}).get("error")
            if isinstance(cause, InputError):
                inner = () if where[-1:] == cause.where else cause.where
                raise InputError((*where, *inner), cause.message, cause.fix) from None
            field = next((part for part in reversed(where) if isinstance(part, str)), "The request")
            if error["type"] == "missing":
                raise InputError(where, f"{field} is required.") from None
            reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            reason = reason.partition(", unable to")[0]
            raise InputError(where, f"{field} is {quoted(error['input'])}, but {reason}.") from None
