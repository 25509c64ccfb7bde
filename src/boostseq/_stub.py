"""`python -m boostseq._stub` writes __init__.pyi anew from the registry."""

from pathlib import Path

from boostseq import HOME_MODULES

STUB = Path(__file__).with_name("__init__.pyi")


def stub_text() -> str:
    registry = "boostseq.methods.registry"
    homes = {"metrics": "boostseq", **HOME_MODULES}
    homes |= dict.fromkeys(("METHODS", "available_methods", "make_method"), registry)
    imports = sorted(f"from {home} import {name} as {name}" for name, home in homes.items())
    heading = ["# Written by `python -m boostseq._stub`.", "# fmt: off"]
    return "\n".join([*heading, *imports, "", "__version__: str", "HOME_MODULES: dict[str, str]\n"])


if __name__ == "__main__":
    STUB.write_text(stub_text())
