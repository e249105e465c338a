"""Parse golden files with sqlglot's fabric dialect, and print the first words of what it cannot judge."""

import logging
import re
import sys
from pathlib import Path

import sqlglot
from sqlglot import exp

# sqlglot has no IF statement, so the condition and what follows it are parsed apart.
IF = re.compile(r"IF (.*? IS NULL) (.*)", re.DOTALL)

logging.disable(logging.WARNING)
unjudged: set[str] = set()
for name in sys.argv[1:]:
    for statement in filter(None, Path(name).read_text(encoding="utf-8").split(";\n\n")):
        if guarded := IF.fullmatch(statement):
            sqlglot.parse_one(guarded[1], read="fabric")
            statement = guarded[2]
            unjudged.add("IF")
        trees = sqlglot.parse(statement, read="fabric")
        # A Command is text that sqlglot passes over.
        if any(tree is None or tree.find(exp.Command) for tree in trees):
            unjudged.add(" ".join(statement.replace("(", " ").split()[:2]))
print("\n".join(sorted(unjudged)))
