"""A Griffe extension: Markdown would show a docstring's ``>>>`` example as quotations, so fence it."""

import re

import griffe


class FencedExamples(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            example = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)
            obj.docstring.value = example.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
