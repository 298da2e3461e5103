"""Matrices as people have them: each is read exactly, or refused with the place named."""

import json
import sys

import numpy as np
import pytest

from kernelwalk.core.errors import InputError
from kernelwalk.spec.arrays import array_text, as_array

KERNEL = [[1.5, -2], [0.75, 3]]
SPELLINGS = [
    "1.5 -2\n0.75 3",
    "\ufeff1.5,-2\r\n0.75,3\r\n",
    "1.5,-2\r.75,+3.",
    "  1.5   -2  \n\n   \n  0.75   3\n\n",
    "1.5, -2,\n0.75, 3,",
    "1.5,-2;0.75,3",
    "1.5 -2; 0.75 3;",
    "1.5 -2;\n0.75 3;",
    "1.5,-2\n0.75 3",
    "1.5\t-2\t\n0.75\t3\t\n\t\t",
    "\t1.5 -2\n\t0.75 3",
    "1.5\t-2;0.75\t3",
    "1.5\u00a0-2\n0.75\u00a03",
    ",,\n,1.5,-2\n,0.75,3",
    '"1.5","-2"\n"0.75","3"',
    '"1,5",-2\n"0,75",3',
    '"1,5";"-2"\n"0,75";"3"',
    '"1.5" "-2"\n"0.75" "3"',
    "1,5;-2\n0,75;3",
    " 1,5 ; -2 \n 0,75 ;  3 ",
    "1,5; −2;\r\n0,75; 3;\r\n;;\r\n",
    "1.5;-2\n0.75;3",
    "1,5\t-2\n0,75\t3",
    "1,5 -2\n0,75 3",
    "1,5 -2; 0,75 3",
    "sep=;\n1,5;-2\n0,75;3",
    "15E-01,-2e0\n7.5e-1,3.0",
    "1,5E+00;-2\n7,5×10^-1;3",
    "3/2 –2\n¾ 3",
    "3 / 2, -2\n3⁄4, 3",
    "１．５，－２\n０．７５，３",
    *(
        f"{title}\n1.5,-2\n0.75,3"
        for title in (
            "Edge detector",
            "Sobel 3x3",
            "3x3",
            "Kernel 1",
            "Figure 2: a 2 by 2 kernel",
            "Run 7",
            "Column 1,Column 2",
            "Gaussian blur, sigma 1.0",
            "Sobel (2, 2)",
            "Report 2024,,\n,,",
            "# Exported: 2021-03-06\n# 2 by 2",
            "left,right",
            '"col 1","col 2"\n',
            "c1,c2\n-,-",
            "Weights (2, 2):",
            "Noyau détecteur\n=====",
            "卷积核",
            "w =",
            "Kernel [2x2]",
        )
    ),
    "Kernel 1\n1.5 -2\n0.75 3",
    "Try 2\n\n1.5 -2\n0.75 3",
    "Mein Filter, Version 2\n1,5;-2\n0,75;3",
    "w = 1.5 -2\n0.75 3",
    "kernel: 1.5,-2;0.75,3",
    "```csv\n1.5,-2\n0.75,3\n```",
    "| a | b |\n|--:|:-:|\n| 1.5 | -2 |\n| 0.75 | 3 |",
    "| 1.5 | -2 |\n|---|---|\n| 0.75 | 3 |",
    "+-----+----+\n| 1.5 | -2 |\n+-----+----+\n| 0.75 | 3 |\n+-----+----+",
    "| 1.5 -2 |\n| 0.75 3 |",
    "⎡1.5  -2⎤\n⎣3/4   3⎦",
    "      a  b\n0  1.50 -2\n1  0.75  3",
    "      0  1\n0  1.50 -2\n1  0.75  3",
    ",0,1\n0,1.5,-2\n1,0.75,3",
    "     [,1] [,2]\n[1,] 1.50   -2\n[2,] 0.75    3",
    "2×2 Matrix{Float64}:\n 1.5   -2.0\n 0.75   3.0",
    "[[1.5, -2], [0.75, 3],]",
    "((1.5, -2), (3/4, 3))",
    "torch.Size([2, 2])\ntensor([[1.5, -2], [0.75, 3]])",
    "[1.5, -2]\n[0.75, 3]",
    '[["1.5", "-2"], ["0.75", "3"]]',
    "Edge detector\n\n[[1.5, -2],  # top\n [0.75, 3]]",
    json.dumps(KERNEL, indent=2),
    "import numpy as np\nk = np.array([[1.5, -2],\n    [0.75, 3]], dtype=np.float32)",
    "np.array([[1.5, -2], [0.75, 3]], np.float32)",
    "np.float32([[1.5, -2], [0.75, 3]])",
    "[[np.float64(1.5), np.int64(-2)], [np.float64(0.75), np.int64(3)]]",
    ">>> w\narray([[ 1.5 , -2.  ],\n       [ 0.75,  3.  ]], dtype=float32)",
    "Out[3]: \narray([[ 1.5 , -2.  ],\n       [ 0.75,  3.  ]])",
    "tensor([[ 1.5000, -2.0000],\n        [ 0.7500,  3.0000]], grad_fn=<SelectBackward0>)",
    "Parameter containing:\ntensor([[1.5, -2.], [0.75, 3.]], device='cuda:0',\n"
    "       dtype=torch.float64, requires_grad=True)",
    "nn.Parameter(torch.tensor([[1.5, -2], [0.75, 3]]).float())",
    "torch.FloatTensor([[1.5, -2], [0.75, 3]])",
    "tf.Tensor(\n[[ 1.5  -2.  ]\n [ 0.75  3.  ]], shape=(2, 2), dtype=float32)",
    "<tf.Tensor: shape=(2, 2), dtype=float32, numpy=\narray([[ 1.5 , -2.  ],\n"
    "       [ 0.75,  3.  ]], dtype=float32)>",
    "<Variable path=dense/kernel, shape=(2, 2), dtype=float32, value=[[ 1.5  -2. ]\n [ 0.75 3. ]]>",
    "Matrix([\n[3/2, -2],\n[3/4,  3]])",
    "float k[2][2] = {{1.5f, -2.0f}, {0.75f, 3.0f}};",
    "K = [1.5, -2; 0.75, 3];",
    "[1.5 -2\n 0.75 3]",
    "[1,5 -2; 0,75 3]",
    ">> K\n\nK =\n\n    1.5000   -2.0000\n    0.7500    3.0000\n\n>> ",
    "K =\n\n   1.0e-02 *\n\n   150   -200\n   75   300",
    "K =\n\n  Column 1\n\n  1.5\n  0.75\n\n  Column 2\n\n  -2\n  3",
    r"1.5 & -2 \\ 0.75 & 3",
    r"$$K_1 = \begin{bmatrix} \frac{3}{2} & -2 \\ \tfrac34 & \phantom{-}3 \\ \end{bmatrix}$$",
    "\\[ \\left(\\begin{array}{rr}\n1{,}5 & - 2 \\\\[2pt]\n0{,}75 & \\mathbf{3}\n"
    "\\end{array}\\right) \\]",
    r"\begin{tabular}{|c|c|} \hline a & b \\ 1.5 & $-\frac{4}{2}$ \\ 7.5 \times 10^{-1} & 3"
    r" \\ \hline \end{tabular}",
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_spellings_of_one_kernel(text):
    assert as_array(text, "w").tolist() == KERNEL


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7", [7]),
        ("1 2 3", [1, 2, 3]),
        ("1,2, 3,4,5", [1, 2, 3, 4, 5]),
        ("1\n2\n3", [[1], [2], [3]]),
        ("(1, 2,)", [1, 2]),
        ("1,5;2,5", [[1, 5], [2, 5]]),
        ("a;b\n1,5;2,5", [1.5, 2.5]),
        ("1,500;2\n3;4", [[1.5, 2], [3, 4]]),
        ('0.5,"1,250.75"\n2,"1,500"', [[0.5, 1250.75], [2, 1500]]),
        ("0,5;1.250,75\n2;1.500", [[0.5, 1250.75], [2, 1500]]),
        ("0,5;1\u00a0250,75\n2;1\u202f500", [[0.5, 1250.75], [2, 1500]]),
        ("01 02\n03 04", [[1, 2], [3, 4]]),
        ("My kernel\n0 1 2\n1 2 3", [[0, 1, 2], [1, 2, 3]]),
        ("A(:,:,1) =\n\n 1 2\n\nA(:,:,2) =\n\n 3 4", [[[1, 2]], [[3, 4]]]),
    ],
)
def test_other_readings(text, expected):
    assert as_array(text, "x").tolist() == expected


