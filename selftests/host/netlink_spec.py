#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Print C that compiles without a warning only if the netlink header agrees with this spec."""

import importlib
import sys
from pathlib import Path


def constant(prefix: str, name: str) -> str:
    return (prefix + name).upper().replace("-", "_")


def check_enum(name: str, values: dict[str, int], others: list[str]) -> None:
    for member, value in values.items():
        print(f'_Static_assert({member} == {value}, "");')
    # -Wswitch names a member that only the header has.
    tag = constant("mlx4-mcg-", name).lower()
    cases = " ".join(f"case {member}:" for member in [*values, *others])
    print(f"void check_{tag}(enum {tag} each) {{ switch (each) {{ {cases} break; }} }}")


def main() -> None:
    # PyYAML comes without type annotations.
    spec = importlib.import_module("yaml").safe_load(Path(sys.argv[1]).read_text())
    print(f'#include "{spec["uapi-header"]}"')
    print(f'_Static_assert(MLX4_MCG_GENL_VERSION == {spec["version"]}, "");')
    for macro, text in ("NAME", spec["name"]), ("EVENTS", spec["mcast-groups"]["list"][0]["name"]):
        print(f'_Static_assert(!__builtin_strcmp(MLX4_MCG_GENL_{macro}, "{text}"), "");')
    for each in spec["definitions"]:
        check_enum(each["name"],
                   {constant(each["name-prefix"], entry): 1 << n if each["type"] == "flags" else n
                    for n, entry in enumerate(each["entries"])}, [])
    attributes, match = spec["attribute-sets"][:2]
    operations = spec["operations"]
    for name, prefix, items in (("attr", attributes["name-prefix"], attributes["attributes"]),
                                ("match-attr", match["name-prefix"], match["attributes"]),
                                ("cmd", operations["name-prefix"], operations["list"])):
        count = ["__MLX4_MCG_A_COUNT"] if name == "attr" else []
        check_enum(name, {constant(prefix, item["name"]): n for n, item in enumerate(items, 1)},
                   [constant(prefix, "unspec"), *count])
    for each in attributes["attributes"]:
        print(f"/* {constant(attributes['name-prefix'], each['name'])} {each['type']} */")


main()
