"""The font's files. Laying a figure out needs only their widths, which `lettering` has."""

from pathlib import Path


def font_file(bold: bool) -> Path:
    import font_source_sans_pro  # the browser's Python has no such package

    name = "SourceSansProSemibold" if bold else "SourceSansPro"
    return Path(font_source_sans_pro.font_files_ttf[name])
