from runpy import run_path

from setuptools import Extension, setup

flags = run_path("build_native.py")["FLAGS"]
setup(
    cffi_modules=["build_native.py:builder"],
    ext_modules=[Extension("tensorcl._handles", ["tensorcl/_handles.c"], **flags)],
)
