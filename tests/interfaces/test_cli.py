import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from kernelwalk import InputError
from kernelwalk.api.batch import read_batch


@pytest.fixture
def run(tmp_path):
    def run(line, **options):
        command = [sys.executable, "-m", "kernelwalk", *line.split()]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", **options
        )

    return run


def test_shape(run):
    printed = run("shape --input 224x224 --kernel 7 --stride 2 --padding 3").stdout
    assert "o = ⌊(224 + 2·3 − 7) / 2⌋ + 1 = 112" in printed
    answer = run("shape --op max-pool --x @- --kernel 2 --ceil-mode --json", input="1 2 3\n4 5 6")
    assert json.loads(answer.stdout)["output"] == [1, 2]


def test_the_headline_has_the_channels_and_the_parameters_are_worked_out(run):
    printed = run(
        "shape --input 32x32 --in-channels 3 --out-channels 6 --kernel 5 --bias true"
    ).stdout
    assert printed.startswith("32 × 32, 3 channels → 28 × 28, 6 channels\n")
    assert "parameters = 6 × 3 × 5 × 5 + 6 = 456" in printed
    assert "multiply-adds = 450 × 28 × 28 = 352800" in printed
    assert "ambiguous" in run("shape --input 32x32x3 --kernel 5").stderr


def test_a_picture_as_input(run, tmp_path):
    Image.new("RGB", (8, 6), "red").save(tmp_path / "photo.png")
    assert run("shape --x @photo.png --w sobel").stdout.startswith("6 × 8, 3 channels → 4 × 6")
    assert run("figure --x @photo.png --w sobel -o a.png").returncode == 0
    assert run("shape --x @photo.png --kernel 3 --input 9").stderr.startswith(
        "kernelwalk: photo.png: x"
    )


def test_figure_takes_its_format_from_the_name(run, tmp_path):
    assert (
        run("figure --input 5x5 --kernel 3 --padding same --width 300 -o same.GIF").returncode == 0
    )
    with Image.open(tmp_path / "same.GIF") as gif:
        assert (gif.format, gif.n_frames, gif.width) == ("GIF", 25, 300)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("figure --input 5 --kernel 9 -o old.svg", "nearest kernel that fits is 5"),
        ("figure --input 5 --kernel 3 -o old.jpg", "End the name in .svg"),
        ("figure --input 5 --kernel 3 -o nowhere/a.svg", "a.svg: No such file"),
        ("shape --input 5 --kernel 3 --strde 2", "--stride"),
        ("shape --input 5 --w @missing.txt", "missing.txt: No such file"),
    ],
)
def test_an_error_is_one_line_and_harms_nothing(run, tmp_path, line, message):
    (tmp_path / "old.svg").write_text("precious")
    result = run(line)
    assert result.returncode != 0
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [("old.svg", "precious")]


@pytest.mark.parametrize("row", ["b.gif,28x28,3,stride,", "b.png,5x5,3,,99", "b.gif,300x300,3,,,1"])
def test_a_batch_with_a_row_that_cannot_be_exported_writes_nothing(run, tmp_path, row):
    rows = ["file,input,kernel,adjust,step,every", "a.png,5x5,3", row, "c.png,5x5,3"]
    (tmp_path / "list.csv").write_text("\n".join(rows))
    assert "list.csv, line 3" in run("figure --batch list.csv -o out").stderr
    assert not (tmp_path / "out").exists()


def test_a_batch(run, tmp_path):
    (tmp_path / "list.csv").write_text("file,input,kernel\na.png,5x5,3\nweek 2/b.pdf,4,2\n")
    result = run("figure --batch list.csv --theme dark -o out")
    assert result.stderr.splitlines() == ["Drawing figure 1 of 2", "Drawing figure 2 of 2"]
    assert (tmp_path / "out/week 2/b.pdf").read_bytes().startswith(b"%PDF")
    with Image.open(tmp_path / "out/a.png") as picture:
        assert max(picture.getpixel((0, 0))) < 64


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'file,input,w,fps\na.gif,5x4,"1,2;3,4",0.5\n'),
        (
            "a.csv",
            '\ufeffWeek 3;;\r\n\r\nFile;Input;W;FPS;\r\n;;;\r\na.gif; 5×4 ;"1,2;3,4";0,5;\r\n',
        ),
        ("a.tsv", "fps\tfile\tinput\tw\tNotes\r0.5\ta.gif\t(5, 4)\t1 2; 3 4\tslide 2\r"),
        ("a.json", '[{"file": "a.gif", "input": [5, 4], "w": [[1, 2], [3, 4]], "fps": 0.5}]'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_batch_files_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_text(
        text if encoding == "utf-8" else text.lstrip("\ufeff"), encoding, newline=""
    )
    (job,) = read_batch(tmp_path / name, tmp_path, {})
    assert (job.file.name, job.spec.input, job.spec.fps) == ("a.gif", (5, 4), 0.5)
    assert job.spec.w.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input,kernel\n5,3", "names a column “file”"),
        ("file,input,kernel\na.gif,5,3\nb.gif,5,9", "line 3: The kernel spans 9"),
        ("file,input,kernel\na.gif,5,5,3", "line 2: “3” has no column"),
        ("file,input,kernel\na.gif,5,3\na.gif,6,3", "already made by line 2"),
        ("file,input,kernel\n../a.gif,5,3", "outside the output folder"),
        ("file,input,kernel\na.gif,5,3\na.gif/b.gif,6,3", "line 3: “a.gif” is a file"),
    ],
)
def test_batch_faults_name_their_line(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_batch(tmp_path / "a.csv", tmp_path, {})


def test_a_file_in_the_home_folder(run, tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "x.txt").write_text("1 2 3 4")
    env = os.environ | {"HOME": str(home), "USERPROFILE": str(home)}
    assert run("shape --x @~/x.txt --kernel 2", env=env).stdout.startswith("4 → 3")


@pytest.mark.parametrize(
    ("names", "message"),
    [("a.svg/b.svg\na.svg", "line 3: “a.svg” is a folder"), ("a.svg\na.svg/b.svg", "not a folder")],
)
def test_a_batch_may_not_use_one_name_for_a_file_and_a_folder(tmp_path, names, message):
    (batch := tmp_path / "list.csv").write_text(f"file\n{names}\n")
    with pytest.raises(InputError, match=message):
        read_batch(batch, tmp_path, {"input": "3", "kernel": "2"})
