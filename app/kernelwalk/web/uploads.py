"""An ONNX file as a request's body. It goes to disk, where its weights are stepped over."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import Request

from kernelwalk.core import limits
from kernelwalk.networks.onnx.sources import Upload
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.service.decoding import UPLOAD_TYPE
from kernelwalk.service.messages import RouteReference
from kernelwalk.service.routes import ROUTES


def takes_upload(reference: RouteReference | None) -> bool:
    return bool(reference and any(issubclass(model, NetworkSpec) for model in reference.models))


def is_upload(request: Request) -> bool:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    route = ROUTES.get(request.path_params["path"])
    return media_type == UPLOAD_TYPE and takes_upload(route.reference if route else None)


class Uploads:
    """Those of one worker."""

    def __init__(self) -> None:
        self._count = 0

    @property
    def is_full(self) -> bool:
        return self._count >= limits.UPLOADS.most

    @asynccontextmanager
    async def kept(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[Upload]:
        self._count += 1
        try:
            with TemporaryDirectory(prefix="kernelwalk-", ignore_cleanup_errors=True) as folder:
                with (path := Path(folder, "model.onnx")).open("wb") as file:
                    async for chunk in chunks:
                        file.write(chunk)
                yield Upload(path)
        finally:
            self._count -= 1
