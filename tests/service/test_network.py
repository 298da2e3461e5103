"""The network page's actions, through the service."""

import pytest

from reader import Reader

CODE = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(1, 16, 3)
        self.fc = nn.Linear(400, 120)

    def forward(self, x):
        return self.fc(F.max_pool2d(self.conv(x), 2).flatten(1))
"""
CONV = "conv kernel=5 stride=2 padding=same out_channels=8"


def button(reader, words):
    return next(button for button in reader.buttons if words in button.text)


@pytest.mark.parametrize("draft", [{"paste": "class ("}, {"text": "conv kernl=3"}])
def test_after_a_refused_text_the_network_can_still_be_edited_and_traced(draft):
    reader = Reader("network", {"input": "9x9", "layers": f"{CONV};norm"})
    for change in (draft, {"edit": "0"}, {"set_kernel": "3"}, {"layer": "conv_1"}):
        reader.apply(change)
        reader = Reader("network", reader.fields)  # a reload
    assert reader.state.items() >= (draft | {"edit": "0", "layer": "conv_1"}).items()
    assert "kernel=3" in reader.state["layers"]
    assert len(reader.faults) == 1


def test_browsing_the_ops_loses_no_field():
    reader = Reader("network", {"input": "9x9", "layers": f"norm;{CONV}", "edit": "1"})
    for op in [option.value for option in reader.controls["set_op"].all("option")][1:]:
        reader.apply({"set_op": op})
    reader.apply({"set_op": "conv"})
    assert reader.state["layers"] == f"norm;{CONV}"


def test_a_problem_is_shown_beside_the_edit_that_caused_it():
    reader = Reader("network", {"preset": "resnet18", "edit": "3"})
    reader.apply({"set_stride": "2"})
    (editor,) = reader.html.all("tr", kind="editor")
    assert "does not fit" in editor.text


def test_one_click_mends_the_users_own_code():
    reader = Reader("network")
    reader.apply({"paste": CODE})
    reader.apply({"input": "28x28"})
    reader.press(button(reader, "Change line 6"))
    assert reader.controls["paste"].value.strip() == CODE.replace("400", str(16 * 13 * 13)).strip()
    assert "do not fit" not in reader.html.text


def test_a_view_that_moves_cells_into_the_batch_is_shown_and_mended():
    code = CODE.replace("flatten(1)", "view(-1, 400)")
    reader = Reader("network", {"source": code, "input": "22x22"})  # 16 × 10 × 10 is 4 × 400
    assert "changes the size of the batch" in reader.html.text
    reader.press(button(reader, "in my code"))
    assert next(reader.html.all(id="parameters")).text == f"{160 + 1601 * 120:,}"


def test_code_gets_the_input_on_the_page_and_keeps_the_users_while_it_is_edited():
    reader = Reader("network")
    reader.apply({"paste": CODE})
    assert reader.state["input"] == "32x32"
    assert "do not fit" in reader.html.text
    reader.apply({"input": "28x28"})
    reader.apply({"paste": CODE.replace("120", "10")})
    assert reader.state["input"] == "28x28"


def test_code_with_several_models_asks_which():
    reader = Reader("network")
    reader.apply({"paste": CODE + CODE.replace("Net", "Other").replace("120", "7")})
    assert "Other" in reader.faults[0].text
    reader.apply({"entry": "Other()"})
    assert next(reader.html.all(id="parameters")).text == f"{160 + 401 * 7:,}"


def test_code_outlives_an_edit_of_its_layers():
    reader = Reader("network", {"source": CODE, "input": "12x12", "edit": "0"})
    reader.apply({"set_bias": "false"})
    assert "layers" in reader.state
    assert reader.controls["paste"].value.strip() == CODE.strip()
    reader.press(button(reader, "Read the code"))
    assert reader.state["source"].strip() == CODE.strip()


def test_a_module_unfolds_and_folds():
    reader = Reader("network", {"preset": "resnet50"})
    assert "layer2.1.conv2" not in reader.update["regions"]["layers"]
    reader.press(button(reader, "layer2.1"))
    assert "layer2.1.conv2" in reader.update["regions"]["layers"]
    reader.press(button(reader, "layer2.1"))
    assert "layer2.1.conv2" not in reader.update["regions"]["layers"]
