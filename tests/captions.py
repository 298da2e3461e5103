import math
import re


def plain(caption):
    """A caption without the marks that colour it."""
    return re.sub("[\x01-\x05]", "", caption)


def number(text):
    return float(text.replace("−", "-").replace("∞", "inf").replace("?", "nan"))


def sides(caption):
    """A worked sum's left side as Python, its sign, and its result."""
    text = re.sub(r" \([a-z][^)]*\)", "", plain(caption))
    work, sign, result = re.fullmatch(r".*? = (.*) ([=≈]) (.*)", text).groups()
    work = work.replace("·", "*").replace("−", "-").replace("÷", "/").replace("no input", "-inf")
    return re.sub(r"max\((.*)\)", r"max([\1])", work), sign, result


def evaluated(caption):
    """The two sides of a worked sum."""
    work, _, result = sides(caption)
    try:
        return eval(work, {"inf": math.inf}), number(result)
    except ZeroDivisionError:
        return math.nan, number(result)
