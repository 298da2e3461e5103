"""Every limit on input. Each is checked before the memory that it guards is allocated."""

from dataclasses import dataclass

from kernelwalk.core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    advice: str = ""

    def check(
        self, amount: int, field: str, advice: str = "", fix: dict[str, str] | None = None
    ) -> None:
        if amount > self.most:
            message = f"{amount:,} {self.what} is past the limit of {self.most:,}."
            raise InputError(field, f"{message} {advice or self.advice}".rstrip(), fix)


_SMALLER = "Use a smaller input, kernel or padding, or fewer channels. The shape has no such limit."

BODY = Limit(16 * 2**20, "bytes in a request body or batch file")
BODY_LISTS = Limit(600_000, "lists and objects in a request body", "Leave out axes of size 1.")
FIELDS = Limit(200, "fields in a request")
SIZE = Limit(10**9, "as a size, stride, padding or channel count")
CELLS = Limit(2**21, "cells in one array", _SMALLER)
WINDOW_CELLS = Limit(2**25, "cells in all windows together", _SMALLER)
PADDED_CELLS = Limit(2**23, "cells in the padded input", _SMALLER)
MULTIPLY_ADDS = Limit(4 * 10**9, "multiply-adds", _SMALLER)
ANSWER_LISTS = Limit(
    4_500_000, "nested lists in an answer", "Use fewer channels, or Python's arrays."
)
MATRIX_ENTRIES = Limit(10**6, "matrix entries", _SMALLER)
FRAMES = Limit(10_000, "frames in one page", "Page through them with offset.")
PASTED_TEXT = Limit(500_000, "characters of pasted text", "Send large arrays as JSON lists.")
PASTED_ROWS = Limit(50_000, "rows or brackets in pasted text", "Send large arrays as JSON lists.")
FILE = Limit(64 * 2**20, "bytes in a file of values")
FILE_ROWS = Limit(500_000, "rows or brackets in a text file", "Save the array with np.save.")
PICTURE = Limit(8 * 10**7, "pixels in a picture", "Scale it down first.")
DRAWN_SIDE = Limit(8192, "cells along one side of a figure", _SMALLER)
DRAWN_SLICES = Limit(256, "slices in one grid of a figure", _SMALLER)
DRAWN_CELLS = Limit(10**9, "cells in one channel of a figure", _SMALLER)
DRAWN_WINDOW = Limit(2**18, "products in one sum of a figure", _SMALLER)
PICTURE_CELLS = Limit(2**22, "pixels in an output saved as a picture")
PICTURE_WORK = Limit(4 * 10**8, "cells read for an output saved as a picture")
STEPS = Limit(1024, "steps in an exported animation")
WIDTH = Limit(4096, "pixels of width")
PIXELS = Limit(5 * 10**8, "pixels in all frames together")
STATES = Limit(500, "adjustable states in one HTML file")
OVERLAYS = Limit(40_000, "steps and cells to point at in one HTML file")
LAYERS = Limit(2000, "layers in a network")
LINKS = Limit(10_000, "references to earlier layers in a network")
SOURCE = Limit(200_000, "characters of pasted code", "Paste the model alone.")
CODE_STEPS = Limit(250_000, "steps to build or to trace a pasted model", "Paste the model alone.")
READING_STEPS = Limit(1_000_000, "steps for all traces of a pasted model")
CODE_DEPTH = Limit(48, "nested calls or containers in pasted code")
CODE_ITEMS = Limit(100_000, "items in one list or text in pasted code")
CODE_BITS = Limit(64, "bits in one whole number in pasted code")
TRACED_LAYERS = Limit(50_000, "layers in a live model or a file")
MODEL_FILE = Limit(2**31, "bytes in an ONNX file", "Save its weights as external data.")
UPLOADS = Limit(4, "ONNX files arriving or waiting in one worker")
MODEL_BODY = Limit(2**30, "bytes in an ONNX file as a request body", "Use the page or Python.")
MODEL_FIELDS = Limit(400_000, "fields in an ONNX file", "Export a part of the model.")
MODEL_PARTS = Limit(20_000, "nodes and arrays in an ONNX file", "Export a part of the model.")
MODEL_STEPS = Limit(100_000, "inputs, outputs and attributes of nodes in an ONNX file")
DIMENSIONS = Limit(16, "dimensions of a tensor")
TENSOR_SIDE = Limit(10**40, "cells along one dimension of a tensor")
FIELD_WORK = Limit(500_000, "steps to find the exact receptive field", "Upsample less in total.")
FIELD_DIGITS = Limit(300, "digits in a receptive field or jump", "Use fewer strided layers.")
TRACED_RUNS = Limit(50_000, "runs of cells in one trace", "Trace an earlier layer.")
FIGURE_RUNS = Limit(3 * 10**6, "runs of cells in one figure", "Export a PNG, or embed it live.")
MAP_CELLS = Limit(2**25, "cells in one layer's maps", "Use a smaller input.")
ALL_MAP_CELLS = Limit(2**28, "cells in all layers' maps", "Use a smaller input.")
MAP_WEIGHTS = Limit(2**27, "weights in one layer, for maps")
MAP_WORK = Limit(6 * 10**10, "multiply-adds, for maps", "Use a smaller input.")
STORED_MAP_CELLS = Limit(5000, "cells of maps to point at in one HTML file")
STROKE_POINTS = Limit(2000, "points in a drawing", "Clear it, and draw again.")
PATH_WORK = Limit(10**8, "cells counted for one figure", "Export a PNG, or embed it live.")
WRITTEN_WEIGHTS = Limit(20_000, "weights written out in generated code")
QUESTIONS = Limit(30, "questions in a practice set", "Use a second seed for more.")
LINK = Limit(10**6, "characters after the # of a link", "Use the command line or Python.")
UNPACKED = Limit(4 * 10**6, "bytes of text in a page's state", "Use the command line or Python.")
SWEEP = Limit(24, "values of a slider fetched at once")
UPLOAD_SECONDS = Limit(60, "seconds for a request's body to arrive")
EXPORT_SECONDS = Limit(30, "seconds of a server's time for one export")
KEPT_ANSWERS = Limit(24 * 2**20, "bytes of recent answers kept by one worker")
QUEUED_REQUESTS = Limit(32, "large requests waiting in one worker")
QUEUED_SWEEPS = Limit(8, "ranges of sliders waiting in one worker")
QUEUED_EXPORTS = Limit(16, "exports waiting in one worker")
