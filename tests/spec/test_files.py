"""Files as people save them."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from kernelwalk.core.errors import InputError
from kernelwalk.spec.files import read_file

RGB = np.arange(90, dtype=np.uint8).reshape(5, 6, 3)


def saved(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def picture(array, kind="png", **options):
    return saved(Image.fromarray(array).save, kind, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "Größe 2×2\r\n", "Noyau flouté\r\n"])
def test_text_in_any_encoding(encoding, title):
    data = f"{title}½\t–1\r\n2\t3\r\n".encode(encoding)
    assert read_file("w", "w.txt", data).value.tolist() == [[0.5, -1], [2, 3]]
    assert read_file("layers", "net.txt", data).value.startswith(title.replace("\r", "") + "½")


@pytest.mark.parametrize("shape", [(224, 224), (60_000,)])
@pytest.mark.parametrize("write", [np.save, np.savetxt])
def test_what_numpy_saves(write, shape):
    array = np.random.default_rng(0).normal(size=shape)
    assert np.array_equal(read_file("x", "x", saved(write, array)).value.squeeze(), array)


@pytest.mark.parametrize("text", ["−2\t1\n0.5\t−2", "file\nübung.gif,5×5", "卷积核\n1", "×", ""])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_a_code_page(text, encoding):
    assert read_file("source", "a.py", text.encode(encoding)).value == text


def test_an_array_with_its_channels_last():
    found = read_file("x", "a.npy", saved(np.save, RGB))
    assert np.array_equal(found.value, RGB.transpose(2, 0, 1))
    assert "last axis" in found.note
    assert read_file("x", "a.npy", saved(np.save, RGB), {"input": "5x6x3"}).value.shape == (5, 6, 3)


@pytest.mark.parametrize("kind", ["png", "bmp", "tiff"])
def test_a_picture_keeps_its_pixels(kind):
    assert np.array_equal(
        read_file("x", f"a.{kind}", picture(RGB, kind)).value, RGB.transpose(2, 0, 1)
    )
    assert np.array_equal(
        read_file("x", f"a.{kind}", picture(RGB[..., 0], kind)).value, RGB[..., 0]
    )


def test_pictures_as_they_are_seen():
    assert read_file("x", "a.png", picture(np.zeros((2, 2, 4), np.uint8))).value.min() == 255
    assert (
        read_file("x", "a.png", picture(np.full((2, 2), 40_000, np.uint16))).value.min() == 40_000
    )
    turned = Image.Exif()
    turned[0x0112] = 6
    assert read_file("x", "a.JPG", picture(RGB, "jpeg", exif=turned)).value.shape == (3, 6, 5)


@pytest.mark.parametrize(
    ("fields", "shape"),
    [
        ({}, (3, 384, 512)),
        ({"input": "32x32", "in_channels": "1"}, (32, 32)),
    ],
)
def test_a_photo_is_scaled_and_says_so(fields, shape):
    photo = picture(np.zeros((900, 1200, 3), np.uint8), "jpeg")
    found = read_file("x", "photo.jpg", photo, fields)
    assert found.value.shape == shape
    assert "from 900 × 1200" in found.note


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"1 2\n3", "different lengths"),
        ("a.txt", b"", "no numbers"),
        ("a.csv", b"0,5\n1,5\n2,5", "ambiguous"),
        ("a.csv", b"1 " * 3_000_000, "past the limit"),
        ("a.xlsx", b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x81", "as CSV"),
        ("a.png", picture(RGB)[:45], "damaged"),
        ("a.jpg", b"1 2 3", "unknown kind"),
        ("a.npy", saved(np.save, RGB)[:150], "NumPy cannot read"),
        ("a.npy", saved(np.save, np.array([{}])), "NumPy cannot read"),
        ("a.npz", saved(np.savez, RGB), "np.save"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_the_file(name, data, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        read_file("x", name, data)


def test_text_needs_no_pillow():
    code = "import sys, kernelwalk.spec.files as f; f.read_file('x', 'a', b'1 2')\n"
    code += "sys.exit('PIL' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