@pytest.mark.parametrize("shape", [(1,), (47,), (1, 3), (3, 1), (2, 47), (2, 3, 2), (2, 1, 2, 3)])
@pytest.mark.parametrize("scale", [1, 0.125, 1e-7, 1e17])
def test_whatever_numpy_and_json_print_reads_back(shape, scale):
    array = np.random.default_rng(0).integers(-99, 99, shape) * scale
    with np.printoptions(floatmode="unique", threshold=sys.maxsize):
        texts = [repr(array), str(array), json.dumps(array.tolist()), array_text(array)]
    for text in texts:
        assert as_array(text, "x").tolist() == array.tolist(), text


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1 2\n3", "row 1 has 2 cells, but row 2 has 1. Its cell 2 is missing"),
        ("[[1, 2], [3, 4, 5]]", "row 2 has 3"),
        ("w = 1\n2 3", "row 2 has 2"),
        ("1 2\n3 four", "row 2, cell 2"),
        ("w = 1 two\n3 4", "row 1, cell 2"),
        ("one,2\n3 4", "row 1, cell 1"),
        ('3,"1\n2"', "row 1 has a quotation mark"),
        ("one 2\n3 4", "row 1, cell 1"),
        ("1 two\n3 4", "row 1, cell 2"),
        ("about 1,2\n3,4", "row 1, cell 1"),
        ("l 2 3\n4 5 6", "row 1, cell 1"),
        ("#DIV/0!,1\n2,3", "row 1, cell 1"),
        ("#N/A\t#N/A\n2\t3", "row 1, cell 1"),
        ("nan nan\n1 2", "row 1, cell 1"),
        ("[nan 1]\n[2 3]", "row 1, cell 1"),
        ("1,,2\n3,4,5", "row 1, cell 2 is empty"),
        ("\t2\n3\t4", "row 1, cell 1 is empty"),
        ("1;\n3;4", "row 1, cell 2 is empty"),
        ("1,000 2\n3 4", "row 1, cell 1"),
        ("1,500\t2\n3\t4", "decimals or thousands"),
        ("5,6\n7,1,000", "row 2, cell 2"),
        ("0,5, 1\n0,25, 2", "row 1, cell 1"),
        ("1,2 3,4", "row 1, cell 1"),
        ("1 2, 3 4", "row 1, cell 1"),
        ("0,5;1.5\n2;3", "row 1, cell 2"),
        ("1 2\n3 4\ntotal 10", "row 3, cell 1"),
        ("50 % 20 %\n10 % 20 %", "row 1, cell 2"),
        ("2² 1", "row 1, cell 1"),
        ("1 1/0", "division by zero"),
        ("1 1e999", "cannot hold"),
        ("1 1e-999", "cannot hold"),
        ("1 9007199254740993", "cannot hold"),
        ("[1+1, 2]", "row 1, cell 1"),
        ("[[1, 2], ..., [3, 4]]", "ellipsis"),
        ("[1 2 ... 9]", "ellipsis"),
        ("1/9 * [[1, 1], [1, 1]]", "outside the matrix"),
        ("-np.array([[1, 1], [1, 1]])", "outside the matrix"),
        ("np.array([[1, 1], [1, 1]]) / 9", "outside the matrix"),
        ("np.array([[1, 2], [3, 4]]).T", "outside the matrix"),
        ("[1 2; 3 4]'", "outside the matrix"),
        ("[[1, 2], [3, 4]", "never closed"),
        ("[1, 2)", "no opening bracket"),
        ("\\frac19\n\\left[\n\\begin{matrix} 1 & 1 \\end{matrix}\\right]", "outside the matrix"),
        (r"\begin{matrix} 1 & 2 \end{matrix}^T", "outside the matrix"),
        (r"2\frac{1}{2} & 1", "row 1, cell 1"),
        ("__import__('os').getpid()", "not a finite number"),
        ([[1, True]], "row 1, cell 2"),
        ([1.5, None], "row 1, cell 2"),
        ([[1, 2], [3, "4"]], "row 2, cell 2"),
        ([[1, 2], 3], "row 2"),
        ([1, [2]], "row 1, cell 2"),
        ([[[1], [2]], [[3]]], "block 1 has 2 rows, but block 2 has 1"),
        ([1, 2**53 + 1], "cannot hold"),
        ([[0.5, 10**5000]], "cannot hold"),
        (np.array([[1, np.nan]]), "row 1, cell 2"),
        (np.array([True]), "row 1, cell 1"),
        ([[], []], "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "list",
)
def test_refusals_name_the_place(value, message):
    with pytest.raises(InputError) as refusal:
        as_array(value, "w")
    assert message in refusal.value.message
    assert refusal.value.where == ("w",)


def test_an_array_is_copied():
    given = np.ones(3)
    read = as_array(given, "x")
    given[0] = 5
    assert read.tolist() == [1, 1, 1]
