"""Builds tensorcl._native from the headers of the installed library."""

import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from cffi import FFI


def pkg_config(option: str) -> list[str]:
    answer = subprocess.run(
        ["pkg-config", option, "tensorcl"], stdout=subprocess.PIPE, text=True, check=False
    )
    if answer.returncode != 0:
        raise SystemExit(
            "pkg-config cannot find libtensorcl. Run `make install` first, and for a prefix of "
            "your own set PKG_CONFIG_PATH to its lib/pkgconfig."
        )
    return shlex.split(answer.stdout)


def declarations(folder: Path, name: str, seen: set[str]) -> str:
    """A header after those that it includes, in the plain C that cffi reads."""
    if name in seen:
        return ""
    seen.add(name)
    text = (folder / name).read_text()
    included = re.findall(r"#include <tensorcl/(.*)>", text)
    text = re.sub(r"#ifdef __cplusplus.*?#endif|TN_API", "", text, flags=re.DOTALL)
    text = re.sub(r"^#(?!define \w+ \d+$).*", "", text, flags=re.MULTILINE)
    return "".join(declarations(folder, other, seen) for other in included) + text


FLAGS: dict[str, Any] = {
    "extra_compile_args": pkg_config("--cflags"),
    "extra_link_args": pkg_config("--libs"),
    "runtime_library_dirs": pkg_config("--variable=libdir"),
}
headers = Path(pkg_config("--variable=includedir")[0]) / "tensorcl"
builder = FFI()
builder.cdef(declarations(headers, "tensorcl.h", set()) + "#define TN_OPEN ...")
builder.set_source("tensorcl._native", "#include <tensorcl/tensorcl.h>", **FLAGS)
