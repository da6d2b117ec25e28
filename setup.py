"""Build the package from `settings.ini`."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]


class BuildWithBook(build_py):
    "Ship the chapters and guides as `modsel/book`, for `modsel lab` to copy."

    def run(self) -> None:
        super().run()
        for notebook in [*Path("nbs").glob("[0-9]*.ipynb"), *Path("nbs").glob("guides/*.ipynb")]:
            target = Path(self.build_lib, "modsel", "book", notebook.relative_to("nbs"))
            self.mkpath(str(target.parent))
            self.copy_file(str(notebook), str(target))


setup(
    cmdclass={"build_py": BuildWithBook},
    name=settings["lib_name"],
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author=settings["author"],
    keywords=settings["keywords"],
    license="MIT",
    python_requires=">=" + settings["min_python"],
    packages=find_packages(include=["modsel", "modsel.*"]),
    package_data={"modsel": ["py.typed", "data/*"]},
    install_requires=settings["requirements"].split(),
    extras_require={
        key.removesuffix("_requirements"): value.split()
        for key, value in settings.items()
        if key.endswith("_requirements")
    },
    entry_points={
        "console_scripts": settings["console_scripts"].split(),
        "nbdev": ["modsel=modsel._modidx:d"],
    },
)
